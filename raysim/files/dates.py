"""Columns of dates or timestamps. Each is cut into its day, clock and zone, which pandas parses by format."""

import re
import zoneinfo
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.columns import Column

MEND = "give a number or a date such as 2020-01-31 14:30, or leave the cell empty for never"

# A day's formats, once all that parts its fields is a space. A column's days must all fit those of one order.
_ANY_ORDER = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %d %y")
DATE_ORDERS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d"),
}
_CLOCKS = [
    f"{hour}:%M{second}{half}"
    for hour, half in (("%H", ""), ("%I", "%p"))
    for second in ("", ":%S", ":%S.%f")
]
_RESPELLINGS = {
    r"[\s\p{Zs}]{2,}|[^\PZ ]": " ",
    r"^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8})[T _]?(\d\d)(\d\d)?([^\d:]|$)": r"\1 \2:\3\4",  # 202001311430
    r"^(.*?)( \d\d?:.*)( \d{4})$": r"\1\3\2",  # Wed Oct 10 20:19:24 +0000 2018
    r"(?i)( \d\d?)( ?[ap]\.?m\b)|(\dT\d\d|-\d\d \d\d)(Z?)$": r"\1\3:\2\4",  # an hour alone
}
_PARTS = (
    r"^(?P<day>.*?)(?:(?:T|,? (?:at )?)(?P<clock>\d\d?:[\d:.,]*(?i: ?[ap]m\b| ?[ap]\.m\.?)?) ?(?P<zone>.*))?$"
)
_DAY_RESPELLINGS = {
    r"^(\d{4})(\d\d)(\d\d)(\.0)?$": r"\1 \2 \3",
    r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bof\b|(\d)(st|nd|rd|th)\b": r"\2",
    r"([A-Za-z]{3})[A-Za-z]*": r" \1 ",
    r"[ ,./-]+": " ",
    r"^ | $": "",
}
_CLOCK_RESPELLINGS = {
    ",": ".",
    r"(\.\d{9})\d+": r"\1",
    ":( |$)": ":00",
    r" |\.$": "",
    r"(?i)\.m": "m",
    r"(?i)^00?(:.*m)": r"12\1",
}
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?: ?[\[(].*[\])])?")

# The error for the first of the cells that are marked, given the rest of its message.
Blame = Callable[[np.ndarray, str], InputError]


def read_dates(columns: Sequence[Column], order: str | None) -> tuple[np.ndarray, bool, str | None]:
    """`instants[row, column]`, NaT where missing; whether they had zones, and so are in UTC; and the order.

    That order, of day, month and year, is the one given or else the only one that fits.
    """
    present = np.concatenate([~column.missing for column in columns])
    cells = pa.concat_arrays([column.cells for column in columns]).filter(present).dictionary_encode()

    def blame(marked: np.ndarray, problem: str) -> InputError:
        first = np.flatnonzero(present)[marked[cells.indices.to_numpy()].argmax()]
        return columns[first // len(columns[0])].error(first % len(columns[0]), problem)

    parts = pc.extract_regex(_respelled(cells.dictionary, _RESPELLINGS), "(?s)" + _PARTS)
    day, clock, zone = (parts.field(name).dictionary_encode() for name in ("day", "clock", "zone"))
    read, order = _days(day, order, blame)
    clocks = _parsed(clock, _CLOCK_RESPELLINGS | {"^$|^24:00(:00)?$": "0:00"}, _CLOCKS)
    if np.isnat(clocks).any():
        raise blame(np.isnat(clocks), ", which no clock shows; give a time from 00:00 to 23:59")
    is_next_day = pc.starts_with(parts.field("clock"), "24:").to_numpy(zero_copy_only=False)
    read += clocks - np.datetime64("1900-01-01") + is_next_day * np.timedelta64(1, "D")

    zones = zone.dictionary.to_pylist()
    for code, name in enumerate(zones if any(zones) else []):
        _move_to_utc(read, zone.indices.to_numpy() == code, name, blame)
    instants = np.full(len(present), np.datetime64("NaT", "us"))
    instants[present] = read[cells.indices.to_numpy()]
    return instants.reshape(len(columns), -1).T, any(zones), order


def _respelled(cells: pa.Array, respellings: dict[str, str]) -> pa.Array:
    for pattern, respelled in respellings.items():
        cells = pc.replace_substring_regex(cells, pattern, respelled)
    return cells


def _parsed(cells: pa.DictionaryArray, respellings: dict[str, str], formats: Sequence[str]) -> np.ndarray:
    """By the format that fits each, or NaT. Days and clocks have few distinct values."""
    text = _respelled(cells.dictionary, respellings | {r"^\D*$": "-"}).to_numpy(zero_copy_only=False)
    read = np.full(len(text), np.datetime64("NaT", "us"))
    for spelling in formats:
        left = np.isnat(read)
        read[left] = pd.to_datetime(text[left], format=spelling, errors="coerce").round("us").as_unit("us")
    return read[cells.indices.to_numpy()]


def _days(days: pa.DictionaryArray, given: str | None, blame: Blame) -> tuple[np.ndarray, str | None]:
    """In the one order in which all can be read. How they are spread proves nothing."""
    named = given is None and pc.any(pc.match_substring_regex(days.dictionary, "[A-Za-z]")).as_py()
    orders = [given] if given else list(DATE_ORDERS)[: 2 if named else 3]
    read = {order: _parsed(days, _DAY_RESPELLINGS, (*_ANY_ORDER, *DATE_ORDERS[order])) for order in orders}
    best = min(orders, key=lambda order: np.isnat(read[order]).sum())
    if (bad := np.isnat(read[best])).any():
        if any(not np.isnat(other[bad.argmax()]) for other in read.values()):
            raise blame(bad, f", though other dates are in the order {best}; write all as year-month-day")
        raise blame(bad, f", which is no date in the order {given}" * bool(given) + f"; {MEND}")
    fitting = [order for order in orders if not np.isnat(read[order]).any()]
    for other in reversed(fitting):
        if (differs := read[other] != read[best]).any():
            doubt = (
                "the year could be first or last"
                if other == "ymd"
                else "day and month could be either way round"
            )
            raise blame(differs, f", in which {doubt}; give --date-order {' or '.join(fitting)}")
    return read[best], best if len(fitting) == 1 else None


def _move_to_utc(instants: np.ndarray, inside: np.ndarray, zone: str, blame: Blame) -> None:
    mend, place = "give the zone as an offset from UTC, such as +01:00", zone.strip("[]")
    if not zone:
        raise blame(inside, ", with no time zone though others have one; give each its zone")
    if offset := _OFFSET.fullmatch(zone):
        minutes = int(offset[2]) * 60 + int(offset[3] or 0)
        instants[inside] -= np.timedelta64(minutes if offset[1] == "+" else -minutes, "m")
    elif "/" in place and place in zoneinfo.available_timezones():
        local = pd.DatetimeIndex(instants[inside])
        placed = local.tz_localize(zoneinfo.ZoneInfo(place), ambiguous="NaT", nonexistent="NaT")
        instants[inside] = placed.tz_convert(None)
        if placed.hasnans:
            raise blame(np.isnat(instants), f", an hour that clocks skipped or repeated; {mend}")
    elif zone.upper() not in ("Z", "UTC", "GMT"):  # IST, say, is India's, Israel's and Ireland's
        raise blame(inside, f", whose time zone {zone!r} is unknown or not unique; {mend}")
