"""Makes docs/demo.svg from the real demo.

    python scripts/screenshot.py [OUTPUT]

Braille, blocks and lines are drawn as shapes, so the picture needs no particular font and links to nothing.
"""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path

from rich.cells import cell_len
from textual.app import App

from localevents.ui.charts import BLOCKS
from localevents.ui.map.canvas import DOT_BITS

SIZE = (160, 44)
MINUTES = 18  # into the show: the fire, the crash and the gas leak
WIDE, TALL, MARGIN = 9, 18, 8
FONT = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"

# Rectangles within a cell: left, top, width and height.
LEFT, RIGHT, UP, DOWN = (0, 8.5, 5, 1), (4, 8.5, 5, 1), (4, 0, 1, 9), (4, 9, 1, 9)
SHAPES = {
    "─": [(0, 8.5, WIDE, 1)], "│": [(4, 0, 1, TALL)], "━": [(0, 7, WIDE, 4)], "┃": [(3, 0, 3, TALL)],
    "╭": [RIGHT, DOWN], "╮": [LEFT, DOWN], "╰": [RIGHT, UP], "╯": [LEFT, UP],
    "├": [RIGHT, UP, DOWN], "┤": [LEFT, UP, DOWN], "▌": [(0, 0, 4, TALL)], "▔": [(0, 0, WIDE, 2)],
    **{BLOCKS[eighths]: [(0, TALL - TALL * eighths / 8, WIDE, TALL * eighths / 8)] for eighths in range(1, 9)},
}  # fmt: skip


def rectangles(character: str) -> list[tuple[float, ...]]:
    if "\u2800" < character <= "\u28ff":
        lit = zip(*(DOT_BITS & (ord(character) - 0x2800)).nonzero(), strict=True)
        return [(1 + 4.5 * across, 1 + 4.5 * down, 2.5, 2.5) for down, across in lit]
    return SHAPES.get(character, [])


def cells(app: App) -> Iterator[tuple[int, int, str, str, str, bool]]:
    """The column, row, character, colour, background and boldness of all that is on screen."""
    update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    for row, strips in enumerate(update.strips):
        column = 0
        for text, style, _ in (segment for strip in strips for segment in strip):
            ink, paper = (colour.get_truecolor().hex if colour else "#000" for colour in (style.color, style.bgcolor))
            for character in text:
                yield column, row, character, *((paper, ink) if style.reverse else (ink, paper)), bool(style.bold)
                column += cell_len(character)


def to_svg(app: App) -> str:
    shown, background = list(cells(app)), app.current_theme.background
    papers, shapes, texts = defaultdict(str), defaultdict(str), []
    for (row, paper), run in groupby(shown, lambda cell: (cell[1], cell[4])):
        columns = [(column, column + cell_len(character)) for column, _, character, *_ in run]
        if paper != background:
            papers[paper] += box(columns[0][0] * WIDE, row * TALL, (columns[-1][1] - columns[0][0]) * WIDE, TALL)
    for column, row, character, ink, _, bold in shown:
        for left, top, width, height in rectangles(character):
            shapes[ink] += box(column * WIDE + left, row * TALL + top, width, height)
        if character.strip() and cell_len(character) and not rectangles(character):
            texts.append(((row, ink, bold), f'<tspan x="{column * WIDE}">{escape(character)}</tspan>'))
    width, height = app.size.width * WIDE + 2 * MARGIN, app.size.height * TALL + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="15">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{background}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})">',
        *(f'<path fill="{colour}" d="{path}"/>' for colour, path in [*papers.items(), *shapes.items()]),
    ]
    for (row, ink, bold), run in groupby(texts, lambda text: text[0]):
        weight = ' font-weight="bold"' * bold
        lines.append(f'<text y="{row * TALL + 14}" fill="{ink}"{weight}>{"".join(span for _, span in run)}</text>')
    return "\n".join([*lines, "</g></svg>\n"])


def box(left: float, top: float, width: float, height: float) -> str:
    return f"M{left:g} {top:g}h{width:g}v{height:g}h-{width:g}z"


async def main(output: Path) -> None:
    from localevents.ui.demo import running_demo

    async with running_demo(print) as demo:
        await demo.play_until(MINUTES * 60)
        app = demo.ui("dark")
        async with app.run_test(size=SIZE) as pilot:
            await pilot.pause(5)
            events = app.desk.panes.events
            events.select_event(next(item.event.id for item in events.items if item.event.category == "fire"))
            await pilot.pause(3)
            output.write_text(to_svg(app), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "demo.svg"))
