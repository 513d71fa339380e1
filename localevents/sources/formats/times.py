"""Times as people and programs write them, read into UTC microseconds. The machine's own zone plays no part."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from unicodedata import normalize
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.records import EPOCH, UserError, to_micros
from localevents.sources.formats.months import WORD, named_month

DateOrder = Literal["day-first", "month-first", "year-first"]  # the last refuses 27/03/2015 and its like

SECOND = 1_000_000
DAY = 86_400 * SECOND
LATEST = to_micros(datetime(9999, 1, 1, tzinfo=UTC))
UNREADABLE = -(2**62)
_SPREADSHEET_EPOCH = -25_569 * DAY
_QUARTER_HOUR = 900 * SECOND

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_ISO_ZONE = re.compile(r":.*[Z+-]")
_NUMBER = re.compile(r"\d{1,19}([.,]\d+)?", re.ASCII)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)(.*))?", re.ASCII)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s*([ap])\.?m\b\.?)?", re.ASCII | re.IGNORECASE)
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(\d\d?):?([0-5]\d)?(?![\d/.-])", re.ASCII)
_DIGITS = re.compile(r"\d+")
_WEEKDAY = re.compile(r"\A(?:[^\d,،]{1,20}|thứ \d)[,،]")
_NUMBERED_MONTH = re.compile(r"(\d\d?) ?[月월]|(?:thg|tháng) (\d\d?)")
_FILLERS = re.compile(r"t|at|de|del|um|om|à|a|las|st|nd|rd|th|er|uhr|[年日년일]|(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
# Only abbreviations with one meaning: CST, IST, AST and others name several zones.
_ZONE_HOURS = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "msk": 3, "trt": 3, "idt": 3, "wat": 1, "cat": 2, "sast": 2, "eat": 3, "irst": 3.5, "pkt": 5,
    "npt": 5.75, "ict": 7, "wib": 7, "wita": 8, "wit": 9, "sgt": 8, "myt": 8, "hkt": 8, "pht": 8, "jst": 9, "kst": 9,
    "awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "chst": 10, "fjt": 12, "nzst": 12, "nzdt": 13,
    "ndt": -2.5, "nst": -3.5, "adt": -3, "brt": -3, "art": -3, "uyt": -3, "clst": -3, "clt": -4, "bot": -4, "vet": -4,
    "cot": -5, "pet": -5, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9,
    "akdt": -8, "hst": -10, "hdt": -9,
}  # fmt: skip


class _Day(NamedTuple):
    """A date's midnight on its own clock, read both ways round; None where that reading is no date."""

    day_first: int | None
    month_first: int | None
    offset: int | None  # from UTC, if a zone was written
    zone_name: bool  # a zone was written that only the user can place
    dotted: bool


