"""X posts as snscrape saves them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from localevents.sources.formats.checks import Item
from localevents.sources.formats.shapes import Position
from localevents.sources.formats.x import VENUE_M, WIDEST_PLACE_M, x_post

_PLACE_SIZES_M = {"poi": VENUE_M, "neighborhood": 3_000.0, "city": 20_000.0}


class _Point(Struct, frozen=True, order=True, gc=False):
    latitude: float
    longitude: float


class _Place(Struct, frozen=True, gc=False):
    name: str | None = field(default=None, name="fullName")
    type: str | None = None


class _Identified(Struct, gc=False):
    id: int | str = ""
    location: str | None = None


class Scraped(Struct, rename="camel", gc=False):
    id: int | str
    date: str
    raw_content: str | None = None
    content: str | None = None
    user: _Identified = field(default_factory=_Identified)
    coordinates: _Point | None = None
    place: _Place | None = None
    in_reply_to_tweet_id: int | str | None = None
    retweeted_tweet: _Identified | None = None

    @staticmethod
    def recognises(record: object) -> bool:
        match record:
            case {"_type": str(kind)}:
                return kind.startswith("snscrape.modules.twitter")
            case {"renderedContent": _, "date": _}:  # from before it wrote `_type`
                return True
        return False


class Corners:
    """Where a post has a place and no point, snscrape gives the south-west corner of the place's box, unmarked.
    That corner is told from real points by lying south-west of them."""

    def __init__(self) -> None:
        self._corners: dict[_Place, _Point] = {}
        self._alone: set[_Place] = set()

    def learn(self, posts: Iterable[Scraped]) -> None:
        seen = defaultdict(list)
        for post in posts:
            if post.place and post.coordinates and post.place.type != "poi":
                seen[post.place].append(post.coordinates)
        for place, points in seen.items():
            likeliest = self._corners.get(place) or _commonest(points)
            others = set(points) - {likeliest}
            inside = sum(p.latitude >= likeliest.latitude and p.longitude >= likeliest.longitude for p in others)
            if place in self._corners or (len(points) > 1 and inside >= 0.9 * len(others)):
                self._corners[place] = likeliest
        self._alone = {place for place, points in seen.items() if len(points) == 1 and place not in self._corners}

    def items(self, post: Scraped) -> list[Item]:
        text = post.content if post.raw_content is None else post.raw_content
        if text is None:
            raise ValueError("text is missing")
        point, place, home = post.coordinates, post.place, post.user.location
        position = Position(point.latitude, point.longitude) if point else Position()
        if place and (place.type == "poi" or place in self._alone):  # perhaps a corner: only as exact as the place
            position = position._replace(precision_m=_PLACE_SIZES_M.get(place.type or "", WIDEST_PLACE_M))
        elif place and point == self._corners.get(place):
            position, home = Position(), place.name  # the geotagger knows its centre
        original = str(post.retweeted_tweet.id) if post.retweeted_tweet else None
        parent = str(post.in_reply_to_tweet_id or "")
        return [x_post(str(post.id), post.date, text, str(post.user.id), position, parent, original, home)]


def _commonest(points: list[_Point]) -> _Point:
    counts = Counter(points)
    return min(counts, key=lambda point: (-counts[point], point))
