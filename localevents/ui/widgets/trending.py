"""What people are talking about, with or without a place."""

from collections.abc import Sequence

from localevents.topics.topic import Topic
from localevents.ui.phrases import compact
from localevents.ui.theme import Inks
from localevents.ui.widgets.rows import Cell, Column, Rows


class TopicList(Rows[Topic]):
    COLUMNS = (
        Column("Topic", 12, share=2),
        Column("People", 6, right=True),
        Column("Example", 10, share=2, needs=70),
    )

    def __init__(self) -> None:
        super().__init__("trending")
        self.border_title = "5 Trending"
        self.why_empty = "Looking for topics…"

    def identity(self, item: Topic) -> tuple[str, ...]:
        return item.keywords[:1]

    def cells(self, item: Topic, inks: Inks) -> Sequence[Cell]:
        return (
            Cell(item.headline()),
            Cell(compact(item.authors), inks.accent),
            Cell(item.example, inks.faint),
        )

    def show_topics(self, topics: list[Topic]) -> None:
        self.show(topics, "No subject has stood out in the last hour.")
