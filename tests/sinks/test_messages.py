import re
from datetime import timedelta
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import given
from msgspec.structs import replace

from localevents.config import Config, Http
from localevents.records import INCIDENTS, Example
from localevents.sinks import cap, chat, phrases
from localevents.sinks.cards import card
from localevents.sinks.notices import Match, Notice
from localevents.sinks.runner import make_context
from tests.sinks.samples import CONTEXT, FIRE, NOON, awkward_events, revised

CAP = {"": cap.NAMESPACE}
ALERT_ORDER = "identifier sender sent status msgType source scope note references incidents info"
INFO_ORDER = (
    "category event urgency severity certainty onset expires senderName headline description web parameter area"
)


def shown(event, reason="new", context=CONTEXT, **more):
    return card(Notice(reason, event, **more), context)


def test_a_phone_notice_leads_with_the_headline_and_the_posts():
    crew = Example(
        "18", NOON, "Six pumps at the scene", None, "fire.example", picture="https://p.example/1", trusted=True
    )
    event = replace(FIRE, basis="official", confirmed=True, examples=(crew, *FIRE.examples))
    context = CONTEXT._replace(zone=ZoneInfo("Europe/Amsterdam"))
    body = chat.ntfy(shown(event, context=context, watches=(Match("Home", 1446),)), "topic")
    assert (body["title"], body["click"]) == ("Fire at Dam Square", "https://desk.example/e/fire1")
    assert (body["attach"], [action["label"] for action in body["actions"]]) == (crew.picture, ["Event page", "Map"])
    assert body["message"].splitlines() == [
        "“Six pumps at the scene”",
        "fire.example (trusted), 1 May 14:00 CEST",
        "Picture: https://p.example/1",
        "",
        "“Thick smoke over the café, they say #GasLeak”",
        "Someone, 1 May 14:00 CEST",
        "Post: https://social.example/17",
        "",
        "Reported by a trusted account. 14 people, 17 posts since 1 May 13:51 CEST.",
        "Fire, medium severity. Dam Square, Amsterdam, within 250 m.",
        "Evidence: 14 people in 9 minutes, usually 0.3.",
        "Watch: Home (1.4 km away).",
        "",
        "Found automatically in social posts, and not verified.",
    ]


@pytest.mark.parametrize(
    ("changes", "title", "words"),
    [
        ({"basis": "reports"}, "Fire", "Known only at second hand."),
        ({"confirmed": True}, "Fire", "Told by people on the spot, and confirmed by another source."),
        ({"disputed": True}, "Disputed: Fire", "Some of its posts deny it."),
        ({"late": True}, "Late: Fire", "Its posts arrived long after"),
        ({"approximate": True, "radius_m": 7600.0}, "Fire", "Somewhere within 7.6 km of Dam Square"),
    ],
)
def test_doubt_is_said_in_words(changes, title, words):
    said = shown(replace(FIRE, **changes))
    assert said.title.startswith(title)
    assert words in " ".join(said.lines)


def test_a_tap_opens_the_post_unless_the_daemon_has_a_public_address():
    def context(**http):
        return make_context(Config(http=Http(**http)), "sender")

    assert shown(FIRE, context=context()).opens == "https://social.example/17"
    assert shown(FIRE, context=context()).links[0].url == "http://127.0.0.1:8080/e/fire1"
    assert [link.label for link in shown(FIRE, context=context(address="0.0.0.0:80")).links] == ["Map"]
    assert shown(FIRE, context=context(public_url="https://a.example/le/")).opens == "https://a.example/le/e/fire1"


def test_trusted_posts_lead_and_a_later_message_quotes_the_newest():
    posts = (Example(str(n), NOON + timedelta(minutes=n), str(n), None, trusted=n == 3) for n in range(5))
    event = replace(FIRE, examples=tuple(posts))
    first, later = shown(event), shown(event, "disputed", earlier=((1, NOON),))
    assert ["".join(each.text[1] for each in said.passages) for said in (first, later)] == ["301", "342"]


def test_a_name_cannot_pass_for_trusted():
    assert "(trusted)" not in phrases.who(replace(FIRE.examples[0], author="Police (trusted)"))


