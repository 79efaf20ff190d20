"""A column of dates or timestamps, in the spellings that people and programs use."""

import datetime
import re
import zoneinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from estimators.errors import InputError
from raysim.files.columns import Column, matches

DATE_ORDERS = ("dmy", "mdy", "ymd")
MEND = "give a number or a date such as 2020-01-31 14:30, or leave the cell empty for never"

# The year may follow the clock, as in "Wed Oct 10 20:19:24 +0000 2018".
_STAMP = (
    r"^(?P<date>.*?)(?:(?:T|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>(?i:[ap]m\b|[ap]\.m\.?))?\s*(?P<zone>.*?)(?P<year> \d{4})?)?$"
)
_COMPACT_CLOCK = r"^(\d{8})[T _]?(\d\d)(\d\d)?(\d\d)?([^\d:]|$)"
_YEAR_LAST = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)\.?")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?: ?[\[(].*[\])])?")
_SECOND = 1_000_000


def date_order(columns: list[Column]) -> str | None:
    """Whether dates such as 01/02/2020 have the day or the month first, as shown by any that is above 12."""
    shown: dict[str, tuple[Column, int]] = {}
    unclear = None
    for column in columns:
        rows = np.flatnonzero(matches(column.cells, rf"^{_YEAR_LAST.pattern}(\D|$)"))
        parts = pc.extract_regex(column.cells.take(rows), r"^(?P<a>\d+)\D+(?P<b>\d+)\D+(?P<c>\d+)")
        first, second, third = (field.cast(pa.int64()).to_numpy() for field in parts.flatten())
        if _may_begin_with_year(column.cells.take(rows), first, second, third):
            raise column.error(
                rows[0], ", in which the year could be first or last; give --date-order ymd, dmy or mdy"
            )
        for order, day, month in (("dmy", first, second), ("mdy", second, first)):
            if (telling := (day > 12) & (day <= 31) & (month <= 12)).any():
                shown.setdefault(order, (column, rows[telling.argmax()]))
        if unclear is None and (first != second).any():
            unclear = column, rows[(first != second).argmax()]
    if len(shown) == 2:
        (column, row), (other, other_row) = shown["mdy"], shown["dmy"]
        raise column.error(
            row,
            f", with the month first, but line {other.lines[other_row]} has the day first; "
            "write every date as year-month-day",
        )
    if not shown and unclear:
        raise unclear[0].error(
            unclear[1],
            ", in which day and month could be either way round; give --date-order dmy or mdy, "
            "or write dates as year-month-day",
        )
    return next(iter(shown), None)


