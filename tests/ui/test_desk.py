"""The main screen, on a stored database."""

import json
from xml.etree.ElementTree import parse

import pytest
from rich.cells import cell_len
from textual import events

from localevents.config import Config
from localevents.store.connecting import connect
from localevents.ui.screens.desk import WIDE
from localevents.ui.widgets.rows import Rows
from tests.ui.desk import LARGE, LEEDS, SMALL, at, opened, post, revision, store


async def test_a_large_screen_shows_every_pane_in_local_time(afternoon, zone):
    zone("Australia/Sydney")
    async with opened(afternoon, LARGE) as user:
        await user.sees(
            "STORED", "Tue 7 May 2024 00:00:00 AEST", "315 posts kept, 315 with a position", "1 active · 2 listed"
        )
        await user.sees("14 people in 9 minutes, usually 0.3", "alerted after 4m", "keywords smoke", "-- ")
        await user.sees("actors   @fireservice")
        await user.sees("22:56 user500 mill burning, witness 0", "https://social.example/first", "through the roof")
        assert "witness 3" in user.screen and "witness 1 " not in user.screen  # it does not read like a report
        await user.sees("12 posts placed by the device's coordinates, typically to 30 m")
        await user.sees("Leeds", " km ", "ordinary day 300", "5 Trending")
        assert "▲ high   fire" in user.screen


async def test_times_are_shown_and_read_in_the_configured_zone_whatever_the_machines(afternoon, zone):
    zone("America/Chicago")
    async with opened(afternoon, LARGE, config=Config(timezone="Australia/Sydney")) as user:
        await user.sees("Tue 7 May 2024 00:00:00 AEST", "22:56 user500 mill burning", "23:59:00")
        await user.press("g")
        await user.type("2024-05-06 22:30")
        await user.sees("Mon 6 May 2024 22:30:00 AEST")
        assert user.panes.playhead.at == at(30)
        await user.sees("1 listed")
        await user.press("y")
        assert "since 6 May 22:06 AEST" in user.app.clipboard


async def test_a_cap_export_names_the_configured_sender(afternoon, tmp_path):
    async with opened(afternoon, config=Config(cap_sender="desk@example.org")) as user:
        await user.sees("2 listed")
        await user.press("e")
        await user.type(str(tmp_path / "shift.xml"))
        await user.sees("Wrote 2 events")
    assert [sender.text for sender in parse(tmp_path / "shift.xml").findall(".//{*}sender")] == ["desk@example.org"] * 2


@pytest.mark.parametrize("size", [SMALL, WIDE, (150, 40)])
async def test_no_table_is_cut_off_at_its_right_edge(afternoon, size):
    async with opened(afternoon, size) as user:
        await user.sees("2 listed", " Status ", " active ", " ended ")
        for table in user.app.screen.query(Rows):
            if width := table.scrollable_content_region.width:
                assert sum(column.width + 1 for column in table.COLUMNS if column.needs <= width) < width


@pytest.mark.parametrize("key", ["2", "3"])
async def test_a_pane_fits_its_new_size_when_a_scroll_comes_just_before_the_layout(afternoon, key):
    async with opened(afternoon, (120, 35)) as user:
        await user.sees("2 listed", "alerted after 4m")
        await user.press(key)
        desk, panes = user.app.desk, user.panes
        reflow = desk._compositor.reflow

        def reflow_after_a_scroll(root, size):
            desk._compositor.reflow_visible(root, size)
            assert desk._compositor.full_map  # rebuilt at the new sizes, so that Textual sees no change
            return reflow(root, size)

        desk._compositor.reflow = reflow_after_a_scroll
        await user.press("z")
        await user.until(lambda: panes.map.view.columns == 118 or max(map(len, panes.detail.lines)) > 100)


async def test_sorting_filtering_and_weak_candidates(afternoon):
    async with opened(afternoon) as user:
        await user.until(lambda: user.listed == ["blaze", "collision"])
        await user.press("w")
        await user.until(lambda: user.listed == ["blaze", "rumour", "collision"])
        await user.press("w", "o", "o", "o", "o")
        await user.sees("by category")
        assert (user.listed, user.panes.selected_id) == (["collision", "blaze"], "blaze")
        for typed, expected in (("MALAGA", ["collision"]), ("report -crash", ["blaze"]), ("[/zzz", [])):
            await user.press("slash")
            await user.type(typed)
            await user.until(lambda expected=expected: user.listed == expected and user.panes.events.has_focus)
        await user.sees("No event matches “[/zzz”")
        await user.press("escape")
        await user.until(lambda: len(user.listed) == 2)


