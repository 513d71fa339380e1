"""A short memory of one source's posts, for protocols that repeat and reorder them."""

from collections import OrderedDict

from localevents.records import Deletion, Edit, Post

CAPACITY = 50_000


class Recent:
    """Knows a post that was seen before, even one that was not stored, and one whose deletion came first."""

    def __init__(self) -> None:
        self._keys: OrderedDict[int, None] = OrderedDict()

    def is_new(self, item: Post | Edit | Deletion) -> bool:
        if isinstance(item, Deletion) and item.id:
            self._remember(hash((item.id, item.author)))
        elif isinstance(item, Post):
            by_anyone = hash((item.id, None))
            if by_anyone in self._keys or hash((item.id, item.author)) in self._keys:
                return False
            self._remember(by_anyone)
        return True

    def _remember(self, key: int) -> None:
        self._keys[key] = None
        if len(self._keys) > CAPACITY:
            self._keys.popitem(last=False)
