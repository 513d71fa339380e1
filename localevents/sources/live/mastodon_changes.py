"""Finds the edits and deletions that were made while a Mastodon stream was not being read. It has no replay."""

from collections.abc import Awaitable, Callable, Sequence

import msgspec
from yarl import URL

from localevents.records import Deletion, Edit, Post
from localevents.sources.formats import mastodon
from localevents.sources.live import web

IDS_AT_ONCE = 20  # the server's limit
MOST_CHECKED = 1000  # a sixth of the requests that a server allows in five minutes


class Status(mastodon.Identified):
    edited_at: str | None = None


async def changes(
    get: Callable[[URL], Awaitable[object]], server: URL, source: str, ids: Sequence[str]
) -> list[Edit | Deletion]:
    """For up to IDS_AT_ONCE stored statuses. Servers before Mastodon 4.3 refuse it."""
    statuses = server / "api/v1/statuses"
    page = msgspec.convert(await get(statuses.with_query([("id[]", id) for id in ids])), list[object])
    found = {msgspec.convert(fields, Status).id: fields for fields in page}
    items: list[Edit | Deletion] = []
    for id in ids:
        try:
            # An erasure cannot be undone, so it takes the server's word on that one status.
            fields = found.get(id) or await get(statuses / id)
        except web.Refused as refusal:
            if refusal.status not in (404, 410):
                raise
            items.append(Deletion(source, id))
            continue
        status = msgspec.convert(fields, Status)
        post = next((item for item in mastodon.read(fields, source) if item.id == id), None)
        if not isinstance(post, Post):  # its author no longer lets it be listed
            items.append(Deletion(source, id))
        elif status.edited_at:
            items.append(Edit(source, id, post.text))
    return items
