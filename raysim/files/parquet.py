"""The columns of a Parquet file as text, in which numbers keep every digit."""

import contextlib
import itertools
import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.contents import Contents, check_room

logger = logging.getLogger(__name__)

_PER_ROW, _PER_BYTE = 120, 5  # bytes of memory at the peak, where two columns are read


def parquet_columns(contents: Contents) -> tuple[list[str], np.ndarray, Callable[[int], pa.Array]]:
    """The columns' names, the rows' numbers, and a function that reads the column at a position."""
    import pyarrow.parquet as pq

    def cells(position: int) -> pa.Array:
        name = names[position]
        if name in ranges:
            return _as_text(pa.array(ranges[name]["start"] + ranges[name]["step"] * (lines - 1)))
        try:
            for top in itertools.islice(file.iter_batches(1000, columns=[name]), 1):
                check_room(contents.source, len(lines) * (_PER_ROW + _PER_BYTE * top.nbytes / len(top)))
            return _as_text(file.read([name]).column(0).combine_chunks())
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{contents.source}: cannot read column {name!r} ({error}); it needs numbers, dates or text"
            ) from None

    try:
        file = pq.ParquetFile(pa.BufferReader(contents.data))
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{contents.source} is damaged ({error}); write or download it again") from None
    check_room(contents.source, file.metadata.num_rows * _PER_ROW)
    names, lines = file.schema_arrow.names, np.arange(1, file.metadata.num_rows + 1)
    # pandas keeps an index of evenly spaced integers in the metadata alone, where a filter leaves it stale.
    ranges = {
        str(index["name"]): index
        for index in indexes
        if isinstance(index, dict)
        and index["name"] not in (None, *names)
        and len(range(index["start"], index["stop"], index["step"])) == len(lines)
    }
    names += ranges
    return names, lines, cells


def _as_text(values: Any) -> pa.Array:
    if pa.types.is_duration(values.type):
        logger.info("A column of durations is read in seconds.")
        values = pa.array(values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    elif pa.types.is_timestamp(values.type) and values.type.tz:
        values = values.cast(pa.timestamp(values.type.unit, "UTC"))
    elif pa.types.is_float64(values.type):
        with contextlib.suppress(pa.ArrowInvalid):  # whole numbers with gaps, which would get an exponent
            values = values.cast(pa.int64()) if (pc.max(pc.abs(values)).as_py() or 0) < 2**53 else values
    return pc.utf8_trim_whitespace(values.cast(pa.large_string())).fill_null("")
