"""Node labels as a file spells them, and which spellings name the same node."""

import logging
import re
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysim.files.cells import flags, is_distinct, matches, parsed

logger = logging.getLogger(__name__)

# 12.0 from pandas, 1e+05 from R, 1.2e+01 from NumPy. Not 12E3, which is as likely a name.
_AS_FLOAT = r"-?(0|[1-9][0-9]*)([.]0+|,0|(\.[0-9]+)?[eE]\+[0-9]{1,2})"
_INTEGER = r"^(0|-?[1-9][0-9]*)$"


def label_key(label: object) -> str:
    """What all spellings of one label share: 12, "12", " 12" and "12.0" have one key, and "012" another."""
    text = unicodedata.normalize("NFC", str(label)).strip()
    if text.isdecimal():
        return unicodedata.normalize("NFKC", text)  # full-width digits
    if re.fullmatch(_AS_FLOAT, text):
        number = Decimal(text.replace(",", "."))
        # 1.23457E+18 is what a spreadsheet leaves of a long label, and no longer says which.
        if number == int(number) and (abs(number) < 2**53 or "+" not in text):
            return str(int(number))
    return text


def numbered(*columns: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels of some columns, end to end, and each cell's position among them.

    Labels are int64 if that loses nothing of any of them, and otherwise all are text.
    """
    cells = pa.chunked_array(columns)
    integers = _as_integers(cells)
    if integers is not None:
        return _numbered_integers(integers)
    encoded = cells.dictionary_encode().combine_chunks()
    # Sorted here because Arrow is quick at it, which leaves little for the network's own sort to do.
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    spellings = encoded.dictionary.take(order)
    positions = np.argsort(order).astype(np.uint32)[encoded.indices.to_numpy()]
    labels = spellings.to_numpy(zero_copy_only=False)

    keys = labels.copy()
    doubtful = np.flatnonzero(matches(spellings, rf"^{_AS_FLOAT}$|[^\x00-\x7f]"))
    keys[doubtful] = [label_key(label) for label in labels[doubtful]]
    if (keys[doubtful] == labels[doubtful]).all():
        return labels, positions
    key_cells = pa.array(keys, spellings.type)
    if matches(key_cells, _INTEGER).all():
        labels, merged = numbered(key_cells)
        return labels, merged[positions]
    merged = key_cells.dictionary_encode().indices.to_numpy()
    _, first, counts = np.unique(merged, return_index=True, return_counts=True)
    return np.where(counts > 1, keys[first], labels[first]), merged[positions]


def note_lookalikes(source: str, labels: np.ndarray) -> None:
    """Tell of labels that differ only by letter case, spacing, width or a last full stop."""
    if labels.dtype != object:
        return
    cells = pa.array(labels, pa.large_string())
    odd = matches(cells, "[^a-z0-9_]")  # the others are their own keys
    keys = pc.utf8_lower(pc.utf8_normalize(cells.filter(odd), "NFKC"))
    keys = pc.replace_substring_regex(keys, r"[\s\p{Cf}]+|\.$", "")
    keys = pc.replace_with_mask(cells, pa.array(odd), keys)
    if odd.any() and not is_distinct(keys):
        codes = keys.dictionary_encode().indices.to_numpy()
        shared = np.flatnonzero(np.bincount(codes) > 1)
        logger.warning(
            "%s: %r and %r differ only by case, spacing or a full stop, and are kept apart (%d such groups); "
            "spell them alike if they are one.",
            *(source, *labels[codes == shared[0]][:2], len(shared)),
        )


def _as_integers(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The cells as int64, if each is written just as its number would be."""
    integers = parsed(cells, pa.int64())
    if integers is None:
        return None
    doubtful = flags(pc.less(cells, "1"))  # Arrow also reads 007, -0 and 0x1F
    spelled = pa.chunked_array([integers[doubtful]]).cast(cells.type)
    return integers if spelled.equals(cells.filter(doubtful)) else None


def _numbered_integers(integers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not len(integers) or integers.min() < 0 or integers.max() > 4 * len(integers):
        encoded = pa.array(integers).dictionary_encode()
        return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    used = np.zeros(integers.max() + 1, bool)
    used[integers] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[integers]
