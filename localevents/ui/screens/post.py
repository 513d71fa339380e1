"""One post, whole."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from localevents.sinks.phrases import link
from localevents.ui.data.views import StoredPost
from localevents.ui.phrases import literal
from localevents.ui.widgets.detail import post_page
from localevents.ui.widgets.page import Page


class PostScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter", "dismiss", "Back"),
        Binding("y", "copy", "Copy"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, post: StoredPost) -> None:
        super().__init__()
        self.post = post

    def compose(self) -> ComposeResult:
        page = Page("post")
        page.border_title, page.border_subtitle = "Post", "y copies · Esc goes back"
        yield page

    def on_mount(self) -> None:
        self.query_one(Page).show(partial(post_page, self.post))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(filter(None, [literal(self.post.text), link(self.post.url)])))
        self.notify("Copied the post.")
