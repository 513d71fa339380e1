import re
from xml.etree import ElementTree

import msgspec
from hypothesis import given

from localevents.sinks import cap, chat
from localevents.sinks.notices import Match, Notice
from tests.sinks.samples import FIRE, NOON, awkward_events, revised

CAP = {"": cap.NAMESPACE}
ALERT_ORDER = "identifier sender sent status msgType source scope note references incidents info"
INFO_ORDER = (
    "category event urgency severity certainty onset expires senderName headline description web parameter area"
)


def test_a_phone_notice_stands_alone():
    body = chat.ntfy(Notice("new", FIRE, (Match("Home", 1446),)), "topic")
    assert (body["title"], body["click"]) == ("Fire at Dam Square", "https://social.example/17")
    assert body["message"].splitlines() == [
        "Fire, medium severity. Dam Square, Amsterdam, within 250 m.",
        "14 people, 17 posts since 1 May 11:51 UTC. Score 92%.",
        "Evidence: 14 people in 9 minutes, usually 0.3.",
        "Watch: Home (1.4 km away).",
        "",
        "“Thick smoke over the café, they say #GasLeak”",
        "",
        "Found automatically in social posts, and not verified.",
    ]


@given(awkward_events)
def test_ntfy_stays_a_message_and_opens_only_web_links(event):
    body = chat.ntfy(Notice("new", event), "topic")
    assert len(body["message"].encode()) < 4096
    assert len(msgspec.json.encode(body)) < 8192
    assert re.fullmatch(r"https://[!-~]+", body["click"])


@given(awkward_events)
def test_slack_text_can_notify_nobody(event):
    body = chat.slack(Notice("new", event))
    header, *sections, context = body["blocks"]
    assert 0 < len(header["text"]["text"]) <= 150
    assert "<" not in body["text"]
    for block in (header, *sections):
        assert block["text"]["type"] == "plain_text"
        assert re.fullmatch(r"([^<>&]|&amp;|&lt;|&gt;){1,3000}", block["text"]["text"])
    for element in context["elements"][:-1]:
        assert re.fullmatch(r"<https://[^<>|\s]+\|(Map|Post \d)>", element["text"])


@given(awkward_events)
def test_discord_text_is_within_limits_and_makes_no_markup(event):
    body = chat.discord(Notice("escalated", event))
    (embed,) = body["embeds"]
    values = [field["value"] for field in embed["fields"]]
    assert body["allowed_mentions"] == {"parse": []}
    assert len(embed["title"]) <= 256
    assert all(0 < len(value) <= 1024 for value in values)
    assert len(embed["description"]) + sum(map(len, values)) < 4096
    for text in (embed["title"], embed["description"], *values):
        unescaped = re.sub(r"\\.|\[(Map|Post)\]\(https://[^\s()]+\)\Z", "", text)
        assert not set(unescaped) & set("[]<>*`|")


@given(awkward_events)
def test_cap_is_well_formed_and_in_the_standard_order(event):
    alert = ElementTree.fromstring(cap.message(Notice("merged", revised(event, status="merged", merged_into="b"))))
    for element, order in ((alert, ALERT_ORDER.split()), (alert.find("info", CAP), INFO_ORDER.split())):
        places = [order.index(child.tag.removeprefix(f"{{{cap.NAMESPACE}}}")) for child in element]
        assert places == sorted(places)
    assert len(alert.findtext("info/headline", namespaces=CAP)) <= 160


def test_cap_updates_and_cancellations_refer_to_what_was_sent():
    def fields(notice, *paths):
        alert = ElementTree.fromstring(cap.message(notice))
        return [alert.findtext(path, namespaces=CAP) for path in paths]

    sender, identifier, sent, *rest = fields(
        Notice("new", FIRE), "sender", "identifier", "sent", "msgType", "references"
    )
    assert (sent, rest) == ("2026-05-01T12:00:00-00:00", ["Alert", None])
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
