"""The epidemic's settings."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_number
from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.process.draws import keys_of
from estimators.process.epidemic.laws import Law, check_law, of_rate
from estimators.process.epidemic.quantiles import CONSTANT, Laws, Quantiles, draw_periods
from estimators.process.epidemic.static import spread_static
from estimators.process.epidemic.timed import spread_timed
from estimators.process.interface import Knowledge, Process, Run, weighted_setting
from estimators.process.outbreak import Course, Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.settings import optional, setting

_NO_WEIGHTS = np.empty(0)
_check_rate = functools.partial(check_number, low=0)


@dataclass(frozen=True, repr=False)
class Epidemic(Process):
    """SI, SIR or SEIR in continuous time, on a static network or on timed contacts.

    An infectious node infects each neighbour at `rate`, and recovers at the rate `recovery`. On contacts the
    rate acts while they last. Three times may each be a constant or any SciPy distribution:

    latent: from infection until the node is infectious. Sources wait for it too.
    infectious: the time spent infectious, in the place of `recovery`.
    delay: from becoming infectious to a transmission along an edge, in the place of `rate`. The transmission
        takes place if the node has not recovered before. On contacts, only time in contact counts.

    An edge's weight multiplies the rate, and so divides the delay. Weights are used if the `Network` was
    given them, or if `weighted` is True.

    >>> import igraph, raysim
    >>> process = Epidemic(delay=1, latent=0.5, infectious=2)
    >>> outbreak = raysim.simulate(igraph.Graph.Ring(5), process, source=0)
    >>> outbreak.arrival_times, outbreak.states(3)
    (array([0. , 1.5, 3. , 3. , 1.5]), {0: 'R', 1: 'I', 2: 'E', 3: 'E', 4: 'I'})
    """

    takes_contacts = True

    rate: float | None = setting(
        optional(_check_rate), None, title="transmission rate", help="The rate of transmission along an edge."
    )
    recovery: float = setting(_check_rate, 0.0, title="recovery rate", help="The rate of recovery.")
    latent: Any = setting(
        check_law,
        None,
        title="latent period",
        help="From infection until infectious: a time or a distribution.",
        kw_only=True,
    )
    infectious: Any = setting(
        check_law,
        None,
        title="infectious period",
        help="How long a node is infectious: a time or a distribution.",
        kw_only=True,
    )
    delay: Any = setting(
        check_law,
        None,
        title="transmission delay",
        help="From becoming infectious to a transmission: a time or a distribution.",
        kw_only=True,
    )
    weighted: bool | None = weighted_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate is None and self.delay is None:
            raise InputError("Epidemic needs a rate of transmission, or a delay; give one, as in rate=1.5")
        for rate, law in (("rate", "delay"), ("recovery", "infectious")):
            if rate in self.chosen() and law in self.chosen():
                raise InputError(
                    f"{rate} is {getattr(self, rate):g} and {law} is {getattr(self, law)}, "
                    "which both set one time; keep one"
                )

    def spread(self, run: Run) -> Outbreak:
        network, sources, start, until, draws = run
        laws = self._fixed_laws or self._laws_of_run(network, draws.seed)
        if isinstance(network, Contacts):
            timed = network.adjacency.offsets, tuple(network.exposure), network.slotted
            times, infectors = spread_timed(*timed, sources, draws.seed, start, until, laws)
        else:
            weights = self.weights_on(network)
            weights = _NO_WEIGHTS if weights is None else weights
            times, infectors = spread_static(*network.adjacency, weights, sources, draws.seed, until, laws)
        course = functools.partial(_course, times, draws.seed, laws)
        return Outbreak(network, times, infectors, sources, until, course)

    @property
    def has_delays(self) -> bool:
        return all(math.isfinite(law.moments[1]) for law in (self.latent, self.delay) if isinstance(law, Law))

    def knowledge(self, network: Network, draws: SharedDraws) -> Knowledge:
        """The latent period plus the delay along an edge of the mean weight."""
        if not self.has_delays:
            return super().knowledge(network, draws)
        weights = self.weights_on(network)
        weight = 1.0 if weights is None or not len(weights) else float(weights.mean())
        wait = 1 / self.rate if self.rate else math.inf
        mean, variance = (wait, wait * wait) if self.delay is None else _moments(self.delay)
        latent_mean, latent_variance = _moments(self.latent or 0.0)
        variance = variance / weight**2 + latent_variance
        return Knowledge(mean / weight + latent_mean, 1 / variance if variance else math.inf, process=self)

    @functools.cached_property
    def _laws(self) -> tuple[Quantiles | Law, ...]:
        """Of the delay, the latent period and the infectious period."""
        laws = (
            of_rate(self.rate or 0) if self.delay is None else self.delay,
            self.latent or 0.0,
            of_rate(self.recovery) if self.infectious is None else self.infectious,
        )
        return tuple(
            Quantiles(CONSTANT, law) if isinstance(law, float) else getattr(law, "quantiles", None) or law
            for law in laws
        )

    @functools.cached_property
    def _fixed_laws(self) -> Laws | None:
        fixed = tuple((*law,) for law in self._laws if isinstance(law, Quantiles))
        return fixed if len(fixed) == len(self._laws) else None

    def _laws_of_run(self, network: Network, seed: int) -> Laws:
        delay_key, recovery_key, latency_key = keys_of(seed)
        uses = (
            (delay_key, len(network.adjacency.neighbours)),
            (latency_key, network.nodes),
            (recovery_key, network.nodes),
        )
        return tuple(
            (*(law.quantiles_of_run(*use) if isinstance(law, Law) else law),)
            for law, use in zip(self._laws, uses, strict=True)
        )


def _moments(law: float | Law) -> tuple[float, float]:
    return law.moments if isinstance(law, Law) else (law, 0.0)


def _course(times: np.ndarray, seed: int, laws: Laws) -> Course:
    latent, infectious = draw_periods(laws, seed, np.empty(2 * len(times)))
    return times + latent, times + latent + infectious
