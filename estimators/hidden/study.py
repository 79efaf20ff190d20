"""The data made ready for any of the fits: scaled features, anchors, and settings in spans."""

import hashlib
import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from estimators.errors import InputError
from estimators.hidden.euler import step_counts
from estimators.hidden.footprint import Footprint
from estimators.hidden.inputs.anchors import choose_anchors, nearest_anchor
from estimators.hidden.inputs.cascade import Cascade
from estimators.hidden.inputs.features import Feature, dimensions, learn_features, scale_features
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.settings import DEFAULT_BLOCKS, MAX_ANCHORS, Settings

MAX_TOTAL_INTERVALS = 60_000
MAX_SNAPSHOT_WORK = 20_000_000_000  # products in one evaluation: some seconds, and a fit takes thousands

_STREAMS = ("anchors", "partners", "points", "folds", "search", "draws", "replicate")


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """Random numbers that depend on the seed and on what they are for, and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAMS.index(purpose), *index)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """`points` are the scaled features, and `blocks` the numbers to choose from.

    `mean_rate` is a rough rate per span, were everybody alike.
    """

    flows: Flows
    settings: Settings
    features: tuple[Feature, ...]
    points: np.ndarray
    anchors: np.ndarray
    anchor_of: np.ndarray
    blocks: tuple[int, ...]
    mean_rate: float
    footprint: Footprint
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        categorical: Collection[str],
        flows: Flows,
        settings: Settings,
        workers: int = 0,
    ) -> "Study":
        """`workers` is the number of other processes on this machine that will fit replicates."""
        _check(len(table), flows)
        settings = _with_likelihood(settings, flows)
        features, notes = learn_features(table, categorical)
        count = settings.anchors or min(100, max(6, round(math.sqrt(flows.people))))
        if settings.anchor_method == "all":
            count = len(table.drop_duplicates())
            if count > MAX_ANCHORS:
                raise InputError(
                    f"the anchor method 'all' would take {count:,} anchors; at most {MAX_ANCHORS:,} "
                    "are allowed, so use 'kmeans' or 'sample'"
                )
        if settings.likelihood == "snapshots":
            _check_snapshot_work(flows, settings, min(count, flows.people))
        footprint = Footprint.of(flows, settings, dimensions(features), min(count, flows.people))
        footprint.check(min(workers, settings.subsamples))
        points = scale_features(features, table)
        anchors = choose_anchors(points, count, settings.anchor_method, stream(settings.seed, "anchors"))
        blocks = _block_counts(settings, flows, len(anchors), notes) if settings.model == "blocks" else ()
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
            blocks=blocks,
            footprint=footprint,
            mean_rate=_mean_rate(flows),
            notes=(*flows.notes, *notes),
        )

    def constraints(self, default_penalty: str) -> Constraints:
        """Without a given strength, a penalty is that of a normal prior as wide as the mean rate."""
        given = self.settings
        penalty = given.penalty or default_penalty
        strength = (
            0.5 / self.mean_rate**2 if given.strength is None else self.flows.in_spans(given.strength, 2)
        )
        return Constraints(
            penalty=penalty,
            strength=0.0 if penalty in ("none", "weak") else strength,
            mean_rate=self.mean_rate,
            max_rate=math.inf if given.max_rate is None else self.flows.in_spans(given.max_rate, -1),
        )

    def outside_choices(self) -> tuple[bool, ...]:
        return (True, False) if self.settings.outside is None else (self.settings.outside,)

    @property
    def fitted_blocks(self) -> list[int]:
        """One block is always fitted, as the baseline of the held-out likelihood."""
        return sorted({1, *self.blocks})

    def variants(self) -> list[tuple[int, bool]]:
        """Each number of blocks, with outside rates and without."""
        return list(itertools.product(self.fitted_blocks, self.outside_choices()))

    def data_digest(self) -> str:
        """A hash of the features and the cascades, as the fit sees them."""
        digest = hashlib.sha256(self.points.data)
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


def _check_snapshot_work(flows: Flows, settings: Settings, anchors: int) -> None:
    statuses = sum(
        len(cascade.people) * cascade.intervals if cascade.seen is None else cascade.seen.shape[1]
        for cascade in flows.cascades
    )
    steps = step_counts(flows.all_widths(), settings.euler_step(flows)).sum()
    work = anchors * (statuses + steps * (1 if settings.solver == "fast" else anchors))
    if work > MAX_SNAPSHOT_WORK:
        raise InputError(
            f"{anchors:,} anchors, {statuses:,} statuses and {steps:,.0f} Euler steps make {work:.2g} "
            f"products, and the snapshot likelihood allows {MAX_SNAPSHOT_WORK:.0e}; give fewer anchors or a "
            "longer step or dt, or use the tracked likelihood"
        )


def _with_likelihood(settings: Settings, flows: Flows) -> Settings:
    needs_tracking = settings.model == "function" and not flows.tracked
    likelihood = settings.likelihood or ("snapshots" if needs_tracking else "tracked")
    if likelihood == "tracked":
        if needs_tracking:
            raise InputError("nobody is seen twice, so an edge function needs the likelihood 'snapshots'")
        settings.check_tracked()
    elif dropping := [cascade.name for cascade in flows.cascades if _drops_the_infected(cascade)]:
        raise InputError(
            f"in cascade {dropping[0]!r} nobody is seen again after their first 1, so its snapshots are no "
            "samples of the people; fill in the later 1s, or use the tracked likelihood"
        )
    return replace(settings, likelihood=likelihood)


def _drops_the_infected(cascade: Cascade) -> bool:
    """Whether those seen uninfected are often seen again, and those seen infected never."""
    if cascade.seen is None or np.count_nonzero(cascade.after < cascade.intervals) < 20:
        return False
    moment, person = cascade.seen
    return len(person) > 1.2 * len(cascade.people) and bool((moment <= cascade.after[person]).all())


def _block_counts(settings: Settings, flows: Flows, anchors: int, notes: list[str]) -> tuple[int, ...]:
    """The numbers of blocks to try. Each block needs an anchor, and each link an event."""
    events = sum(cascade.events for cascade in flows.cascades)
    most = min(anchors, math.isqrt(events))
    reason = f"{events:,} events and {anchors} distinct anchors allow at most {most}"
    if settings.blocks and settings.blocks[-1] > most:
        raise InputError(f"blocks includes {settings.blocks[-1]}, but {reason}; ask for fewer")
    if not settings.blocks and most < DEFAULT_BLOCKS[-1]:
        notes.append(f"Fewer blocks were tried: {reason}.")
    return settings.blocks or DEFAULT_BLOCKS[:most]


def _mean_rate(flows: Flows) -> float:
    risen = exposed = 0.0
    for cascade in flows.cascades:
        shares = cascade.infected_share()[:, 0]
        middle = (shares[1:] + shares[:-1]) / 2
        risen += shares[-1] - shares[0]
        exposed += float(flows.widths(cascade) @ (middle * (1 - middle)))
    return max(risen, 1 / flows.people) / max(exposed, 1 / flows.people)
