"""Every key of the main screen, once: the bindings, the help and the command palette are all made from this table."""

from typing import NamedTuple

from textual.binding import Binding


class Key(NamedTuple):
    """`keys` are Textual's names and `label` is what is printed. Without an action, a pane handles the key itself."""

    keys: str
    label: str
    does: str
    action: str = ""

    @property
    def binding(self) -> Binding:
        return Binding(self.keys, self.action, self.does)


def _on(widget: str, action: str) -> str:
    return f"on({widget!r}, {action!r})"


KEYS = {
    "General": (
        Key("question_mark,f1", "?", "Show the keys", "help"),
        Key("q", "q", "Quit; a daemon keeps running", "app.quit"),
        Key("colon", ":", "Open the command palette", "app.command_palette"),
        Key("escape", "Esc", "Go back, or clear the filter", "back"),
        Key("", "Tab", "Move to the next pane"),
        Key("1", "1", "Go to the events", "pane('events')"),
        Key("2", "2", "Go to the map", "pane('map')"),
        Key("3", "3", "Go to the event's detail", "pane('detail')"),
        Key("4", "4", "Go to the posts", "pane('posts')"),
        Key("5", "5", "Go to the trending topics", "pane('trending')"),
        Key("6", "6", "Go to the diary", "pane('diary')"),
        Key("i", "i", "Show what became of the posts", "coverage"),
        Key("z", "z", "Fill the screen with a pane", "fill"),
        Key("T", "T", "Switch between dark and light", "app.switch_theme"),
        Key("b", "b", "Ring on severe alerts or not", "bell"),
    ),
    "Events": (
        Key("", "↑↓ jk", "Select"),
        Key("", "Enter", "Open the event, post or topic"),
        Key("slash", "/", "Filter the events", "filter"),
        Key("o", "o", "Sort the events another way", "order"),
        Key("w", "w", "Show or hide weak candidates", "weak"),
        Key("y", "y", "Copy the event's summary", "copy"),
        Key("e", "e", "Export the events on screen", "export"),
    ),
    "The desk": (
        Key("c", "c", "Confirm the event, or undo", "judge('confirmed')"),
        Key("d", "d", "Dismiss the event, or undo", "judge('dismissed')"),
        Key("r", "r", "Acknowledge the event, or undo", "acknowledge"),
        Key("at", "@", "Assign the event to someone", "assign"),
        Key("n", "n", "Add a note to the event", "note"),
        Key("E", "E", "Correct or merge the event", "correct"),
        Key("m", "m", "Mute an author, word or venue", "mute"),
        Key("v", "v", "Trust an author", "trust"),
        Key("R", "R", "Review the muted and trusted", "rules"),
    ),
    "Posts": (
        Key("s", "s", "Search, with a timeline", "search"),
        Key("a", "a", "List all posts, or the event's", "members"),
    ),
    "Map": (
        Key("", "←↓↑→", "Pan; also h j k l, or drag"),
        Key("plus,equals_sign", "+", "Zoom in; so does the wheel", _on("MapPane", "zoom(1)")),
        Key("minus", "-", "Zoom out", _on("MapPane", "zoom(-1)")),
        Key("0", "0", "Fit the map to the posts", _on("MapPane", "fit")),
        Key("f", "f", "Fit the map to the event", _on("MapPane", "fit_event")),
        Key("t", "t", "Set how far back it looks", _on("MapPane", "span")),
        Key("P", "P", "Layer: post density", _on("MapPane", "layer('posts')")),
        Key("M", "M", "Layer: mood", _on("MapPane", "layer('mood')")),
        Key("G", "G", "Layer: geohash cells", _on("MapPane", "layer('geohash')")),
        Key("V", "V", "Layer: Voronoi cells", _on("MapPane", "layer('voronoi')")),
        Key("S", "S", "Layer: streets", _on("MapPane", "layer('streets')")),
        Key("N", "N", "Layer: town names", _on("MapPane", "layer('towns')")),
        Key("A", "A", "Layer: your areas", _on("MapPane", "layer('areas')")),
    ),
    "History": (
        Key("space", "Space", "Pause or play", _on("HistoryBar", "toggle_play")),
        Key("comma", ",", "Step back a minute", _on("HistoryBar", "step(-1)")),
        Key("full_stop", ".", "Step forward a minute", _on("HistoryBar", "step(1)")),
        Key("left_square_bracket", "[", "Step back half an hour", _on("HistoryBar", "step(-30)")),
        Key("right_square_bracket", "]", "Step forward half an hour", _on("HistoryBar", "step(30)")),
        Key("left_curly_bracket", "{", "Go to the previous alert", _on("HistoryBar", "alert(-1)")),
        Key("right_curly_bracket", "}", "Go to the next alert", _on("HistoryBar", "alert(1)")),
        Key("g", "g", "Go to a time", _on("HistoryBar", "ask_time")),
        Key("less_than_sign", "<", "Play slower", _on("HistoryBar", "slower")),
        Key("greater_than_sign", ">", "Play faster", _on("HistoryBar", "faster")),
        Key("x", "x", "Type a speed", _on("HistoryBar", "ask_speed")),
        Key("L", "L", "Return to the present", _on("HistoryBar", "follow")),
    ),
}
COMMANDS = [key for section in KEYS.values() for key in section if key.action]

# Most needed first, since a narrow screen shows only the first few.
KEY_BAR = (
    ("question_mark", "?", "Keys"), ("q", "q", "Quit"), ("enter", "Enter", "Open"), ("slash", "/", "Filter"),
    ("s", "s", "Search"), ("4", "4", "Posts"), ("6", "6", "Diary"), ("space", "Space", "Pause"), ("z", "z", "Fill"),
    ("c", "c", "Confirm"), ("d", "d", "Dismiss"), ("r", "r", "Acknowledge"), ("at", "@", "Assign"), ("n", "n", "Note"),
    ("E", "E", "Correct"), ("m", "m", "Mute"), ("y", "y", "Copy"), ("e", "e", "Export"),
    ("o", "o", "Sort"), ("w", "w", "Weak"), ("f", "f", "Find on map"), ("M", "M", "Mood"), ("g", "g", "Go to time"),
    ("colon", ":", "Commands"),
)  # fmt: skip
