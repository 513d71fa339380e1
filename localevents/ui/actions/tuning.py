"""Muting authors, words and venues, trusting authors, and undoing either."""

from collections.abc import Sequence
from functools import partial

from localevents.records import Event
from localevents.store import queries
from localevents.store.rules import Kind, Rule, StoredRule
from localevents.ui.actions.clerk import Clerk
from localevents.ui.data.views import Author
from localevents.ui.phrases import counted, moment, quoted
from localevents.ui.screens.choice import Option

_LABELS: dict[Kind, str] = {
    "muted_author": "Muted author",
    "muted_word": "Muted word",
    "muted_venue": "Muted venue",
    "trusted_author": "Trusted author",
}
_AUTHOR_HINT = "As posts name them; on Bluesky, a handle or a DID."


def mute(clerk: Clerk, authors: Sequence[Author], event: Event | None) -> None:
    """What is typed starts from the event, since its own words and place are the likeliest."""
    word, venue = ("".join(event.keywords[:1]), event.place.partition(",")[0]) if event else ("", "")
    options = [
        _typed(clerk, "A word or phrase…", "muted_word", "Posts that have it will count for nothing.", word),
        _typed(clerk, "A venue…", "muted_venue", "Posts that name it will count for nothing, even of a fire.", venue),
        _typed(clerk, "An author…", "muted_author", _AUTHOR_HINT),
        *_of_authors(clerk, "muted_author", authors),
    ]
    clerk.choose("Mute", "From now on such posts are stored, but count for nothing. R undoes it.", options)


def trust(clerk: Clerk, authors: Sequence[Author]) -> None:
    kind: Kind = "trusted_author"
    options = [_typed(clerk, "An author…", kind, _AUTHOR_HINT), *_of_authors(clerk, kind, authors)]
    clerk.choose("Trust", "One post of theirs about something serious will be an alert. R undoes it.", options)


def review(clerk: Clerk) -> None:
    def offer(rules: list[StoredRule]) -> None:
        options = [(_described(rule), partial(_set, clerk, rule.kind, rule.value, remove=True)) for rule in rules]
        if options:
            clerk.choose("Muted and trusted", "The one that you choose is removed.", options)
        else:
            clerk.say("Nothing is muted and nobody is trusted. m mutes, and v trusts.")

    clerk.read(queries.rules, offer)


def _of_authors(clerk: Clerk, kind: Kind, authors: Sequence[Author]) -> list[Option]:
    return [
        (f"{author.shown} ({counted(author.posts, 'post')}): {author.said}", partial(_set, clerk, kind, author.id))
        for author in authors
    ]


def _typed(clerk: Clerk, label: str, kind: Kind, hint: str, value: str = "") -> Option:
    return label, partial(clerk.ask, _LABELS[kind], hint, partial(_set, clerk, kind), value)


def _described(rule: StoredRule) -> str:
    origin = "configured" if rule.configured else ", ".join(filter(None, (rule.name, moment(rule.added_at))))
    return f"{_LABELS[rule.kind]}: {rule.value} ({origin})"


def _set(clerk: Clerk, kind: Kind, value: str, *, remove: bool = False) -> None:
    done = f"{_LABELS[kind]} {'removed' if remove else 'added'}: {quoted(value)}"
    clerk.write(lambda reader: reader.set_rule(Rule(kind, value, clerk.name, remove)), done)
