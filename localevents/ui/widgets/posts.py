"""Posts, one shortened line each."""

from collections.abc import Sequence

from rich.style import Style

from localevents.ui.data.views import StoredPost
from localevents.ui.theme import Inks, mood_level
from localevents.ui.widgets.rows import Cell, Column, Rows
from localevents.ui.zone import local

STRONG_MOODS = {0: "-", 4: "+"}
SENSITIVE = "(behind a content warning: Enter shows it)"


class PostList(Rows[StoredPost]):
    COLUMNS = (
        Column("Date", 6, right=True, needs=70),
        Column("Time", 8),
        Column("Author", 12, needs=90),
        Column("", 1),
        Column("Post", 10, share=1),
    )

    def identity(self, item: StoredPost) -> int:
        return item.seq

    def cells(self, item: StoredPost, inks: Inks) -> Sequence[Cell]:
        time, mood = local(item.time), mood_level(item.sentiment)
        return (
            Cell(f"{time.day} {time:%b}", inks.faint),
            Cell(f"{time:%H:%M:%S}", inks.faint),
            Cell(item.example.author or "", inks.good if item.trusted else inks.accent),
            Cell(STRONG_MOODS.get(mood, ""), inks.of_mood(mood)),
            Cell(SENSITIVE, inks.faint)
            if item.sensitive
            else Cell(item.text, inks.faint if item.skipped else Style.null()),
        )
