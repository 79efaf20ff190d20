"""Columns of dates or timestamps, in the spellings that people and programs use.

Arrow reads ISO 8601. dateutil reads the names of months, but is not given whole cells: it swaps a day and a
month to make them fit, takes GMT+2 for two hours behind, and is a hundred times slower.
"""

import datetime
import re
import zoneinfo
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from estimators.errors import InputError
from raysim.files.cells import matches, parsed
from raysim.files.columns import Column

DATE_ORDERS = ("dmy", "mdy", "ymd")
MEND = "give a number or a date such as 2020-01-31 14:30, or leave the cell empty for never"

_RESPELLINGS = {
    r"^(\d{8})[T _]?(\d\d)(\d\d)?(\d\d)?([^\d:]|$)": r"\1 \2:\3:\4\5",  # 202001311430
    r"^(.*?)( \d\d?:.*)( \d{4})$": r"\1\3\2",  # Wed Oct 10 20:19:24 +0000 2018
}
_BEFORE_COLON = r"^(?:(?P<day>.*?)(?:T|,? (?:at )?)(?P<hour>\d\d?)|.*)$"
_AFTER_COLON = (
    r"^(?P<minute>\d\d|)(?::(?P<second>\d\d(?:[.,]\d+)?|))? ?"
    r"(?P<half>(?i:[ap]m\b|[ap]\.m\.?))? ?(?P<zone>.*)$"
)
_YEAR_FIRST = re.compile(r"(\d{4})[./-] ?(\d\d?)[./-] ?(\d\d?)\.?|(\d{4})(\d\d)(\d\d)(?:\.0)?")
_ANY_ORDER = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d?)\.?")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?: ?[\[(].*[\])])?")

# The error for the first of the cells that are marked, given the rest of its message.
Blame = Callable[[np.ndarray, str], InputError]


def read_dates(columns: Sequence[Column], order: str | None) -> tuple[np.ndarray, bool, str | None]:
    """`instants[row, column]`, NaT where missing; whether they had zones, and so are in UTC; and the order.

    That order, of day, month and year, is the one given or else the one that the cells show.
    """
    present = np.concatenate([~column.missing for column in columns])
    cells = pa.concat_arrays([column.cells for column in columns]).filter(present)

    def blame(marked: np.ndarray, problem: str) -> InputError:
        position, row = divmod(np.flatnonzero(present)[marked.argmax()], len(columns[0]))
        return columns[position].error(row, problem)

    zoned = parsed(cells[:1], pa.timestamp("us", "UTC")) is not None
    read = parsed(cells, pa.timestamp("us", "UTC" if zoned else None))
    if read is None:
        read, zoned, order = _spelled(cells, order, blame)
    instants = np.full(len(present), np.datetime64("NaT", "us"))
    instants[present] = read
    return instants.reshape(len(columns), -1).T, zoned, order


def _spelled(cells: pa.Array, order: str | None, blame: Blame) -> tuple[np.ndarray, bool, str | None]:
    for pattern, respelled in _RESPELLINGS.items():
        if matches(cells, pattern).any():
            cells = pc.replace_substring_regex(cells, pattern, respelled)
    # Either side of the first colon has few distinct values, however many cells there are.
    untimed = pc.invert(pc.match_substring(cells, ":"))
    if pc.any(untimed).as_py():
        cells = pc.if_else(untimed, pc.binary_replace_slice(cells, 1 << 30, 1 << 30, " 0:"), cells)
    sides = pc.split_pattern(cells, ":", max_splits=1)
    parts = _parts(pc.list_element(sides, 0), _BEFORE_COLON) | _parts(pc.list_element(sides, 1), _AFTER_COLON)

    days, codes = parts["day"][0].to_pylist(), parts["day"][1]
    order = order or _shown_order(days, lambda code, problem: blame(codes == code, problem))
    midnights = []
    for code, day in enumerate(days):
        try:
            midnights.append(_midnight(day, order))
        except (ValueError, OverflowError):
            raise blame(codes == code, f"; {MEND}") from None
    instants = np.array(midnights, "datetime64[us]")[codes] + _clock(parts, blame)

    zones, codes = parts["zone"][0].to_pylist(), parts["zone"][1]
    for code, zone in enumerate(zones if any(zones) else []):
        _move_to_utc(instants, codes == code, zone, blame)
    return instants, any(zones), order