class TimeReader:
    """Reads the times of one input, and remembers what it had to assume.

    Unless `order` is given, dates such as 27/03/2015 settle whether the day or the month comes first. Until one
    does, `ambiguous` holds a value that could be either, and the times read since are not to be trusted.
    `undated` is the time to give a post that has none that can be read. Without it, such a post is rejected.
    """

    def __init__(
        self, zone: tzinfo | None = None, order: DateOrder | None = None, undated: datetime | None = None
    ) -> None:
        self.undated = undated
        self.zone = zone
        self.order = order
        self.ambiguous: str | None = None
        self.without_zone = 0
        self._given_order = order is not None
        self._settled_by = ""

    def read(self, values: Sequence[Any] | pa.Array) -> np.ndarray:
        """Microseconds for each value: UNREADABLE where it is missing or no time."""
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return self._read_typed(values if isinstance(values, pa.Array) else pa.array(values))
        read = list(map(self._read_one, values.to_pylist() if isinstance(values, pa.Array) else values))
        micros, local = np.array(read, np.int64).reshape(-1, 2).T
        return self._place(micros.copy(), local.astype(bool))

    def settled(self) -> "TimeReader":
        """A reader with which to start again, knowing the order that this one found."""
        again = TimeReader(self.zone, undated=self.undated)
        again.order, again._settled_by = self.order, self._settled_by
        return again

    def _read_typed(self, column: pa.Array) -> np.ndarray:
        """A column that Arrow takes for times throughout. Raises if it does not."""
        if pa.types.is_string(column.type):
            column = _parse_alike(column)
        if not pa.types.is_timestamp(column.type):
            raise pa.ArrowTypeError
        if column.type.unit != "us":
            column = pc.cast(column, pa.timestamp("us", column.type.tz), safe=False)
        numbers = column.view(pa.int64())
        micros = (numbers.fill_null(UNREADABLE) if numbers.null_count else numbers).to_numpy()
        return micros if column.type.tz else self._place(micros.copy(), np.ones(len(micros), bool))

    def _place(self, micros: np.ndarray, local: np.ndarray) -> np.ndarray:
        """Moves the times on a local clock to UTC. An hour that the clocks repeat is taken as the first."""
        local &= (micros >= 0) & (micros < LATEST)
        self.without_zone += int(local.sum())
        if self.zone is not None:
            quarters, which = np.unique(micros[local] // _QUARTER_HOUR, return_inverse=True)
            clocks = (EPOCH + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
            offsets = [to_micros(clock) - to_micros(clock.replace(tzinfo=self.zone)) for clock in clocks]
            micros[local] -= np.array(offsets, np.int64)[which]
        return micros

    def _read_one(self, value: Any) -> tuple[int, bool]:
        """Microseconds, and whether they are on a local clock."""
        if isinstance(value, str):
            return self._read_text(normalize("NFKC", value).strip()) if len(value) < 100 else (UNREADABLE, False)
        if isinstance(value, datetime):
            return to_micros(value if value.tzinfo else value.replace(tzinfo=UTC)), not value.tzinfo
        return self._read_one(str(value)) if isinstance(value, int | float | date | np.generic) else (UNREADABLE, False)

    def _read_text(self, text: str) -> tuple[int, bool]:
        if ":" not in text[:15] and (compact := _COMPACT.fullmatch(text)) and text[:2] in ("19", "20"):
            text = "{}-{}-{} {}:{}:{}".format(*(part or "00" for part in compact.groups())) + (compact[7] or "")
        clock = _CLOCK.search(text)
        if clock:
            day, since_midnight = _read_day(text[: clock.start()], text[clock.end() :]), _read_clock(clock)
        elif _NUMBER.fullmatch(text):
            return _read_number(text)
        else:
            day, since_midnight = _read_day(text, ""), 0
        if day is None or since_midnight is None or (day.zone_name and self.zone is None):
            return UNREADABLE, False
        midnight = day.day_first if day.day_first == day.month_first else self._choose(day, text)
        if midnight is None:
            return UNREADABLE, False
        return midnight + since_midnight - (day.offset or 0), day.offset is None

    def _choose(self, day: _Day, text: str) -> int | None:
        if self.order == "year-first":
            return None
        if not self._given_order:
            if day.day_first is None or day.month_first is None:
                self._settle("month-first" if day.day_first is None else "day-first", text)
            elif day.dotted:  # nobody writes 03.27.2015
                return day.day_first
            elif self.order is None:
                self.ambiguous = self.ambiguous or text
        return day.month_first if self.order == "month-first" else day.day_first

    def _settle(self, order: DateOrder, text: str) -> None:
        if self.order is None:
            self.order, self._settled_by = order, text
        elif self.order != order:
            raise UserError(
                f"the dates {self._settled_by!r} and {text!r} have day and month in different orders. "
                "Say which is right with --day-first or --month-first."
            )


def find_zone(name: str) -> tzinfo:
    """The zone for a name such as Europe/Amsterdam, or an offset such as +02:00."""
    with suppress(KeyError, ValueError, OSError):
        if offset := _OFFSET.fullmatch(name.lower()):
            return timezone(timedelta(microseconds=_read_offset(offset)))
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    raise UserError(f"Unknown time zone {name!r}. Give a name such as Europe/Amsterdam, or an offset such as +02:00.")


def _parse_alike(texts: pa.Array) -> pa.Array:
    """Times that are all in ISO 8601 with a zone, all without, or all in X's format. Raises if they are not."""
    first = texts[0].as_py() or ""
    if _ISO.match(first):
        return texts.cast(pa.timestamp("us", "UTC" if _ISO_ZONE.search(first) else None))
    if " +0000 " in first:
        times = pc.strptime(texts, "%a %b %d %H:%M:%S +0000 %Y", "us")
        if pc.day(times).equals(pc.utf8_slice_codeunits(texts, 8, 10).cast(pa.int64())):  # it rolls 30 February over
            return times.view(pa.timestamp("us", "UTC"))
    raise pa.ArrowInvalid


def _read_number(text: str) -> tuple[int, bool]:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size; or a spreadsheet's days."""
    whole, _, fraction = text.replace(",", ".").partition(".")
    if len(whole) == 5:
        return _SPREADSHEET_EPOCH + round(float(f"{whole}.{fraction}") * 86_400) * SECOND, True
    if len(whole) < 9:
        return UNREADABLE, False
    unit_digits = (len(whole) - 9) // 3 * 3
    return int((whole + fraction + "000000")[: len(whole) - unit_digits + 6]), False


def _read_clock(clock: re.Match[str]) -> int | None:
    hours, minutes, seconds, fraction, half = clock.groups("")
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if hour > (12 if half else 23) or minute > 59 or second > 60:
        return None
    if half:
        hour = hour % 12 + 12 * (half in "pP")
    return (hour * 3600 + minute * 60 + second) * SECOND + (int(fraction[:6].ljust(6, "0")) if fraction else 0)


def _read_offset(offset: re.Match[str]) -> int:
    return int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0)) * 60 * SECOND


