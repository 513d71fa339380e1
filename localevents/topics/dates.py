"""The coming days that a post names: "next Saturday", "11. Mai", "demain", "下周六".

The names are dateparser's, and the arithmetic is dateutil's. dateparser's own search takes milliseconds a post, and
finds dates in "we", "may" and "march".
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from dateutil.relativedelta import relativedelta

from localevents.sources.formats.months import MONTHS, WEEKDAYS, date_words

LANGUAGES = ("en", "de", "es", "fr", "pt", "nl", "it", "ru", "zh")
FURTHEST = timedelta(days=270)  # beyond this, a date without a year is more likely the one just gone
FURTHEST_BY_NAME = timedelta(days=16)  # "Sunday next week", with room for time zones
WEEKS_BY_NUMBER = 9  # "Saturday the 16th" is within two months
SMALL_HOURS = 4  # until then, "tomorrow" may mean when the author wakes

_NEXT = (
    r"next|coming|nächste[nrm]?|kommende[nrm]?|pr[óo]xim[oa]|que viene|que vem|prochain|volgende|prossim[oa]"
    r"|следующ\w+"
)
_NEXT_WEEK = (
    r"next week|nächste[nr]? woche|semana que v\w+|pr[óo]xima semana|semaine prochaine|volgende week"
    r"|settimana prossima|prossima settimana|следующей неделе"
)
_NOT_COMING = (
    r"last|past|since|every|letzte[nrm]?|vergangene[nrm]?|seit|jeden|pasado|passad[oa]|desde|cada|últim[oa]|dernier"
    r"|depuis|chaque|afgelopen|vorige|sinds|elke|iedere|scors[oa]|ogni|прошл\w+|кажд\w+"
)
# "mañana" and "Morgen" are also the morning.
_MORNING = r"la|esta|una|buena|guten|heute|am|den|einen|gestern|goede|de|van"
_PART_OF_DAY = (
    r" ?(?:night|evening|afternoon|morning|abend|(?:nach|vor)?mittag|morgen|nacht|avond|middag|ochtend|soir|matin|sera"
    r"|à noite|à tarde|por la (?:mañana|tarde|noche)|вечером|утром)"
)
_MORE_RELATIVE = {
    0: "tonight|this evening|this afternoon|ce soir|esta noche|esta tarde|esta noite|vanavond|vanmiddag|stasera|今晚",
    1: "tmrw|tmr|tomoz|明晚|明早",
    2: "pasado mañana|depois de amanhã|dopodomani",
}
_LEAD_IN = (
    r"(?:\b(?:on|this|the|for|am|diesen|dem|den|el|este|le|ce|n[oa]|nest[ea]|em|dia|para|op|aanstaande|il|quest[oa]"
    r"|во?|на|эт\w+) ){0,3}"
)
_ORDINAL = r"(?:st|nd|rd|th|er|º|°|-?го|\.)?"
_NOT_A_CLOCK = r"(?![:.,]?\d| ?(?:h\b|h\d|u\b|uhr|uur|[ap]\.?m\b|%))"
_CLOCK = re.compile(
    r"(?<![\d.:/])(?P<hour>[012]?\d)(?:(?:[:h]|\.(?=\d\d ?(?:[ap]m|uhr|uur)))(?P<minute>[0-5]\d))?"
    r"(?:(?P<unit> ?(?:[ap]\.?m|uhr|uur|h|u)\b|点)|(?(minute)(?!\d)|(?!)))",
    re.IGNORECASE,
)
_LINK = re.compile(r"https?://\S+|(?<!\w)@[\w.-]+")


class Named(NamedTuple):
    """The days that a post may mean. A `possible` one counts only if other posts are sure of it."""

    sure: list[date]
    possible: list[date]
    rest: str  # the text without its links and handles, and with a line break for each date


class _Names(NamedTuple):
    months: dict[str, int]
    weekdays: dict[str, int]
    relative: dict[str, int]  # days from today
    counted: list[str]  # patterns such as "in (\d+) days"


def named_days(text: str, written: datetime) -> Named:
    """`written` is on the author's clock. A date outranks a weekday, as in "Saturday 16 May"."""
    # Matching is quicker in lower case, and İ is the one letter that grows longer in it.
    today, text = written.date(), _LINK.sub(" ", text).replace("İ", "I")
    lower, rest, done = text.lower(), [], 0
    dated: list[list[date | None]] = []
    loose: list[list[date | None]] = []
    for found in _phrase().finditer(lower):
        rest.append(text[done : found.start()])
        done = found.end()
        parts = {name.rstrip("_"): _folded(value) for name, value in found.groupdict().items() if value}
        with suppress(ValueError, OverflowError, KeyError):
            if "day" in parts and "weekday" not in parts:
                dated.append(_by_date(parts, today))
            elif "gone" not in parts:
                loose.append(_by_name(parts, written, lower))
    readings = dated if any(days[0] for days in dated) else dated + loose
    coming = [[day if day and day >= today else None for day in days] for days in readings]
    sure = list(dict.fromkeys(days[0] for days in coming if days[0]))
    if today in sure and not clock_time(text):  # "today" is mostly said of what has happened
        sure.remove(today)
    return Named(
        sure, [day for days in coming for day in days[1:] if day and day not in sure], "\n".join([*rest, text[done:]])
    )


