"""Questions about a whole Arrow array of text cells, and the bytes behind one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def flags(values: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return values.to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells hold a match of a regular expression."""
    return flags(pc.match_substring_regex(cells, pattern))


def is_distinct(cells: pa.Array) -> bool:
    """Whether no two cells are the same. The top ones mostly settle it."""
    return all(len(pc.unique(part)) == len(part) for part in (cells[:1000], cells))


def parsed(cells: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """The cells as numbers or instants, if Arrow reads every one as that."""
    try:
        cells[:100].cast(kind)  # a cast that fails still goes through every cell, and slowly
        return cells.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def from_bytes(text: np.ndarray | bytes, offsets: np.ndarray) -> pa.Array:
    """The cells `text[offsets[i]:offsets[i + 1]]`, without a copy."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))


def as_bytes(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `from_bytes`."""
    _, offsets, text = cells.buffers()
    return np.frombuffer(text, np.uint8), np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