@lru_cache(maxsize=16_384)
def _read_day(before_clock: str, after_clock: str) -> _Day | None:
    """The date and zone in what surrounds the time of day."""
    date = before_clock.lower()
    zone = re.sub(r"\(((?:utc|gmt)[^)]*)\)|\(.*\)|\[.*\]", r"\1", after_clock.lower()).strip()
    # A weekday is needed only where it tells the language of the month.
    return _read_date(_WEEKDAY.sub("", date), zone) or _read_date(date, zone)


def _read_date(before_clock: str, after_clock: str) -> _Day | None:
    offset, zone_name = None, False
    if written := _OFFSET.match(after_clock):
        offset, after_clock = _read_offset(written), _OFFSET.sub("", after_clock[written.end() :], count=1)
    text, words = f"{before_clock} {after_clock}", []
    if numbered := _NUMBERED_MONTH.search(text):
        text = text.replace(numbered[0], " ", 1)
    for word in WORD.findall(text):
        if word in _ZONE_HOURS and word in after_clock:
            offset = round(_ZONE_HOURS[word] * 3600) * SECOND if offset is None else offset
        elif _FILLERS.fullmatch(word):
            continue
        elif word.endswith("t") and word in after_clock and len(word) <= 5 and not named_month([word]):
            zone_name = offset is None
        else:
            words.append(word)
    numbers = _DIGITS.findall(text)
    if len(numbers) not in (2, 3) or (month := named_month(words)) is None:
        return None
    month = int(numbered[1] or numbered[2]) if numbered else month
    if len(numbers) != (2 if month else 3) or abs(offset or 0) >= DAY:
        return None
    if month:
        day, year = numbers if len(numbers[0]) <= 2 else reversed(numbers)
        readings = [_midnight(year, month, int(day))] * 2
    elif len(numbers[0]) == 4:
        readings = [_midnight(numbers[0], int(numbers[1]), int(numbers[2]))] * 2
    else:
        first, second = int(numbers[0]), int(numbers[1])
        readings = [_midnight(numbers[2], second, first), _midnight(numbers[2], first, second)]
    return _Day(readings[0], readings[1], offset, zone_name, "." in before_clock)


def _midnight(year: str, month: int, day: int) -> int | None:
    try:
        return (date(int(year) + 2000 * (len(year) == 2), month, day) - EPOCH.date()).days * DAY
    except (ValueError, OverflowError):
        return None