def clock_time(text: str) -> str | None:
    """The first time of day, as 19:30."""
    if not (found := _CLOCK.search(text)):
        return None
    hour, unit = int(found["hour"]), (found["unit"] or "").strip().lower()
    if unit[:1] in ("a", "p") or re.search("下午|晚", text[max(0, found.start() - 3) : found.start()]):
        hour = hour % 12 + 12 * (unit[:1] != "a")
    return f"{hour:02}:{found['minute'] or '00'}" if hour < 24 else None


def without_times(text: str) -> str:
    return _CLOCK.sub(" ", text)


def _by_date(parts: dict[str, str], today: date) -> list[date | None]:
    """The sure reading, or None, and then the others."""
    month = int(parts["month"]) if parts["month"].isdigit() else _names().months[parts["month"]]
    year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2) if "year" in parts else None

    def coming(month: int, day: int) -> date | None:
        with suppress(ValueError):
            found = date(today.year + ((month, day) < (today.month, today.day)) if year is None else year, month, day)
            return found if year is not None or found - today <= FURTHEST else today - FURTHEST
        return None

    if "slash" not in parts:
        return [coming(month, int(parts["day"]))]
    # 5/11 may be either way round, or a fraction or a score. With a year, only one order may make a date.
    either = list(dict.fromkeys(filter(None, (coming(month, int(parts["day"])), coming(int(parts["day"]), month)))))
    return [either[0]] if year and len(either) == 1 else [None, *either]


def _by_name(parts: dict[str, str], written: datetime, text: str) -> list[date | None]:
    today = written.date()
    if "weekday" not in parts:
        ahead = (
            _names().relative[parts["relative"]] if "relative" in parts else int(re.sub(r"\D", "", parts["counted"]))
        )
        day = today + timedelta(ahead)
        return [day, day - timedelta(1)] if ahead and written.hour < SMALL_HOURS else [day]
    weekday = _names().weekdays[parts["weekday"]]
    first = today + relativedelta(weekday=weekday)
    weeks = (first + timedelta(weeks=week) for week in range(WEEKS_BY_NUMBER))
    if numbered := [day for day in weeks if str(day.day) == parts.get("day")]:
        return [numbered[0]]
    if "week" in parts or re.search(_NEXT_WEEK, text):
        return [today + timedelta(7 - today.weekday() + weekday)]
    if "next" in parts:  # to some people the first, and to others the one after
        first = today + relativedelta(days=1, weekday=weekday)
        return [first, first + timedelta(7)]
    return [first, first + timedelta(7)] if first == today else [first]


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    """Without case or accents, which people often leave out."""
    return re.sub("[\u0300-\u036f]", "", normalize("NFKD", name.lower())).replace("’", "'")


@cache
def _spelled() -> _Names:
    names = _Names({}, {}, {name: days for days, each in _MORE_RELATIVE.items() for name in each.split("|")}, [])
    for words in map(date_words, LANGUAGES):
        names.months.update({name: n for n, key in enumerate(MONTHS, 1) for name in words[key] if name[0].isalpha()})
        # The short names of weekdays are ordinary words: "sat", "so", "dim".
        weekdays = {name: n for n, key in enumerate(WEEKDAYS) for name in words[key]}
        names.weekdays.update({name: n for name, n in weekdays.items() if len(name) > 4 or name[0] > "\u3000"})
        for days, key in enumerate(("0 day ago", "in 1 day", "in 2 day")):
            names.relative.update(dict.fromkeys(words["relative-type"].get(key, ()), days))
        counted = words["relative-type-regex"][r"in \1 day"]
        names.counted.extend(re.sub(r"\(.*\)", r"\\d\\d?", pattern) for pattern in counted if "(" in pattern)
    return names


