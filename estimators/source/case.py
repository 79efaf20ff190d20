"""One outbreak as a user gives it to `locate`, and the same as a locator takes it."""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from estimators.observe.snapshot import Snapshot
from estimators.seeds.cache import SharedDraws
from estimators.source.assumption import Assumption
from estimators.source.method import Feature, Method, features_of
from estimators.source.observations import Observations, Observed, Options, Snapshots
from estimators.source.prior import is_graded


class Case(NamedTuple):
    network: Network
    record: Arrivals | Snapshot
    step: float
    prior: np.ndarray | None
    assumption: Assumption

    @property
    def candidates(self) -> int:
        return self.network.nodes if self.prior is None else int(np.count_nonzero(self.prior))

    def features(self, options: Options) -> list[Feature]:
        """Those that a locator must take."""
        features = features_of(self.network, is_snapshot=isinstance(self.record, Snapshot))
        if self.network.weights is not None and self.assumption.weights_on(self.network) is not None:
            features.append("weights")
        if self.prior is not None and is_graded(self.prior):
            features.append("prior")
        if options.sources and options.sources > 1:
            features.append("sources")
        return features

    def observed(self, locator: Method, options: Options) -> Observed:
        """What the locator is given."""
        network, record, step, prior, assumption = self
        shared: dict[str, Any] = {
            "network": network,
            "knowledge": [assumption.knowledge(network, SharedDraws(0))],
            "processes": [assumption.told],
            "weights": assumption.weights_on(network),
            "as_chances": assumption.as_chances,
            "prior": prior,
            "options": [options],
        }
        if isinstance(record, Snapshot):
            return Snapshots(tests=[record.on(network, step)], **shared)
        (observers, times), first = record.on(network), record.reference
        if "intervals" in locator.takes and (earliest := record.earliest_on(network)) is not None:
            shared["earliest"] = (earliest[None] - first) / step
        if isinstance(network, Contacts) and locator.uses_process:
            shared["first_reports"] = np.array([record.reference_on(network)])
        times = times[None] - first
        return Observations(observers=observers, times=times if step == 1 else times / step, **shared)