async def test_the_selection_stays_put_as_rows_arrive_and_a_severe_one_rings(afternoon):
    store(afternoon, revisions=[revision(f"old{n}", 70 + n) for n in range(20)])
    async with opened(afternoon, bell=True) as user:
        rings = []
        user.app.bell = lambda: rings.append(1)
        await user.sees("22 listed")
        await user.press(*["j"] * 9, "k")
        listing = user.panes.events
        before = user.panes.selected_id, listing.cursor - listing.scroll_offset.y
        store(afternoon, revisions=[revision("mild", 110), revision("milder", 111)])
        await user.sees("24 listed", "2 new alerts")
        assert (user.panes.selected_id, listing.cursor - listing.scroll_offset.y) == before
        assert not rings
        store(afternoon, revisions=[revision("mild", 110, revision=2, severity="high")])
        await user.until(lambda: rings == [1])


async def test_confirm_note_copy_and_export(afternoon, tmp_path):
    async with opened(afternoon) as user:
        await user.sees("unverified")
        await user.press("c")
        await user.sees("confirmed")
        await user.press("n")
        await user.type("reporter [b]sent")
        await user.sees("✓ ✎ Report", " reporter [b]sent")
        await user.press("y")
        assert all(part in user.app.clipboard for part in ("Report of blaze", "Confirmed", "reporter [b]sent"))
        await user.press("j", "d")
        await user.sees("✗ Report")
        verdicts = connect(afternoon).query("SELECT event_id, verdict, note FROM verdicts ORDER BY 1").to_pylist()
        assert [tuple(row.values()) for row in verdicts] == [
            ("blaze", "confirmed", "reporter [b]sent"),
            ("collision", "dismissed", None),
        ]

        await user.press("slash")
        await user.type("crash")
        await user.sees("1 of 2")
        await user.press("e")
        await user.type(str(tmp_path / "shift.doc"))
        await user.sees("End the name with")
        await user.type(str(tmp_path / "shift.geojson"))
        await user.sees("Wrote 1 event")
        written = (tmp_path / "shift.geojson").read_text()
        assert [feature["id"] for feature in json.loads(written)["features"]] == ["collision"]
        await user.press("escape", "e")
        await user.type(str(tmp_path / "shift.geojson"))
        await user.sees("Not saved")
        assert (tmp_path / "shift.geojson").read_text() == written


async def test_history_shows_each_event_as_it_then_stood(afternoon):
    async with opened(afternoon) as user:
        await user.sees("2 listed")
        await user.press("g")
        await user.type("teatime")
        await user.sees("That is not a time")
        await user.type("12:05")
        await user.sees("PAUSED", "12:05:00", "Nothing had been alerted by 6 May 12:05")
        await user.until(lambda: user.panes.history._alerts)
        await user.press("right_curly_bracket")
        await user.sees("12:10:00", "1 active · 1 listed", "Report of collision")
        await user.press("right_curly_bracket", "full_stop")
        await user.sees("13:01:00", "1 active · 2 listed")
        await user.press("home", "enter")
        await user.sees("medium severity", "3 posts of the event")
        assert "through the roof" not in user.screen
        await user.press("x")
        await user.type("5000")
        await user.until(lambda: user.app.screen is user.app.desk)
        await user.press("space")
        await user.sees("STORED", "high severity", "12 posts of the event")


async def test_the_map_moves_by_keys_and_mouse_and_switches_layers(afternoon):
    track = ((at(100), LEEDS[0] - 0.03, LEEDS[1] + 0.02), (at(110), LEEDS[0] - 0.03, LEEDS[1] + 0.06))
    march = revision("march", 110, category="protest", track=track, latitude=track[1][1], longitude=track[1][2])
    store(afternoon, revisions=[march], sql="INSERT INTO voronoi_seeds VALUES (53.8, -1.6), (53.8, -1.5)")
    async with opened(afternoon, (120, 35)) as user:
        pane = user.panes.map
        await user.sees("3 listed")
        await user.press("2", "z", "P")
        await user.until(lambda: pane.view.columns == 118 and pane.view.metres_per_dot < 100 and "Leeds" in user.screen)
        home = pane.view

        def dotted(latitude, longitude):
            column, row = pane.view.cell(latitude, longitude)
            return "⠀" < pane.render_line(row).text[column] <= "⣿"

        assert home.shows(53.835, -1.62) and home.shows(53.765, -1.48)
        assert dotted(LEEDS[0] - 0.03, LEEDS[1] + 0.025) and not dotted(53.835, -1.55)
        await user.press("V")
        await user.until(lambda: dotted(53.835, -1.5499) or dotted(53.835, -1.5501))
        await user.press("G", "M")
        await user.sees("mood · geohash 5 · Voronoi", "gcwfh")

        column, row = pane.view.cell(LEEDS[0] + 0.02, LEEDS[1] - 0.03)
        await user.pilot.click(pane, (column + 1, row + 1))
        await user.until(lambda: user.panes.selected_id == "collision")
        await user.press("right", "k", "plus")
        assert pane.view.longitude > home.longitude and pane.view.latitude > home.latitude
        assert pane.view.metres_per_dot < home.metres_per_dot
        await user.press("0")
        assert pane.view == home
        await user.pilot.mouse_down(pane, (50, 10))
        await user.pilot.hover(pane, (60, 10))
        await user.pilot.mouse_up(pane, (60, 10))
        assert pane.view == home.panned(-10, 0)
        pane.post_message(events.MouseScrollDown(pane, 5, 5, 0, 1, 0, False, False, False))
        await user.until(lambda: pane.view.metres_per_dot > home.metres_per_dot)