@cache
def _names() -> _Names:
    *tables, counted = _spelled()
    months, weekdays, relative = ({_folded(name): n for name, n in table.items()} for table in tables)
    return _Names(months, weekdays, relative, counted)


def _any_of(names: Iterable[str]) -> str:
    spellings = {spelling for name in names for spelling in (name.lower(), _folded(name))}
    return "|".join(sorted(spellings, key=lambda name: (-len(name), name))).replace("'", "['’]")


@cache
def _phrase() -> re.Pattern[str]:
    """Groups that differ only in trailing underscores hold the same thing."""
    names = _spelled()
    months, year = _any_of(names.months), r"(?:,? (?:de )?(?P<year%s>(?:19|20)\d\d)\b)?"
    forms = (
        r"(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)",
        r"(?:(?P<year_>20\d\d)年)?(?P<month_>\d\d?)月(?P<day_>\d\d?)[日号]",
        rf"(?P<day__>\d\d?){_ORDINAL}(?: ?(?:-|–|&|and|und|y|et|e|en|и) ?\d\d?{_ORDINAL})? ?(?:of |de )?"
        rf"(?P<month__>{months})\b(?! \d\d?(?:st|nd|rd|th)\b){year % '__'}",
        rf"(?P<month___>{months})\.? (?:the )?(?P<day___>\d\d?)(?:st|nd|rd|th)?\b{_NOT_A_CLOCK}{year % '___'}",
        r"(?P<day____>\d\d?)\.(?P<month____>\d\d?)\.(?P<year____>20\d\d|\d\d\b)?(?!\d)",
        r"(?P<day_____>\d\d?)(?P<slash>/)(?P<month_____>\d\d?)(?:/(?P<year_____>20\d\d|\d\d))?\b",
        rf"(?P<gone>(?:{_MORNING}) (?:mañana|morgen)\b)",
        rf"(?:(?P<relative>{_any_of(names.relative)})(?:{_PART_OF_DAY})?"
        rf"|(?P<counted>{'|'.join(names.counted)}))(?![a-zа-я])",
        rf"(?:(?P<gone_>(?:{_NOT_COMING}) |[上每]个?)|(?P<next>(?:{_NEXT}) )|(?P<week>下个?)|[这本]个?)?"
        rf"(?P<weekday>{_any_of(names.weekdays)})(?:{_PART_OF_DAY})?(?![a-zа-я])"
        rf"(?:(?P<gone__> (?:pasado|passad[oa]|dernier|scors[oa])\b)|(?P<next_> (?!next|coming)(?:{_NEXT})\b)"
        rf"|,? (?:the |dia |den )?(?P<day______>\d\d?)(?![\d/]){_NOT_A_CLOCK}"
        rf"(?!{_ORDINAL} ?(?:of |de )?(?:{months})\b){_ORDINAL})?",
    )
    return re.compile(rf"(?<![a-zà-ÿа-я\d#]){_LEAD_IN}(?:{'|'.join(forms)})")


def hints() -> tuple[str, str]:
    """RE2 patterns by which the database finds the posts worth reading: for dates, and for nearer days by name."""
    names = _spelled()
    months = _any_of({name[:3] for name in names.months})
    dates = rf"\d[a-zº°.]* ?(?:of |de )?(?:{months})|(?:{months})[a-z]*\.? (?:the )?\d|\d[/月]\d|\d[.-]\d\d?[.-]"
    dates += rf"|(?:{_any_of(names.weekdays)}),? (?:the |dia |den )?\d|{'|'.join(names.counted)}"
    coming = _any_of([*names.weekdays, *(name for name, days in names.relative.items() if days)])
    today, clock = _any_of(name for name, days in names.relative.items() if not days), r"\d(?:[:h点]| ?[apu])"
    return f"(?i){dates}", f"(?i){coming}|(?:{today}).*{clock}|{clock}.*(?:{today})"
