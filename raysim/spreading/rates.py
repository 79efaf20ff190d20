"""From a model to one rate for each edge and each node."""

import functools

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.plugins import described, lent, returned_numbers
from estimators.rumour.run import Rates
from estimators.seeds.streams import Streams
from estimators.source.edge_rates import WEIGHTS, any_contact
from raysim.spreading.model import Model, Varying, edge_weights, looked_up

_LEVELS = 1024
_NEGLIGIBLE = 1e-12


class Luck:
    """The draws behind one run's rates. An edge or node has the same quantile under every distribution."""

    def __init__(self, network: Network, key: int) -> None:
        self._network, self._streams = network, Streams(key, 0)
        self._uniforms: dict[str, np.ndarray] = {}
        self._varying: dict[tuple[str, Varying], np.ndarray] = {}

    def rates(self, model: Model) -> Rates:
        """What the kernel takes. Call it inside `global_state_kept`, since a user's function may run."""
        if model.is_uniform:
            return Rates(*model[:4])
        if model.beta == WEIGHTS:
            beta = edge_weights(self._network, as_chances=True).copy()
        else:
            beta = self._each("beta", model.beta, model.beta_heterogeneity)[self._edge_of_slot]
        if model.weighted:
            beta = any_contact(beta, edge_weights(self._network, as_chances=False))
        alpha = self._each("alpha", model.alpha, model.alpha_heterogeneity)
        return Rates(beta, alpha, self._each("gamma", model.gamma, model.gamma_heterogeneity), model.coupling)

    def _each(self, name: str, rate: float | Varying, heterogeneity: float) -> np.ndarray:
        size = self._network.edges if name == "beta" else self._network.nodes
        if isinstance(rate, Varying):
            if (name, rate) not in self._varying:
                self._varying[name, rate] = self._evaluate(name, rate, size)
            return self._varying[name, rate]
        if heterogeneity == 0 or rate in (0, 1):
            return np.full(size, rate)
        return beta_levels(rate, heterogeneity)[(self._uniform(name, size) * _LEVELS).astype(np.intp)]

    def _evaluate(self, name: str, rate: Varying, size: int) -> np.ndarray:
        if rate.quantile:
            return np.array(rate.quantile(self._uniform(name, size)), np.float64).clip(0, 1)
        if rate.function is None:
            return looked_up(name, rate.table or {}, self._network)
        returned = rate.function(self._streams.rng_for_user(name), lent(self._network))
        values = returned_numbers(returned, size)
        wrong = [described(returned)] if values is None else values[~((values >= 0) & (values <= 1))]
        if values is None or len(wrong):
            raise InputError(
                f"the {name} function {rate} returned {wrong[0]}; return a number from 0 to 1 "
                f"for each of the {size:,} {'edges' if name == 'beta' else 'nodes'}"
            )
        return values

    def _uniform(self, name: str, size: int) -> np.ndarray:
        if name not in self._uniforms:
            self._uniforms[name] = self._streams.rng(name).random(size)
        return self._uniforms[name]

    @functools.cached_property
    def _edge_of_slot(self) -> np.ndarray:
        """Edges are numbered as in `Network.edge_list`."""
        network = self._network
        tails, heads = np.repeat(np.arange(network.nodes), network.degrees), network.adjacency.neighbours
        rising, falling = np.flatnonzero(tails < heads), np.flatnonzero(tails > heads)
        edges = np.empty(len(heads), np.intp)
        edges[rising] = np.arange(len(rising))
        # Both lists, sorted by their edges' lower and then higher ends, name the same edges in turn.
        pairs = np.minimum(tails, heads) * network.nodes + np.maximum(tails, heads)
        edges[falling[np.argsort(pairs[falling])]] = np.argsort(pairs[rising])
        return edges


@functools.lru_cache(maxsize=8192)
def beta_levels(mean: float, heterogeneity: float) -> np.ndarray:
    """The beta distribution of this mean m and variance h·m(1 − m), as the means of equally likely slices.

    Looking a level up is a thousand times quicker than inverting the distribution, and keeps the mean.
    """
    from scipy import special

    shares = np.linspace(0, 1, _LEVELS + 1)
    if heterogeneity < 1e-8:  # too narrow for the functions below, and to matter
        return np.full(_LEVELS, mean)
    if heterogeneity == 1:
        below = (shares - 1 + mean).clip(0)
    else:
        a, b = mean * (1 / heterogeneity - 1), (1 - mean) * (1 / heterogeneity - 1)
        # E[X; X ≤ x] = m·I_x(a + 1, b). Near 1, where x would round, the same is worked out for 1 − X.
        cuts, rests = special.betaincinv(a, b, shares), special.betaincinv(b, a, 1 - shares)
        lower = mean * special.betainc(a + 1, b, cuts)
        upper = mean - (1 - shares) + (1 - mean) * special.betainc(b + 1, a, rests)
        below = np.where(cuts <= 0.5, lower, upper)
    levels = (np.diff(below) * _LEVELS).clip(0, 1)
    # A rarer event would come after more steps than a float can count one by one.
    return np.where(levels < _NEGLIGIBLE, 0.0, levels)