async def test_other_peoples_text_is_shown_literally_and_breaks_no_border(tmp_path):
    markup = "[/live] bridge shut [b until noon"
    hostile = "\x1b[2J\x07\u202eשלום 火事です 👩\u200d🚒❤\ufe0f " * 9
    long = "\n".join(f"line {n} of a long post" for n in range(100))
    texts = [markup, hostile, long]
    posts = [post(n, n, text, author=text, url=f"javascript:{text}") for n, text in enumerate(texts)]
    odd = {"title": markup, "place": hostile, "keywords": tuple(texts), "actors": (markup, hostile[:20])}
    store(tmp_path / "db", posts, [revision("odd", 3, (0, 1, 2), **odd)])
    async with opened(tmp_path / "db", LARGE) as user:
        await user.sees(f"◆ {markup}", f"12:00:00   {markup}", "שלום 火事です", "line 0 of a long post line 1")
        await user.sees("Earliest reports")
        lines = user.screen.splitlines()
        assert {cell_len(line) for line in lines} == {LARGE[0]}
        assert all(line[-1] in "│╮╯" for line in lines[2:-2])
        assert not set(user.screen) & set("\x1b\x07\u202e\u200d\ufe0f") and "javascript" not in user.screen
        await user.press("4", "enter")
        await user.sees("line 20 of a long post")
        await user.until(lambda: user.app.focused.allow_vertical_scroll)
        await user.press("end")
        await user.sees("line 99 of a long post")
        await user.press("y")
        assert user.app.clipboard == long


async def test_the_feed_follows_new_posts_until_someone_reads_down_it(afternoon):
    async with opened(afternoon) as user:
        await user.press("4")
        await user.sees("ordinary day 300")
        store(afternoon, [post(600, 121, "just now"), post(601, 9e6, "from the future", detect=False)])
        await user.sees("just now")
        assert user.panes.posts.selected.text == "just now"
        await user.press("j")
        await user.sees("held")
        store(afternoon, [post(602, 122, "even later")], sql="DELETE FROM posts WHERE seq = 600")
        await user.sees_no("just now")
        assert user.panes.posts.selected.text == "ordinary day 300" and "even later" not in user.screen
        await user.press("j", "home")
        await user.sees("even later")
        assert "from the future" not in user.screen


async def test_help_palette_themes_and_quit(afternoon):
    async with opened(afternoon) as user:
        await user.pilot.press("?")
        await user.sees("Filter the events", "Trust an author")
        await user.press("escape")
        await user.sees("1 Events")
        await user.press("T")
        assert not user.app.current_theme.dark
        await user.press("colon")
        await user.until(lambda: hasattr(user.app.focused, "value"))
        user.app.focused.value = "weak candidates"
        await user.sees("Key: w")
        await user.sees_no("Key: q")
        await user.press("enter")
        await user.sees("with weak", "watching")
        user.app.simulate_key("q")
        await user.until(lambda: user.app.return_code == 0)


async def test_without_colour_severity_and_focus_still_show(afternoon, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(afternoon, SMALL) as user:
        await user.sees("▌▲ fire", "◆ crash", "┏━ 1 Events")
        strips = user.app.screen._compositor.render_strips()
        colours = {
            segment.style.color for strip in strips for segment in strip if segment.style and segment.style.color
        }
        assert all(colour.is_default or len(set(colour.get_truecolor())) == 1 for colour in colours)


async def test_an_empty_screen_says_why(tmp_path):
    store(tmp_path / "db")
    async with opened(tmp_path / "db") as user:
        await user.sees("This database has no posts")
        await user.press("space", "g", "left_square_bracket", "f", "0", "V", "enter", "a", "c")
        await user.sees("There is no event on screen")
        store(tmp_path / "db", [post(1, 0, "hello", latitude=None, longitude=None, origin=None)])
        await user.sees("None of the stored posts has a position")
