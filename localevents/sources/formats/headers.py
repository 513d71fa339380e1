"""Which of a file's columns hold which of a post's fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

# For each field, the usual names, best first, in lower case and without punctuation or spaces.
# `date` is the day beside a `time` that holds only the time of day; `geometry` stands in for lat and lon.
_USUAL_NAMES = {
    "id": "idstr id tweetid postid statusid messageid guid",
    "time": "time createdat timestamp datetime createdutc created creationtime postedat posted publishedat published "
    "pubdate tweetcreatedat tweettime timeutc timestampms timestamputc",
    "date": "date postdate tweetdate dateutc",
    "text": "text fulltext message content rawcontent tweet tweettext posttext body post caption description title",
    "author": "author authorid userid username screenname user userscreenname authorusername authorhandle authorname "
    "handle account fromuser",
    "lat": "lat latitude geolat geolatitude locationlat locationlatitude coordinateslat coordinateslatitude",
    "lon": "lon lng long longitude geolon geolng geolong geolongitude locationlon locationlng locationlongitude "
    "coordinateslon coordinateslng coordinateslongitude",
    "geometry": "geometry geom thegeom wkt",
    "precision_m": "precisionm",
    "url": "url link permalink tweeturl statusurl",
    "source": "source",
    "reply_to": "replyto inreplyto inreplytoid inreplytostatusid replytostatusid",
    "repost_of": "repostof retweetid retweetstatusid retweetedstatusid",
    "profile_location": "profilelocation userlocation authorlocation",
    "quote_of": "quoteof quotedstatusid",
    "link": "link",
    "picture": "picture",
    "author_name": "authorname",
    "bot": "bot",
    "sensitive": "sensitive",
    "expires_at": "expiresat",
}
MAPPABLE = tuple(_USUAL_NAMES)
_ONLY_OURS = frozenset(["reply_to", "repost_of", "quote_of", "picture", "expires_at", "happening"])
_ANNOTATED_POSITION = ("latitude", "longitude", "geometry")


def match_columns(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column for each field that has one. `chosen` comes first; there, an empty name leaves the field out."""
    names = list(names)
    by_key = {_key(name): name for name in reversed(names)}
    by_key |= {_key(field): field for field in MAPPABLE if field in names}
    matched = {}
    for field, name in chosen.items():
        if name and (found := name if name in names else by_key.get(_key(name))):
            matched[field] = found
    if "link" in names and not _ONLY_OURS.isdisjoint(names) and "link" not in (*chosen, *matched.values()):
        matched["link"] = "link"  # in other people's files, it is the post's own address
    ignored = _ANNOTATED_POSITION if is_export(names) else ()
    for field, usual in _USUAL_NAMES.items():
        if field not in matched and chosen.get(field) != "":
            candidates = [by_key[key] for key in usual.split() if key in by_key and key not in ignored]
            if free := [name for name in candidates if name not in matched.values()]:
                matched[field] = free[0]
    return matched


def holds_posts(matched: Mapping[str, str]) -> bool:
    return "text" in matched and ("time" in matched or "date" in matched)


def is_export(names: Iterable[str]) -> bool:
    """Whether `posts` wrote this. Its `latitude` and `longitude` are then our guesses, and not the post's own."""
    return {"origin", "sentiment", "happening"} <= set(names)


def same_name(one: str, other: str) -> bool:
    return _key(one) == _key(other)


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """Drops case, punctuation and a unit in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold()) or name
