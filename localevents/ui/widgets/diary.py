"""What several people have said is coming."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from localevents.ui.phrases import compact
from localevents.ui.theme import Inks
from localevents.ui.widgets.rows import Cell, Column, Rows

if TYPE_CHECKING:
    from localevents.topics.diary import Entry


class DiaryList(Rows["Entry"]):
    COLUMNS = (
        Column("Date", 10),
        Column("Time", 5),
        Column("Category", 10, needs=90),
        Column("Event", 16, share=2),
        Column("Place", 10, share=1),
        Column("People", 6, right=True),
        Column("Example", 10, share=3, needs=140),
    )

    def __init__(self) -> None:
        super().__init__("diary")
        self.border_title = "6 Diary"
        self.why_empty = "Looking for announcements…"

    def identity(self, item: "Entry") -> Hashable:
        return item.date, item.title

    def cells(self, item: "Entry", inks: Inks) -> Sequence[Cell]:
        return (
            Cell(f"{item.date:%a} {item.date.day} {item.date:%b}", inks.accent),
            Cell(item.time or "", inks.accent),
            Cell(item.category),
            Cell(item.title),
            Cell(item.place),
            Cell(compact(item.authors)),
            Cell(item.example.text if item.example else "", inks.faint),
        )

    def show_entries(self, entries: list["Entry"]) -> None:
        self.show(entries, "Nothing is announced for the next two weeks. It takes several people who name a day.")