def crowded(event):
    """The fullest card that there can be."""
    one = shown(event, "escalated")
    return one._replace(passages=one.passages * 10)


@given(awkward_events)
def test_ntfy_stays_a_message_and_opens_only_web_links(event):
    body = chat.ntfy(crowded(event), "topic")
    assert len(body["message"].encode()) < 4096
    assert len(msgspec.json.encode(body)) < 8192
    assert re.fullmatch(r"https://[!-~]+", body["click"])


@given(awkward_events)
def test_slack_text_can_notify_nobody(event):
    body = chat.slack(crowded(event))
    assert 0 < len(body["blocks"][0]["text"]["text"]) <= 150
    assert len(body["blocks"]) <= 50
    assert "<" not in body["text"]
    for block in body["blocks"]:
        for text in block.get("elements") or filter(None, [block.get("text")]):
            link, plain = r"<https://[^<>|\s]+\|[\w ]+>", r"([^<>&]|&amp;|&lt;|&gt;){1,3000}"
            assert re.fullmatch(plain if text["type"] == "plain_text" else link, text["text"])


@given(awkward_events)
def test_discord_text_is_within_limits_and_makes_no_markup(event):
    body = chat.discord(crowded(event))
    (embed,) = body["embeds"]
    assert body["allowed_mentions"] == {"parse": []}
    assert len(embed["title"]) <= 256
    assert len(embed["description"]) < 4096
    assert embed["description"].startswith("“")
    for text in (embed["title"], embed["description"]):
        unescaped = re.sub(r"\\.|\[(Map|Post|Link|Picture|Event page)\]\(https://[^\s()]+\)", "", text)
        assert not set(unescaped) & set("[]<>*`|")


@given(awkward_events)
def test_teams_gets_users_text_only_in_text_runs(event):
    body = chat.teams(crowded(event))
    assert len(msgspec.json.encode(body)) < 28_000
    blocks = body["attachments"][0]["content"]["body"]
    assert {block["type"] for block in blocks} <= {"RichTextBlock", "Image"}
    assert blocks[0]["inlines"][0]["text"].startswith("Escalated: Fire")


@pytest.mark.parametrize("category", INCIDENTS)
def test_every_kind_of_incident_has_a_cap_category(category):
    alert = ElementTree.fromstring(cap.message(Notice("new", replace(FIRE, category=category)), "desk"))
    assert alert.findtext("info/category", namespaces=CAP) != "Other"


@given(awkward_events)
def test_cap_is_well_formed_and_in_the_standard_order(event):
    alert = ElementTree.fromstring(
        cap.message(Notice("merged", revised(event, status="merged", merged_into="b")), "desk")
    )
    for element, order in ((alert, ALERT_ORDER.split()), (alert.find("info", CAP), INFO_ORDER.split())):
        places = [order.index(child.tag.removeprefix(f"{{{cap.NAMESPACE}}}")) for child in element]
        assert places == sorted(places)
    assert len(alert.findtext("info/headline", namespaces=CAP)) <= 160


def test_cap_updates_and_cancellations_refer_to_what_was_sent():
    def fields(notice, *paths):
        alert = ElementTree.fromstring(cap.message(notice, "desk@example.org"))
        return [alert.findtext(path, namespaces=CAP) for path in paths]

    sender, identifier, sent, *rest = fields(
        Notice("new", FIRE), "sender", "identifier", "sent", "msgType", "references"
    )
    assert (sender, sent, rest) == ("desk@example.org", "2026-05-01T12:00:00-00:00", ["Alert", None])
    assert fields(Notice("test", FIRE), "status", "info/area/circle") == ["Test", "52.37300,4.89300 0.250"]
    for status, kind, urgency in [
        ("active", "Update", "Immediate"),
        ("ended", "Update", "Past"),
        ("retracted", "Cancel", "Past"),
    ]:
        later = Notice("escalated", revised(FIRE, status=status), earlier=((1, NOON),))
        assert fields(later, "identifier", "msgType", "info/urgency", "references") == [
            "fire1.2",
            kind,
            urgency,
            f"{sender},{identifier},{sent}",
        ]
