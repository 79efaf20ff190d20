"""What every format's reader is asked for, and what it gives back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from estimators.errors import InputError
from raysim.files.labels import numbered

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_network`."""

    columns: Sequence[str | int] | None = None
    header: bool | None = None
    labels: str | None = None
    weights: bool | str | int = False


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A network as its file lists it. Ends are positions in `labels`; `arcs` counts directed non-loops."""

    labels: np.ndarray | range
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None = None
    arcs: int = 0


def chosen_labels(
    source: str, attributes: Mapping[str, Sequence[Any]], wanted: str | None, usual: Sequence[str]
) -> np.ndarray:
    """The nodes' labels: the `wanted` attribute, or the first `usual` one that tells all apart, or `id`."""
    if wanted is not None and wanted not in attributes:
        raise InputError(
            f"{source} has no node attribute {wanted!r}; give --labels one of {', '.join(attributes)}"
        )
    for name in [name for name in (*usual, "id") if name in attributes] if wanted is None else [wanted]:
        cells = [str(value or "").strip() for value in attributes[name]]
        labels, positions = numbered(pa.array(cells, pa.large_string()))
        if "" not in cells and len(labels) == len(cells):
            if wanted is None and name != "id" and cells != list(attributes["id"]):
                logger.info("%s: nodes go by their %s; --labels id takes their ids instead.", source, name)
            return labels[positions]
        if "" in cells:
            problem = f"the node with id {attributes['id'][cells.index('')]!r} has no {name}"
        else:
            problem = f"two nodes have the {name} {cells[pd.Series(positions).duplicated().argmax()]!r}"
        if name in (wanted, "id"):
            break
        logger.info("%s: %s, so nodes do not go by it.", source, problem)
    raise InputError(f"{source}: {problem}; each node needs one of its own")


def chosen_weights(
    source: str, attributes: Mapping[str, Sequence[Any]], wanted: bool | str | int
) -> np.ndarray | None:
    """The edges' weights, if `wanted`: the attribute of that name, or for True `weight` or `value`."""
    if wanted is False:
        return None
    usual = [name for name in attributes if name.lower() in ("weight", "value")]
    name = (
        min(usual, key=lambda name: name.lower() != "weight", default="weight") if wanted is True else wanted
    )
    if name not in attributes:
        others = f"choose from {', '.join(attributes)}" if attributes else "read it without weights"
        raise InputError(f"{source} has no edge attribute {name!r}; {others}")
    values = attributes[str(name)]
    weights = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").to_numpy(np.float64)
    if not np.isfinite(weights).all():
        edge = int(np.isfinite(weights).argmin())
        raise InputError(f"{source}: edge {edge + 1} has the {name} {values[edge]!r}; give each a number")
    return np.array(values, np.float64)  # pandas' own parser can be a digit off
