"""A message as people read it, before any chat's markup: the headline, then the posts, then the rest."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from localevents.records import Event, Example, Severity
from localevents.sinks import desk_phrases, phrases
from localevents.sinks.messages import Coming, Digest, Fault, Listed, Message, Outage, SinglePosts
from localevents.sinks.notices import Notice
from localevents.sinks.sink import Context
from localevents.text.display import one_line

TITLE_LENGTH = 150
QUOTE_LENGTH = 300  # the whole of a Bluesky post
QUOTED_POSTS = 3
DIARY_ENTRIES = 10
STALE_S = 3 * 3600  # an alert that was held up for longer is not worth a sound


class Link(NamedTuple):
    """Neither part holds anything that a chat reads as markup."""

    label: str
    url: str


class Passage(NamedTuple):
    """A post with who wrote it and when, or an event with how it stands."""

    text: str
    note: str
    links: tuple[Link, ...] = ()


class Card(NamedTuple):
    """Its texts are single lines of plain text, for each format to escape."""

    title: str
    passages: tuple[Passage, ...]
    lines: tuple[str, ...]
    time: datetime
    tag: str
    urgency: Severity = "medium"
    links: tuple[Link, ...] = ()
    opens: str | None = None  # what a tap on it should open
    picture: str | None = None
    footer: str = phrases.CAVEAT

    def shortened(self, most: int) -> "Card":
        """With at most so many passages."""
        if len(self.passages) <= most:
            return self
        return self._replace(
            passages=self.passages[:most], lines=(f"And {len(self.passages) - most} more.", *self.lines)
        )


def card(message: Message, context: Context) -> Card:
    match message:
        case Notice():
            return _notice(message, context)
        case SinglePosts():
            return _single_posts(message, context)
        case Outage():
            return _outage(message, context)
        case Digest():
            return _digest(message, context)


def _notice(notice: Notice, context: Context) -> Card:
    event = notice.event
    posts = _quoted(notice)
    page = () if notice.reason == "test" else _page(event, context)
    links = (*page, Link("Map", phrases.map_link(event)))
    first_post = next(filter(None, (phrases.link(post.url) for post in posts)), links[-1].url)
    is_quiet = notice.closing or notice.reason == "corrected" or notice.held_s > STALE_S
    return Card(
        phrases.headline(notice, TITLE_LENGTH),
        tuple(_post(post, context) for post in posts),
        tuple(phrases.summary(notice, context.zone)),
        event.updated_at,
        event.category,
        "low" if is_quiet else event.severity,
        links,
        page[0].url if page and context.is_public else first_post,
        _picture(posts),
    )


def _quoted(notice: Notice) -> list[Example]:
    """Trusted posts lead. A later message about an event prefers the newest posts, which tell what has changed."""
    posts = list(() if notice.closing else notice.event.examples)
    if notice.earlier:
        posts.sort(key=lambda post: post.time, reverse=True)
    return sorted(posts, key=lambda post: not post.trusted)[:QUOTED_POSTS]


def _single_posts(message: SinglePosts, context: Context) -> Card:
    posts = sorted((each.post for each in message.posts), key=lambda post: not post.trusted)
    watches = {match.name: None for each in message.posts for match in each.watches}
    count = "A post" if len(posts) == 1 else f"{len(posts)} posts"
    return Card(
        one_line(f"{'Late: ' * message.late}{count} for {', '.join(watches)}", TITLE_LENGTH),
        tuple(_post(post, context) for post in posts),
        (),
        max(post.time for post in posts),
        "speech_balloon",
        opens=phrases.link(posts[0].url),
        picture=_picture(posts[:1]),
        footer="Single posts that use a watch's words. They are not verified.",
    )


def _outage(outage: Outage, context: Context) -> Card:
    def passage(part: Fault) -> Passage:
        if outage.reason == "back":
            lasted = phrases.duration((outage.time - part.since).total_seconds())
            return Passage(f"The {part.kind} {part.name} works again.", f"It was down for {lasted}.")
        cost = "Its posts are not being read." if part.kind == "source" else "Its messages are being kept."
        why = one_line(f"The {part.kind} {part.name} is {part.state}: {part.detail}", 2 * QUOTE_LENGTH)
        return Passage(why, f"Since {phrases.moment(part.since, context.zone)}. {cost}")

    names = ", ".join(part.name for part in outage.parts)
    title = one_line(f"{outage.reason.capitalize()}: {names}", TITLE_LENGTH)
    is_down = outage.reason == "down"
    passages, tag = tuple(map(passage, outage.parts)), "warning" if is_down else "white_check_mark"
    return Card(title, passages, (), outage.time, tag, "medium" if is_down else "low", footer="From localevents.")


def _digest(digest: Digest, context: Context) -> Card:
    period, count = digest.period, len(digest.events)
    span = " to ".join(phrases.moment(time, context.zone) for time in (period.since, period.until))
    coming = list(map(_coming, digest.coming[:DIARY_ENTRIES]))
    if len(digest.coming) > DIARY_ENTRIES:
        coming.append(f"The diary has {len(digest.coming) - DIARY_ENTRIES} more for this week.")
    return Card(
        f"{period.name[:1].upper()}{period.name[1:]}: {count or 'no'} event{'s' * (count != 1)}, {span}",
        tuple(_listed(each, context) for each in digest.events),
        (*coming, f"{digest.posts:,} post{'s' * (digest.posts != 1)} stored in this time."),
        period.until,
        "newspaper",
        links=(Link("Live page", context.site),) if context.site else (),
        opens=context.site if context.is_public else None,
    )


def _listed(listed: Listed, context: Context) -> Passage:
    event, handling = listed.event, desk_phrases.handling(listed.handover)
    facts = [
        f"{event.severity.capitalize()} severity, from {phrases.moment(event.started_at, context.zone)}.",
        "Still going on." if event.status == "active" else None,
        phrases.standing(event),
        f"{phrases.size(event)}.",
        one_line(f"{handling}.", QUOTE_LENGTH // 2) if handling else None,
    ]
    return Passage(
        one_line(phrases.placed_title(event), TITLE_LENGTH), " ".join(filter(None, facts)), _page(event, context)
    )


def _coming(entry: Coming) -> str:
    when = " ".join(filter(None, (f"{entry.date:%a} {entry.date.day} {entry.date:%b}", entry.time)))
    return one_line(f"Coming {when}: {', '.join(filter(None, (entry.title, entry.place)))}", QUOTE_LENGTH // 2)


def _post(post: Example, context: Context) -> Passage:
    addresses = {"Post": post.url, "Link": post.link, "Picture": post.picture}
    links = tuple(Link(label, url) for label, address in addresses.items() if (url := phrases.link(address)))
    note = f"{phrases.who(post)}, {phrases.moment(post.time, context.zone)}"
    return Passage(f"“{one_line(post.text, QUOTE_LENGTH)}”", note, links)


def _page(event: Event, context: Context) -> tuple[Link, ...]:
    return (Link("Event page", f"{context.site}/e/{quote(event.id, safe='')}"),) if context.site else ()


def _picture(posts: Iterable[Example]) -> str | None:
    """Chats show only pictures that come over TLS."""
    urls = filter(None, (phrases.link(post.picture) for post in posts))
    return next((url for url in urls if url.startswith("https://")), None)
