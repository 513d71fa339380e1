"""Which of a file's columns hold which of a post's fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

# For each field, the usual names, best first, in lower case and without punctuation or spaces.
# `date` is the day beside a `time` that holds only the time of day, and `title` the heading above a text.
# `geometry`, `latlon`, `lonlat` and `position` (a pair whose name gives no order) stand in for lat and lon.
_USUAL_NAMES = {
    "id": "idstr id tweetid postid statusid messageid guid",
    "time": "time createdat timestamp datetime createdutc created creationtime postedat posted publishedat published "
    "pubdate tweetcreatedat tweettime timeutc timestampms timestamputc dateunixtime unixtimestamp createdtime "
    "createtime creationtimestamp datepublished takenat sentat postcreated ts",
    "date": "date postdate tweetdate dateutc",
    "text": "text fulltext message content rawcontent tweet tweettext posttext body post caption selftext contenttext "
    "contenthtml contentrendered captiontext messagetext description title",
    "title": "title subject headline titlerendered",
    "author": "author authorid userid username screenname user userscreenname authorusername authorhandle authorname "
    "handle account fromuser fromid senderid ownerid postownerid accountid userusername userhandle ownerusername "
    "postownerusername accountname fromname sendername sender nickname creator postedby "
    "poster owner nick by from channel autor auteur autore",
    "lat": "lat latitude geolat geolatitude locationlat locationlatitude coordinateslat coordinateslatitude "
    "placelocationlatitude positionlat positionlatitude",
    "lon": "lon lng long longitude geolon geolng geolong geolongitude locationlon locationlng locationlongitude "
    "coordinateslon coordinateslng coordinateslongitude placelocationlongitude positionlon positionlng "
    "positionlongitude",
    "geometry": "geometry geom thegeom wkt",
    "latlon": "latlon latlng latlong latitudelongitude locationlatlong locationlatlng geocoords",
    "lonlat": "lonlat lnglat longlat longitudelatitude coordscoords",
    "position": "position coordinates coords coordinate gps geolocation geopoint point location geo",
    "precision_m": "precisionm",
    "url": "url link permalink permalinkurl posturl tweeturl statusurl",
    "source": "source",
    "reply_to": "replyto inreplyto inreplytoid inreplytostatusid replytostatusid replytomessageid",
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
NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N")
MAPPABLE = tuple(_USUAL_NAMES)
_ONLY_OURS = frozenset(["reply_to", "repost_of", "quote_of", "picture", "expires_at", "happening"])
_WHOLE_TEXTS = ("text", "fulltext", "message", "tweet", "tweettext")  # a title beside these is something else
_MOST_ENVELOPES = 20
_ANNOTATED_POSITION = ("latitude", "longitude", "geometry")


def match_columns(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column for each field that has one. `chosen` comes first; there, an empty name leaves the field out."""
    names = list(names)
    matched = _match(names, chosen)
    return matched if holds_posts(matched) else _within_envelope(names, chosen) or matched


def _match(names: list[str], chosen: Mapping[str, str]) -> dict[str, str]:
    by_key = {plain_name(name): name for name in reversed(names)}
    by_key |= {plain_name(field): field for field in MAPPABLE if field in names}
    matched = {}
    for field, name in chosen.items():
        if name and (found := name if name in names else by_key.get(plain_name(name))):
            matched[field] = found
    if "link" in names and not _ONLY_OURS.isdisjoint(names) and "link" not in (*chosen, *matched.values()):
        matched["link"] = "link"  # in other people's files, it is the post's own address
    ignored = _ANNOTATED_POSITION if is_export(names) else ()
    for field, usual in _USUAL_NAMES.items():
        if field not in matched and chosen.get(field) != "":
            candidates = [by_key[key] for key in usual.split() if key in by_key and key not in ignored]
            if free := [name for name in candidates if name not in matched.values()]:
                matched[field] = free[0]
    if "title" not in chosen and plain_name(matched.get("text", "text")) in _WHOLE_TEXTS:
        matched.pop("title", None)
    return matched


def _within_envelope(names: list[str], chosen: Mapping[str, str]) -> dict[str, str] | None:
    """For records that keep the post under one key, as in `_source.text`."""
    for envelope in list(dict.fromkeys(name.partition(".")[0] for name in names if "." in name))[:_MOST_ENVELOPES]:
        inner = {name.partition(".")[2]: name for name in names if name.startswith(f"{envelope}.")}
        if "text" in (found := _match([*inner], {})):
            matched = _match(names, {field: inner[name] for field, name in found.items()} | dict(chosen))
            if holds_posts(matched):
                return matched
    return None


def holds_posts(matched: Mapping[str, str]) -> bool:
    return "text" in matched and ("time" in matched or "date" in matched)


def is_export(names: Iterable[str]) -> bool:
    """Whether `posts` wrote this. Its `latitude` and `longitude` are then our guesses, and not the post's own."""
    return {"origin", "sentiment", "happening"} <= set(names)


def same_name(one: str, other: str) -> bool:
    return plain_name(one) == plain_name(other)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Drops case, punctuation and a unit in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold()) or name
