"""The data made ready for any of the fits: scaled features, anchors, and settings in spans."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from estimators.errors import InputError
from estimators.hidden.inputs.anchors import choose_anchors, nearest_anchor
from estimators.hidden.inputs.features import Feature, learn_features, scale_features
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.settings import MAX_ANCHORS, Settings
from estimators.hidden.snapshots.euler import schedule
from estimators.hidden.snapshots.likelihood import SnapshotLikelihood

MAX_TOTAL_INTERVALS = 60_000
MAX_EULER_VALUES = 50_000_000

_STREAMS = ("anchors", "partners", "points", "folds", "search", "draws", "replicate")


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """Random numbers that depend on the seed and on what they are for, and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAMS.index(purpose), *index)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """`points` are the scaled features. `mean_rate` is a rough rate per span, were everybody alike."""

    flows: Flows
    settings: Settings
    features: tuple[Feature, ...]
    points: np.ndarray
    anchors: np.ndarray
    anchor_of: np.ndarray
    mean_rate: float
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, table: pd.DataFrame, categorical: Collection[str], flows: Flows, settings: Settings
    ) -> "Study":
        _check(len(table), flows)
        settings = _with_likelihood(settings, flows)
        features, notes = learn_features(table, categorical)
        points = scale_features(features, table)
        count = settings.anchors or min(100, max(6, round(math.sqrt(flows.people))))
        anchors = choose_anchors(points, count, settings.anchor_method, stream(settings.seed, "anchors"))
        if len(anchors) > MAX_ANCHORS:
            raise InputError(
                f"the anchor method 'all' would take {len(anchors):,} anchors; at most {MAX_ANCHORS:,} "
                "are allowed, so use 'kmeans' or 'sample'"
            )
        if settings.anchors and len(anchors) < settings.anchors:
            notes.append(f"The features give only {len(anchors)} distinct anchors.")
        reacted = np.zeros(flows.people, bool)
        for cascade in flows.cascades:
            reacted[cascade.people[cascade.after <= cascade.intervals]] = True
        if reacted.all():
            notes.append(
                "Everyone in the table reacted, and the table was taken as the whole population. If it lists "
                "only those who reacted, the rates describe them alone and are too high for people at large."
            )
        return cls(
            flows=flows,
            settings=settings,
            features=tuple(features),
            points=points,
            anchors=anchors,
            anchor_of=nearest_anchor(points, anchors),
            mean_rate=_mean_rate(flows),
            notes=(*flows.notes, *notes),
        )

    def in_spans(self, value: float, power: int) -> float:
        """A setting whose unit is time to this power, in spans. It is rounded as the intervals are."""
        return float(np.float32(min(value / self.flows.span**power, 1e30)))

    def constraints(self, default_penalty: str) -> Constraints:
        """Without a given strength, a penalty is that of a normal prior as wide as the mean rate."""
        given = self.settings
        penalty = given.penalty or default_penalty
        strength = 0.5 / self.mean_rate**2 if given.strength is None else self.in_spans(given.strength, 2)
        return Constraints(
            penalty=penalty,
            strength=0.0 if penalty in ("none", "weak") else strength,
            mean_rate=self.mean_rate,
            max_rate=math.inf if given.max_rate is None else self.in_spans(given.max_rate, -1),
        )

    def outside_choices(self) -> tuple[bool, ...]:
        return (True, False) if self.settings.outside is None else (self.settings.outside,)

    def snapshot_likelihood(self) -> SnapshotLikelihood:
        given = self.settings
        widths = np.concatenate([self.flows.widths(cascade) for cascade in self.flows.cascades])
        dt = float(np.median(widths)) / 10 if given.dt is None else self.in_spans(given.dt, 1)
        if max(widths.sum() / max(dt, 1e-30), len(widths)) * len(self.anchors) > MAX_EULER_VALUES:
            raise InputError(
                f"dt is {dt * self.flows.span:g}, which makes over {MAX_EULER_VALUES:,} steps × anchors; "
                "give a longer dt or fewer anchors"
            )
        shares = np.bincount(self.anchor_of, minlength=len(self.anchors)) / self.flows.people
        plan = schedule(widths, dt, shares, given.solver or "exact", stream(given.seed, "partners"))
        return SnapshotLikelihood(self.points, self.flows, self.anchors, plan)

    def data_digest(self) -> str:
        """A hash of the features and the cascades, as the fit sees them."""
        digest = hashlib.sha256(self.points.tobytes())
        digest.update(self.anchors.astype(np.float32).tobytes())
        for cascade in self.flows.cascades:
            for part in (cascade.times, cascade.people, cascade.before, cascade.after, cascade.seen):
                digest.update(b"" if part is None else part.tobytes())
        return digest.hexdigest()[:16]


def _check(rows: int, flows: Flows) -> None:
    if rows != flows.people:
        raise InputError(
            f"the features have {rows:,} rows and the times {flows.people:,}; give one row a person in both"
        )
    if not any(cascade.events for cascade in flows.cascades):
        raise InputError(
            "there are no events: nobody is first seen infected between the start and the end; widen them"
        )
    if (intervals := sum(cascade.intervals for cascade in flows.cascades)) > MAX_TOTAL_INTERVALS:
        raise InputError(
            f"the cascades have {intervals:,} intervals in all; at most {MAX_TOTAL_INTERVALS:,} are allowed, "
            "so give a longer step"
        )


def _with_likelihood(settings: Settings, flows: Flows) -> Settings:
    needs_tracking = settings.model == "function" and not flows.tracked
    likelihood = settings.likelihood or ("snapshots" if needs_tracking else "tracked")
    if likelihood == "tracked":
        if needs_tracking:
            raise InputError("nobody is seen twice, so an edge function needs the likelihood 'snapshots'")
        settings.check_tracked()
    return replace(settings, likelihood=likelihood)


def _mean_rate(flows: Flows) -> float:
    risen = exposed = 0.0
    for cascade in flows.cascades:
        shares = cascade.infected_share(np.ones((len(cascade.people), 1)))[:, 0]
        middle = (shares[1:] + shares[:-1]) / 2
        risen += shares.max() - shares[0]
        exposed += float(flows.widths(cascade) @ (middle * (1 - middle)))
    return max(risen, 1 / flows.people) / max(exposed, 1 / flows.people)
