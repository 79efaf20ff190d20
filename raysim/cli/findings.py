"""A `Location` in words and columns."""

import math
from typing import TYPE_CHECKING

import numpy as np

from estimators.observe.snapshot import Snapshot
from estimators.source.location import Location
from raysim.terminal import in_columns

if TYPE_CHECKING:
    import pandas as pd

_NAMED_SUSPECTS = 10
_WORTH_NAMING = 0.05
"""The chance from which another number of sources is mentioned."""


def setting_of(location: Location) -> str:
    """The method, and what it was given."""
    network, record, step, *_ = location.case
    among = (
        ""
        if location.case.candidates == network.nodes
        else f", {location.case.candidates:,} of them candidates"
    )
    seen = "nodes seen" if isinstance(record, Snapshot) else "observers"
    parts = [
        f"{location.method} on {network.nodes:,} nodes{among}",
        f"{record.reached:,} of {len(record):,} {seen} were reached",
    ]
    if not isinstance(record, Snapshot) or record.has_times or step != 1:
        parts.append(f"one step is {record.times.describe_step(step)}")
    return "; ".join(parts) + "."


def ranking_of(table: "pd.DataFrame") -> str:
    scores = ["none" if score == -math.inf else f"{score:.6g}" for score in table["score"]]
    numbers = {"rank": table["rank"], "score": scores}
    if "probability" in table:
        numbers["probability"] = table["probability"].map("{:#.3g}".format)
    return in_columns(numbers | {"node": table["node"]}, right=len(numbers))


def findings_of(location: Location, level: float) -> list[str]:
    """What a method with probabilities says besides the ranking, a sentence a line."""
    if location.evidence is None:
        return []
    size, sure = len(location.credible_set(level)), f"{100 * level:g}%"
    nodes = "the top node" if size == 1 else f"the top {size:,} nodes"
    source = "the source" if location.source_count == 1 else "a source"
    return [
        f"The smallest {sure} set for {source} is {nodes}.",
        *_start(location, level),
        *_sources(location),
        *_rates(location, level),
        *_checks(location),
    ]


def _start(location: Location, level: float) -> list[str]:
    record, step, evidence = location.case.record, location.case.step, location.evidence
    assert evidence is not None
    middle, low, high = (
        evidence.posterior.start(share) * step for share in (0.5, (1 - level) / 2, (1 + level) / 2)
    )
    if isinstance(record, Snapshot) and not record.has_times:
        if math.isclose(low, high):  # the age was given, or it is the unit of time
            return []
        found, ends = f"about {0 - middle:.3g} before the snapshot", [f"{0 - high:.3g}", f"{0 - low:.3g}"]
    else:
        span = record.latest - record.reference - middle
        found = f"at about {record.describe(middle, span)}"
        ends = [record.describe(low, span, np.floor), record.describe(high, span, np.ceil)]
    is_shown = evidence.posterior.is_calibrated
    return [f"The outbreak began {found}{_interval(level, *ends) if is_shown else ''}."]


def _sources(location: Location) -> list[str]:
    chances, likeliest = location.source_counts, location.source_count
    if likeliest is None or len(chances) < 2:
        return []
    others = [count for count in chances if count != likeliest and chances[count] >= _WORTH_NAMING]
    listed = "".join(f"; {count} has {chances[count]:.2f}" for count in others)
    return [
        f"The likeliest number of sources is {likeliest}, with probability {chances[likeliest]:.2f}{listed}."
    ]


def _rates(location: Location, level: float) -> list[str]:
    lines = []
    for name, (estimate, low, high) in location.rates(level).items():
        if name in location.case.assumption.given or math.isnan(estimate):
            continue
        interval = _interval(level, f"{low:.2g}", f"{high:.2g}") if low < high else ""
        if name == "beta" and estimate >= 1:
            lines.append("It spread as fast as β = 1 would, or faster; a shorter --step would tell.")
        elif name == "beta":
            lines.append(f"It spread as fast as β = {estimate:.2g} would{interval}, with nobody stifled.")
        else:
            lines.append(f"The data suggest {name} = {estimate:.2g} per step{interval}.")
    return lines


def _checks(location: Location) -> list[str]:
    checks, suspects = location.checks, location.suspects
    lines = [f"Warning: {check}" for check in checks if not check.passed]
    if suspects:
        more = f" and {len(suspects) - _NAMED_SUSPECTS:,} more" * (len(suspects) > _NAMED_SUSPECTS)
        lines.append(
            f"Reports that are probably wrong: {', '.join(map(str, suspects[:_NAMED_SUSPECTS]))}{more}."
        )
    if passed := [check.name for check in checks if check.passed]:
        lines.append(f"Checks passed: {', '.join(passed)}.")
    return lines


def _interval(level: float, low: str, high: str) -> str:
    return f" ({100 * level:g}% interval: {low} to {high})"
