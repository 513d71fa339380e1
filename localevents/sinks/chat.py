"""A card as ntfy, Slack, Discord and Teams take it: within their limits, and with users' text able to do nothing."""

import html
import re
from collections.abc import Callable, Iterable
from typing import Any

from localevents.sinks.cards import Card, Link
from localevents.text.display import one_line

PASSAGES = 10
NTFY_BYTES = 3800  # from 4,096 the message becomes an attachment
DISCORD_CHARACTERS = 4000  # of 4,096 in an embed's description
TEAMS_BYTES = 20_000  # of 28 KB in a message

_PRIORITIES = {"low": 2, "medium": 3, "high": 4}
_COLOURS = {"low": 0x3B82C4, "medium": 0xE08A00, "high": 0xD12F2F}

Body = dict[str, Any]


def plain_text(card: Card, *, with_links: bool = True) -> str:
    """`with_links` is for the links of the card itself, which ntfy shows as buttons."""

    def spelt(links: Iterable[Link]) -> list[str]:
        return [f"{link.label}: {link.url}" for link in links]

    passages = ([each.text, each.note, *spelt(each.links)] for each in card.passages)
    paragraphs = (*passages, card.lines, spelt(card.links if with_links else ()), [card.footer])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def ntfy(card: Card, topic: str) -> Body:
    card = _fitted(card, lambda card: len(plain_text(card, with_links=False).encode()) <= NTFY_BYTES)
    body = {
        "topic": topic,
        "title": card.title,
        "message": plain_text(card, with_links=False).encode()[:NTFY_BYTES].decode(errors="ignore"),
        "priority": _PRIORITIES[card.urgency],
        "tags": [card.tag],
        "click": card.opens,
        "attach": card.picture,
        "actions": [{"action": "view", "label": link.label, "url": link.url} for link in card.links],
    }
    return {name: value for name, value in body.items() if value}


def slack(card: Card) -> Body:
    """Users' text is only ever in plain text, and what has markup holds only links."""

    def context(text: str, links: Iterable[Link]) -> Body:
        linked = ({"type": "mrkdwn", "text": f"<{_for_slack(url)}|{label}>", "verbatim": True} for label, url in links)
        return {"type": "context", "elements": [_slack_text(text, 2000), *linked]}

    card = card.shortened(PASSAGES)
    blocks = [{"type": "header", "text": _slack_text(card.title, 150)}]
    for passage in card.passages:
        blocks += [{"type": "section", "text": _slack_text(passage.text, 3000)}, context(passage.note, passage.links)]
    if card.picture:
        blocks.append({"type": "image", "image_url": card.picture, "alt_text": "A picture from one of the posts"})
    if card.lines:
        blocks.append({"type": "section", "text": _slack_text("\n".join(card.lines), 3000)})
    preview = [card.title, *(f"{each.text} {each.note}" for each in card.passages[:1])]
    return {
        "text": _for_slack("\n".join(preview)),
        "mrkdwn": False,
        "blocks": [*blocks, context(card.footer, card.links)],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def discord(card: Card) -> Body:
    def linked(links: Iterable[Link]) -> list[str]:
        return [f"[{label}]({url})" for label, url in links]

    def description(card: Card) -> str:
        passages = (
            f"{_for_discord(each.text)}\n{' · '.join([_for_discord(each.note), *linked(each.links)])}"
            for each in card.passages
        )
        rest = ("\n".join(map(_for_discord, card.lines)), " · ".join(linked(card.links)))
        return "\n\n".join(filter(None, (*passages, *rest)))

    card = _fitted(card, lambda card: len(description(card).encode("utf-16")) // 2 <= DISCORD_CHARACTERS)
    embed: Body = {
        "title": _for_discord(one_line(card.title, 128)),
        "description": description(card)[:DISCORD_CHARACTERS],
        "color": _COLOURS[card.urgency],
        "footer": {"text": card.footer},
        "timestamp": card.time,
    }
    if card.picture:
        embed["image"] = {"url": card.picture}
    return {"embeds": [embed], "allowed_mentions": {"parse": []}}


def teams(card: Card) -> Body:
    """An Adaptive Card, for a workflow's webhook. Unlike a text block, a text run reads no Markdown."""

    def text(words: str, links: Iterable[Link] = (), **style: object) -> Body:
        runs: list[Body] = [{"type": "TextRun", "text": words.replace("{{", "{ {"), **style}]  # {{ starts a date
        for label, url in links:
            opening = {"type": "Action.OpenUrl", "url": url}
            runs += [{"type": "TextRun", "text": " · "}, {"type": "TextRun", "text": label, "selectAction": opening}]
        return {"type": "RichTextBlock", "inlines": runs}

    card = _fitted(card, lambda card: len(plain_text(card).encode()) <= TEAMS_BYTES // 2)
    body = [text(card.title, weight="Bolder", size="Large")]
    for passage in card.passages:
        body += [text(passage.text), text(passage.note, passage.links, isSubtle=True) | {"spacing": "None"}]
    if card.picture:
        body.append({"type": "Image", "url": card.picture, "altText": "A picture from one of the posts"})
    body += [*map(text, card.lines), text(card.footer, card.links, isSubtle=True)]
    content = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": content}
    return {"type": "message", "attachments": [attachment]}


FORMATS: dict[str, Callable[[Card], Body]] = {"slack": slack, "discord": discord, "teams": teams}


def _fitted(card: Card, fits: Callable[[Card], bool]) -> Card:
    """With as many whole passages as there is room for."""
    return next(filter(fits, map(card.shortened, range(PASSAGES, 0, -1))), card.shortened(0))


def _slack_text(text: str, longest: int) -> Body:
    escaped = re.sub(r"&\w*\Z", "", _for_slack(text)[:longest])
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _for_slack(text: str) -> str:
    return html.escape(text, quote=False)


def _for_discord(text: str) -> str:
    """At most twice as long."""
    return re.sub(r"[\\*_~`|<>\[\]()]|\A[#-]", r"\\\g<0>", text)