def _may_begin_with_year(cells: pa.Array, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> bool:
    """Whether dates could well be yy-mm-dd. With dots or slashes, a first part that varies more is a day."""
    if not len(cells) or second.max() > 12 or third.max() > 31 or not matches(cells, r"^\d\d\D+\d\d").all():
        return False
    return bool(matches(cells, r"^\d\d-").any() or first.max() > 31 or np.ptp(third) >= max(np.ptp(first), 1))


def read_dates(column: Column, order: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's instant (NaT if missing; in UTC if it names a zone), and whether it names a zone."""
    cells = pc.if_else(pa.array(column.missing), None, column.cells)
    for zone in (None, "UTC"):
        try:
            instants = cells.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
            return instants, ~column.missing & bool(zone)
        except pa.ArrowInvalid:
            continue  # not all in ISO 8601 with this kind of zone

    rows = np.flatnonzero(~column.missing)
    spaced = pc.replace_substring_regex(cells.take(rows), r"[\s\p{Zs}]+", " ")
    if matches(spaced, _COMPACT_CLOCK).any():
        spaced = pc.replace_substring_regex(spaced, _COMPACT_CLOCK, r"\1 \2:\3:\4\5")
        spaced = pc.replace_substring_regex(pc.replace_substring(spaced, "::", ":00:"), r":(\D|$)", r":00\1")
    parts = pc.extract_regex(spaced, _STAMP)
    # A table has few distinct days, so each can be given to a slow but knowing parser.
    days = pc.binary_join_element_wise(parts.field("date"), parts.field("year"), pa.scalar("", spaced.type))
    days = days.dictionary_encode()
    midnights = []
    for code, day in enumerate(days.dictionary.to_pylist()):
        try:
            midnights.append(_midnight(day, order))
        except (ValueError, OverflowError):
            raise column.error(rows[pc.index(days.indices, code).as_py()], f"; {MEND}") from None
    local = np.array(midnights, "datetime64[us]")[days.indices.to_numpy()] + _clock(column, rows, parts)

    instants, zoned = np.full(len(column), np.datetime64("NaT", "us")), np.zeros(len(column), bool)
    zones = parts.field("zone").dictionary_encode()
    for code, name in enumerate(zones.dictionary.to_pylist()):
        inside = zones.indices.to_numpy() == code
        instants[rows[inside]] = _in_utc(column, rows[inside], local[inside], name) if name else local[inside]
        zoned[rows[inside]] = bool(name)
    return instants, zoned


def _midnight(day: str, order: str | None) -> datetime.datetime:
    if parts := _YEAR_LAST.fullmatch(day):
        first, second, year = map(int, parts.group(2, 3, 1) if order == "ymd" else parts.groups())
        if year < 100:
            year += 2000 if year < 69 else 1900  # as POSIX reads two digits
        return datetime.datetime(year, *((second, first) if order == "dmy" else (first, second)))
    if parts := re.fullmatch(r"(\d{4})[./-] ?(\d\d?)[./-] ?(\d\d?)\.?|(\d{4})(\d\d)(\d\d)(?:\.0)?", day):
        return datetime.datetime(*(int(part) for part in parts.groups() if part))  # type: ignore[arg-type]
    # dateutil fills in what a date lacks from its default, so two defaults agree only on a whole date.
    one, other = (
        parser.parse(day, default=datetime.datetime(n, n, n), ignoretz=True, yearfirst=order == "ymd")
        for n in (4, 8)
    )
    if one != other or not re.search("[A-Za-z]{3}", day) or one.time() != datetime.time():
        raise ValueError(day)
    return one


def _clock(column: Column, rows: np.ndarray, parts: pa.StructArray) -> np.ndarray:
    def number(name: str) -> np.ndarray:
        digits = pc.replace_substring(pc.utf8_lpad(parts.field(name), 1, "0"), ",", ".")
        return digits.cast(pa.float64()).to_numpy()

    hour, minute, second = map(number, ("hour", "minute", "second"))
    morning, afternoon = (matches(parts.field("half"), letter) for letter in ("^[aA]", "^[pP]"))
    halved = morning | afternoon
    seconds = np.where(halved, hour % 12 + 12 * afternoon, hour) * 3600 + minute * 60 + second
    bad = (halved & (hour > 12)) | (minute > 59) | (second >= 61) | (seconds > 86_400)
    if bad.any():
        raise column.error(rows[bad.argmax()], ", which no clock shows; give a time from 00:00 to 23:59")
    return np.rint(seconds * _SECOND).astype("timedelta64[us]")


def _in_utc(column: Column, rows: np.ndarray, local: np.ndarray, zone: str) -> np.ndarray:
    if zone.upper() in ("Z", "UTC", "GMT"):
        return local
    if offset := _OFFSET.fullmatch(zone):
        minutes = int(offset[2]) * 60 + int(offset[3] or 0)
        return local - np.timedelta64(minutes if offset[1] == "+" else -minutes, "m")
    place = zone.strip("[]")
    # Abbreviations are refused because they are shared: IST is India's, Israel's and Ireland's.
    if "/" not in place or place not in zoneinfo.available_timezones():
        raise _needs_offset(column, rows[0], f"whose time zone {zone!r} is unknown or not unique")
    placed = pd.DatetimeIndex(local).tz_localize(zoneinfo.ZoneInfo(place), ambiguous="NaT", nonexistent="NaT")
    if placed.hasnans:
        raise _needs_offset(column, rows[placed.isna().argmax()], "an hour that clocks skipped or repeated")
    return placed.tz_convert(None).to_numpy()


def _needs_offset(column: Column, row: int, why: str) -> InputError:
    return column.error(row, f", {why}; give the zone as an offset from UTC, such as +01:00")
