"""A notice as ntfy, Slack and Discord take it: within their limits, and with users' text able to do nothing."""

import html
import re
from typing import Any

from localevents.records import Example
from localevents.sinks import phrases
from localevents.sinks.notices import Notice
from localevents.text.display import one_line

QUOTED_POSTS = 3
QUOTE_LENGTH = 200
NTFY_BYTES = 4000  # from 4,096 the message becomes an attachment

_PRIORITIES = {"low": 2, "medium": 3, "high": 4}
_COLOURS = {"low": 0x3B82C4, "medium": 0xE08A00, "high": 0xD12F2F}


def ntfy(notice: Notice, topic: str) -> dict[str, Any]:
    event, posts = notice.event, _quoted(notice)
    quotes = [f"“{one_line(post.text, QUOTE_LENGTH)}”" for post in posts]
    message = "\n\n".join(["\n".join(phrases.summary(notice)), *quotes, phrases.CAVEAT])
    links = [url for post in posts if (url := phrases.link(post.url))]
    return {
        "topic": topic,
        "title": phrases.headline(notice, 150),
        "message": message.encode()[:NTFY_BYTES].decode(errors="ignore"),
        "priority": _PRIORITIES["low" if notice.closing else event.severity],
        "tags": [event.category],
        "click": links[0] if links else phrases.map_link(event),
        "actions": [{"action": "view", "label": "Map", "url": phrases.map_link(event)}],
    }


def slack(notice: Notice) -> dict[str, Any]:
    """Users' text is only ever in plain-text blocks, and the one block with markup holds only our links."""
    summary = "\n".join(phrases.summary(notice))
    blocks = [
        {"type": "header", "text": _slack_text(phrases.headline(notice, 150), 150)},
        {"type": "section", "text": _slack_text(summary, 3000)},
    ]
    links = [f"<{_for_slack(phrases.map_link(notice.event))}|Map>"]
    for number, post in enumerate(_quoted(notice), 1):
        quote = f"{number}. “{one_line(post.text, QUOTE_LENGTH)}”"
        blocks.append({"type": "section", "text": _slack_text(quote, 3000)})
        if url := phrases.link(post.url):
            links.append(f"<{_for_slack(url)}|Post {number}>")
    footer = [{"type": "mrkdwn", "text": text, "verbatim": True} for text in (*links, phrases.CAVEAT)]
    return {
        "text": _for_slack(f"{phrases.headline(notice, 150)}\n{summary}"),
        "mrkdwn": False,
        "blocks": [*blocks, {"type": "context", "elements": footer}],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def discord(notice: Notice) -> dict[str, Any]:
    event = notice.event
    lines = [*map(_for_discord, phrases.summary(notice)), f"[Map]({phrases.map_link(event)})"]
    fields = []
    for post in _quoted(notice):
        url = phrases.link(post.url)
        quote = _for_discord(one_line(post.text, QUOTE_LENGTH)) or "(no text)"
        fields.append({"name": phrases.moment(post.time), "value": f"{quote} [Post]({url})" if url else quote})
    embed = {
        "title": _for_discord(phrases.headline(notice, 128)),
        "description": "\n".join(lines),
        "color": _COLOURS[event.severity],
        "fields": fields,
        "footer": {"text": phrases.CAVEAT},
        "timestamp": event.updated_at,
    }
    return {"embeds": [embed], "allowed_mentions": {"parse": []}}


def _quoted(notice: Notice) -> tuple[Example, ...]:
    return () if notice.closing else notice.event.examples[:QUOTED_POSTS]


def _slack_text(text: str, longest: int) -> dict[str, Any]:
    escaped = re.sub(r"&\w*\Z", "", _for_slack(text)[:longest])
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _for_slack(text: str) -> str:
    return html.escape(text, quote=False)


def _for_discord(text: str) -> str:
    """At most twice as long."""
    return re.sub(r"[\\*_~`|<>\[\]()]|\A[#-]", r"\\\g<0>", text)
