from datetime import date, datetime

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.topics.dates import clock_time, hints, named_days

TUESDAY = datetime.fromisoformat("2026-05-05T12:00")
SAYINGS = {
    5: ["doors open tonight at 7pm", "Hoje às 15h"],
    6: [
        "gig tomorrow!",
        "Morgen ist Streik",
        "morgenavond",
        "mañana por la mañana",
        "c'est demain",
        "amanha",
        "завтра",
        "我们明天去",
    ],
    7: ["pasado mañana", "übermorgen", "après-demain", "in 2 days"],
    9: [
        *(
            "march next Saturday",
            "on saturday at 2",
            "Saturday 2pm",
            "nächsten Samstag",
            "Samstagabend",
            "el próximo sábado",
        ),
        *("samedi prochain", "no sabado", "zaterdag 14:00", "sabato prossimo", "в эту субботу", "音乐会这周六开始"),
    ],
    11: [
        *(
            "11 May",
            "May 11th, 2026",
            "the 11th of May",
            "am 11. Mai",
            "am 11.05.",
            "11.5.2026",
            "el 11 de mayo",
            "le 11 mai",
        ),
        *(
            "dia 11 de maio",
            "11 mei",
            "l'11 maggio",
            "11 мая",
            "在5月11日举行",
            "2026-05-11",
            "11-12 May",
            "na segunda-feira",
        ),
    ],
    16: [
        "Saturday 16 May",
        "Saturday, May 16",
        "Saturday the 16th",
        "sábado 16",
        "Saturday next week",
        "下周六",
        "16/05/2026",
    ],
}


@pytest.mark.parametrize(("day", "text"), [(day, text) for day, texts in SAYINGS.items() for text in texts])
def test_a_coming_day_is_worked_out_and_the_database_would_find_the_post(day, text):
    assert named_days(text, TUESDAY).sure == [date(2026, 5, day)]
    assert duckdb.execute("SELECT regexp_matches($1, $2) OR regexp_matches($1, $3)", [text, *hints()]).fetchone()[0]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "we may march",
            "last Saturday",
            "samedi dernier",
            "el sábado pasado",
            "上周六",
            "every Saturday",
            "on Saturdays",
        ),
        *("Guten Morgen", "esta mañana", "on 2 May", "Saturday 2 May", "11 May 2019", "11 May 1985", "31 June"),
        *("fire today", "open 24/7", "https://a.example/2026-05-11", "I sat in the sun"),
    ],
)
def test_what_is_past_or_no_date_names_no_day(text):
    assert named_days(text, TUESDAY).sure == []


def test_what_people_mean_in_two_ways_keeps_both():
    assert named_days("next Saturday", TUESDAY)[:2] == ([date(2026, 5, 9)], [date(2026, 5, 16)])
    assert named_days("on 6/7", TUESDAY)[:2] == ([], [date(2026, 7, 6), date(2026, 6, 7)])
    assert named_days("2 January", TUESDAY.replace(month=12)).sure == [date(2027, 1, 2)]


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("at 7.30pm", "19:30"),
        ("19 Uhr", "19:00"),
        ("à 19h30", "19:30"),
        ("晚上7点", "19:00"),
        ("12 am", "00:00"),
        ("7 units", None),
    ],
)
def test_times_of_day(text, time):
    assert clock_time(text) == time


@given(st.lists(st.sampled_from(["next", "Saturday", "31", "0", "may", "/", ".", "99", "月", "日", "in", "days", " "])))
def test_any_jumble_gives_only_days_to_come(words):
    named = named_days("".join(words), TUESDAY)
    assert all(day >= TUESDAY.date() for day in named.sure + named.possible)