def _parts(cells: pa.Array, pattern: str) -> dict[str, tuple[pa.Array, np.ndarray]]:
    """For each group of a pattern, its distinct values, and which of them each cell has."""
    distinct = cells.dictionary_encode()
    found = pc.extract_regex(pc.replace_substring_regex(distinct.dictionary, r"[\s\p{Zs}]+", " "), pattern)
    groups = {field.name: found.field(field.name).dictionary_encode() for field in found.type}
    return {
        name: (group.dictionary, group.indices.take(distinct.indices).to_numpy())
        for name, group in groups.items()
    }


def _shown_order(days: list[str], blame: Callable[[int, str], InputError]) -> str | None:
    """The one order in which all days such as 01/02/20 can be read. How they are spread proves nothing."""
    spelled = {code: parts.groups() for code, day in enumerate(days) if (parts := _ANY_ORDER.fullmatch(day))}
    if spelled and all(len(a) == 2 and int(b) <= 12 and 0 < int(c) <= 31 for a, b, c in spelled.values()):
        raise blame(
            min(spelled), ", in which the year could be first or last; give --date-order ymd, dmy or mdy"
        )
    pairs = {code: (int(a), int(b)) for code, (a, b, _) in spelled.items()}
    day_first = [code for code, (a, b) in pairs.items() if b <= 12 < a <= 31]
    month_first = [code for code, (a, b) in pairs.items() if a <= 12 < b <= 31]
    if day_first and month_first:
        other = f"{days[day_first[0]]!r} has the day first"
        raise blame(
            month_first[0], f", with the month first, but {other}; write every date as year-month-day"
        )
    if day_first or month_first:
        return "dmy" if day_first else "mdy"
    if unclear := [code for code, (a, b) in pairs.items() if a != b]:
        raise blame(
            unclear[0],
            ", in which day and month could be either way round; give --date-order dmy or mdy, "
            "or write dates as year-month-day",
        )
    return None


def _midnight(day: str, order: str | None) -> datetime.datetime:
    if parts := _YEAR_FIRST.fullmatch(day) or _ANY_ORDER.fullmatch(day):
        letters = "ymd" if parts.re is _YEAR_FIRST else order or "dmy"
        given = dict(zip(letters, filter(None, parts.groups()), strict=True))
        year = "%Y" if len(given["y"]) == 4 else "%y"
        return datetime.datetime.strptime("{y} {m} {d}".format_map(given), f"{year} %m %d")
    # dateutil fills in what a date lacks from its default, so two defaults agree only on a whole date.
    one, other = (
        parser.parse(day, default=datetime.datetime(n, n, n), ignoretz=True, yearfirst=order == "ymd")
        for n in (4, 8)
    )
    if one != other or not re.search("[A-Za-z]{3}", day) or one.time() != datetime.time():
        raise ValueError(day)
    return one


def _clock(parts: dict[str, tuple[pa.Array, np.ndarray]], blame: Blame) -> np.ndarray:
    """The time since midnight."""
    hour, minute, second = (
        pc.replace_substring(pc.utf8_lpad(values, 1, "0"), ",", ".").cast(pa.float64()).to_numpy()[codes]
        for values, codes in (parts["hour"], parts["minute"], parts["second"])
    )
    halves, codes = parts["half"]
    halved, afternoon = matches(halves, ".")[codes], matches(halves, "^[pP]")[codes]
    seconds = (hour + 12.0 * afternoon - 12.0 * (halved & (hour == 12))) * 3600 + minute * 60 + second
    bad = (halved & (hour > 12)) | (minute > 59) | (second >= 61) | (seconds > 86_400)
    if bad.any():
        raise blame(bad, ", which no clock shows; give a time from 00:00 to 23:59")
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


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
