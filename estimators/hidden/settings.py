"""The choices that shape a fit, checked before any work."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from estimators.errors import InputError, check_choice, check_integer, check_number, check_positive
from estimators.hidden.euler import SOLVERS
from estimators.hidden.inputs.anchors import METHODS
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.optimize.constraints import PENALTIES

MODELS = ("blocks", "function")
LIKELIHOODS = ("tracked", "snapshots")
DEFAULT_BLOCKS = (1, 2, 3, 4, 5, 6)
DEFAULT_PAIRS = 400
MAX_BLOCKS = 20
MAX_ANCHORS = 4000
MAX_PAIRS = 2500


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None means a default that suits the data. Rates and times are in the data's unit.

    model: "blocks", or "function" for the nonparametric edge function.
    blocks: the numbers of blocks to try (Q); 1 to 6 by default.
    likelihood: "tracked", or "snapshots" for the paper's steps 4 to 6.
    outside: whether news also comes from outside; by default BIC decides.
    anchors, anchor_method: how many (M1; √people, up to 100), and "kmeans", "sample" or "all".
    pairs: an edge function's free weights (M2), a square; 400 by default.
    bandwidth: of the smooth in step 3, on standardized features.
    dt, solver: the Euler step, and "exact" or "fast". By default they take 10 and 50 steps an interval.
    penalty, strength: "none", "weak" (for blocks), "l2", "mean" or "trend" (for a function, cross-validated).
    max_rate: an upper bound on the links, as the paper's 1.
    starts: how many starts each fit of blocks has.
    subsamples, subsample_size: the bootstrap. A table of under twice that size is resampled whole.
    refine: whether the subsamples' mean is then fitted to the whole table. If not, it is the estimate.
    """

    model: str = "blocks"
    blocks: tuple[int, ...] | None = None
    likelihood: str | None = None
    outside: bool | None = None
    anchors: int | None = None
    anchor_method: str = "kmeans"
    pairs: int | None = None
    bandwidth: float | None = None
    dt: float | None = None
    solver: str | None = None
    penalty: str | None = None
    strength: float | None = None
    max_rate: float | None = None
    starts: int = 4
    subsamples: int = 10
    subsample_size: int = 10_000
    refine: bool = True
    seed: int = 0

    @classmethod
    def checked(cls, **given: Any) -> "Settings":
        """Settings from a user's keywords."""
        for name in given:
            check_choice("setting", name, [field.name for field in fields(cls)])
        settings = cls(**{name: _checked(name, value) for name, value in given.items() if value is not None})
        if settings.model == "blocks":
            settings.refuse("a block network; it is for the model 'function'", "pairs")
        else:
            settings.refuse("an edge function; it is for the model 'blocks'", "blocks", "starts", "refine")
        if settings.anchor_method == "all":
            settings.refuse("the anchor method 'all', which takes everyone", "anchors")
        if settings.model == "blocks" and settings.penalty == "trend":
            raise InputError(
                "the penalty 'trend' is for an edge function; for blocks choose weak, l2, mean or none"
            )
        if settings.penalty in ("none", "weak") or (settings.penalty is None and settings.model == "blocks"):
            settings.refuse(f"the penalty {settings.penalty or 'weak'!r}; choose 'l2' or 'mean'", "strength")
        return settings

    def check_tracked(self) -> None:
        """Stop if a setting was given that the tracked likelihood has no use for."""
        unused = ("bandwidth",) if self.model == "blocks" else ("anchors", "anchor_method")
        self.refuse("the tracked likelihood; choose the likelihood 'snapshots' too", "dt", "solver", *unused)

    @property
    def points(self) -> int:
        """How many an edge function has. Its weights lie on their pairs."""
        return math.isqrt(self.pairs or DEFAULT_PAIRS)

    @property
    def group_counts(self) -> tuple[int, ...]:
        """The numbers of groups that a fit may have, rising: of blocks, or of an edge function's points."""
        return (self.blocks or DEFAULT_BLOCKS) if self.model == "blocks" else (self.points,)

    def euler_step(self, flows: Flows) -> float:
        """dt, in spans. Random partners blur the links unless each interval has many of them."""
        if self.dt is None:
            return float(np.median(flows.all_widths())) / (50 if self.solver == "fast" else 10)
        return max(flows.in_spans(self.dt, 1), 1e-30)

    def refuse(self, case: str, *names: str) -> None:
        """Stop if one of these settings was given, since it would be ignored."""
        for name in names:
            if getattr(self, name) != getattr(Settings, name):
                raise InputError(f"{name} is {getattr(self, name)!r}, but it has no effect on {case}")


def _checked(name: str, value: Any) -> Any:
    choices = {
        "model": MODELS,
        "likelihood": LIKELIHOODS,
        "anchor_method": METHODS,
        "solver": SOLVERS,
        "penalty": PENALTIES,
    }
    ranges = {
        "anchors": (1, MAX_ANCHORS),
        "pairs": (1, MAX_PAIRS),
        "starts": (1, 1000),
        "subsamples": (2, 10_000),
        "subsample_size": (50, math.inf),
        "seed": (0, 2**63 - 1),
    }
    if name in choices:
        return check_choice(name.replace("_", " "), value, choices[name])
    if name in ranges:
        number = check_integer(name, value, *ranges[name])
        if name == "pairs" and (side := math.isqrt(number)) ** 2 != number:
            raise InputError(f"pairs is {number}; give a square, such as {side**2} or {(side + 1) ** 2}")
        return number
    if name == "blocks":
        counts = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(sorted({check_integer(name, count, 1, MAX_BLOCKS) for count in counts or [counts]}))
    if name in ("outside", "refine"):
        if value not in (True, False):
            raise InputError(f"{name} is {value!r}; give True or False")
        return bool(value)
    return check_number(name, value, 0) if name == "strength" else check_positive(name, value)
