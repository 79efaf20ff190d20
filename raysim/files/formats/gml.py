"""GML: keys and values, of which a value may be a list of more in brackets.

igraph's reader holds ids as floats, so it merges long ones, and it refuses ids that are text.
"""

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.jit import kernel
from raysim.files.cells import from_bytes
from raysim.files.contents import Contents
from raysim.files.formats.listing import Listing, Options, linked, unescaped
from raysim.files.tables import Table

_NEWLINE, _SPACE, _QUOTE, _HASH, _OPEN, _CLOSE = b'\n "#[]'


def read_gml(contents: Contents, options: Options) -> Listing:
    source, data = contents.source, contents.text()
    text, offsets, depths, stop = _pairs(np.frombuffer(data, np.uint8))
    if stop >= 0:
        line = data.count(b"\n", 0, stop) + 1
        raise InputError(
            f"{source}, line {line}: this is not valid GML, in which each key has one value, and every "
            "bracket and quote is closed; mend it or export it again"
        )
    words = from_bytes(text, offsets)
    encoded = words.take(np.arange(0, len(words), 2)).dictionary_encode()
    keys = encoded.indices.to_numpy()
    codes = {name: code for code, name in enumerate(encoded.dictionary.to_pylist())}

    def called(name: str, depth: int) -> np.ndarray:
        return (keys == codes.get(name, -1)) & (depths == depth)

    def within(lists: np.ndarray, depth: int) -> np.ndarray:
        """Which pairs are, or lie in, the marked `lists` of that depth."""
        outer = np.flatnonzero(depths <= depth)
        return lists[outer].repeat(np.diff(outer, append=len(depths)))

    def table(kind: str, *needed: str) -> Table:
        records = called(kind, 1) & in_graph
        pairs = np.flatnonzero(within(records, 1) & (depths == 2))
        owners, count = records.cumsum(dtype=np.int32)[pairs] - 1, int(records.sum())
        names = list(dict.fromkeys([*needed, *encoded.dictionary.take(np.unique(keys[pairs])).to_pylist()]))

        def cells(position: int) -> pa.Array:
            chosen, values = keys[pairs] == codes.get(names[position], -1), np.zeros(count, np.int64)
            values[owners[chosen]] = 2 * pairs[chosen] + 1
            return unescaped(words.take(pa.array(values, mask=values == 0)).fill_null(""))

        return Table(source, names, np.arange(1, count + 1), cells, kind)

    if called("graph", 0).sum() > 1:
        raise InputError(f"{source} holds several graphs; give a file with one")
    in_graph = within(called("graph", 0), 0)
    directed = "1" in words.take(2 * np.flatnonzero(called("directed", 1) & in_graph) + 1).to_pylist()
    return linked(
        table("node", "id"), table("edge", "source", "target"), options, ("label", "name"), directed
    )


@kernel
def _pairs(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The bytes and offsets of keys and values in turn, each pair's depth, and where a fault is, or -1.

    A list's value is empty, and its pairs follow it.
    """
    text, offsets = np.empty(len(data), np.uint8), np.zeros(len(data) + 1, np.int64)
    depths = np.empty(len(data), np.int32)
    at = size = words = depth = 0
    while at < len(data):
        byte, is_value = data[at], words % 2 == 1
        if byte <= _SPACE:
            at += 1
        elif byte == _HASH:
            while at < len(data) and data[at] != _NEWLINE:
                at += 1
        elif byte == _CLOSE and depth > 0 and not is_value:
            depth -= 1
            at += 1
        elif (byte in (_OPEN, _CLOSE) and (byte == _CLOSE or not is_value)) or (
            byte < ord("A") and not is_value
        ):
            break
        else:
            depths[words // 2] = depth
            depth += byte == _OPEN
            at += byte in (_OPEN, _QUOTE)
            while at < len(data) and byte != _OPEN and data[at] != _QUOTE:
                if byte != _QUOTE and (data[at] <= _SPACE or data[at] == _OPEN or data[at] == _CLOSE):
                    break
                text[size] = data[at]
                size += 1
                at += 1
            at += byte == _QUOTE
            words += 1
            offsets[words] = size
    whole = at == len(data) and depth == 0 and words % 2 == 0
    return text[:size], offsets[: words + 1], depths[: words // 2], -1 if whole else at
