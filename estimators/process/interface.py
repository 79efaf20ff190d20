"""What every process is given, and what it must offer."""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from estimators.errors import InputError, check_flag
from estimators.graph.network import Network
from estimators.graph.weights import edge_weights
from estimators.process.outbreak import Outbreak
from estimators.process.varying import Varying
from estimators.seeds.cache import SharedDraws
from estimators.settings import Configurable, optional, setting


class Run(NamedTuple):
    """Everything that decides an outbreak, besides the process."""

    network: Network
    sources: np.ndarray
    """Distinct node indices, as int64."""
    start: float
    """0, except on timed contacts."""
    until: float
    """The end time, which may be inf. What happens at that very time still happens."""
    draws: SharedDraws
    """Its `seed` is the key that kernels hash their random numbers from."""


class Knowledge(NamedTuple):
    """What a locator is told of how an outbreak spread. NaN and None stand for unknown."""

    mean_delay: float = math.nan
    """From one node's infection to a neighbour's, if nobody recovers."""
    precision: float = math.nan
    """One over that delay's variance."""
    beta: float = math.nan
    """For a process in steps, the edges' mean chance of passing it on in one."""
    gamma: float | None = None
    process: "Process | None" = None
    """To simulate outbreaks like this one, where β and γ do not describe it."""

    @staticmethod
    def of_steps(beta: float, gamma: float | None = None) -> "Knowledge":
        """Geometric delays."""
        precision = math.inf if beta == 1 else beta * beta / (1 - beta)
        return Knowledge(math.inf if beta == 0 else 1 / beta, precision, beta, gamma)


def weighted_setting() -> Any:
    """`Process.weighted` as a field, for a process that by default uses a `Network`'s weights."""
    return setting(optional(check_flag), None, title="weighted", help="Use the edges' weights.", kw_only=True)


class Process(Configurable, ABC):
    """A frozen dataclass whose fields are its settings. One seed gives all of them common randomness."""

    version: ClassVar[int] = 1
    """Raise it with any change that alters an outbreak, so that old and new rows are never mixed."""
    takes_contacts: ClassVar[bool] = False

    weighted: bool | None = None
    """Whether it uses the edges' weights. With None it does on a `Network` that was given weights."""

    @abstractmethod
    def spread(self, run: Run) -> Outbreak:
        """One outbreak, on a network that `check_network` has passed."""

    def knowledge(self, network: Network, draws: SharedDraws) -> Knowledge:
        return Knowledge(process=self)

    @property
    def has_delays(self) -> bool:
        """Whether its `knowledge` has a mean delay and a precision."""
        return False

    @property
    def needs_weights(self) -> bool:
        return self.weighted or self.weights_are_chances

    @property
    def weights_are_chances(self) -> bool:
        return False

    def weights_on(self, network: Network) -> np.ndarray | None:
        """The weights that it uses, one a slot."""
        is_used = self.needs_weights or (self.weighted is None and network.weights_wanted)
        return network.weights if is_used else None

    def check_network(self, network: Any) -> None:
        """Raise unless it can run on this `Network`, or on those of a model with `timed` and `weights`."""
        if network.timed and not self.takes_contacts:
            raise InputError(
                f"{type(self).__name__} runs in steps, and {network} has timed contacts; use Epidemic, "
                "or the static network that the contacts' aggregated() gives"
            )
        if self.needs_weights or (network.weights is not None and self.weights_on(network) is not None):
            edge_weights(network, as_chances=self.weights_are_chances)
        for name, varying in self._varying if isinstance(network, Network) else ():
            varying.check_network(name, network)

    def check_labels(self, network: Network) -> None:
        """Raise if a setting names a node that the whole network does not have."""
        for name, varying in self._varying:
            network.positions(varying.table or (), role=f"{name}'s node")

    @functools.cached_property
    def _varying(self) -> list[tuple[str, Varying]]:
        return [(name, value) for name, value in self.chosen().items() if isinstance(value, Varying)]
