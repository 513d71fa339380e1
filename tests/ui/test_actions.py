"""What a desk changes from the UI, and what it is shown to decide by."""

from localevents.config import Config
from localevents.records import Development, Example
from localevents.store import queries
from localevents.store.connecting import connect
from tests.sinks.databases import announced, street_map
from tests.ui.desk import LARGE, LEEDS, at, opened, post, revision, store


async def choose(user, label):
    await user.until(lambda: hasattr(user.app.focused, "options"))
    listing = user.app.focused
    listing.highlighted = next(row for row, option in enumerate(listing.options) if label in option.prompt.plain)
    await user.press("enter")
    await user.until(lambda: user.app.focused is not listing)


async def test_handing_over_keeps_each_note_with_its_name(afternoon):
    async with opened(afternoon, LARGE, user="Ann") as user:
        await user.sees("2 listed")
        await user.press("r")
        await user.sees("» Report", "Acknowledged by Ann")
        await user.press("at")
        await user.type("Sam")
        await user.sees("@Sam Report", "assigned to Sam")
        for note in ("Rang the station", "Two pumps there"):
            await user.press("n")
            await user.type(note)
            await user.sees(f"Ann {note}")
        await user.press("r")
        await user.sees("Ann Rang the station", "Assigned to Sam")
    handover = queries.handovers(connect(afternoon))["blaze"]
    assert (handover.acknowledged_by, [note.name for note in handover.notes]) == (None, ["Ann", "Ann"])


async def test_correcting_and_merging(afternoon, tmp_path):
    def blaze():
        return queries.event(connect(afternoon), "blaze")

    async with opened(afternoon, config=Config(gazetteer=street_map(tmp_path, *LEEDS)), user="Ann") as user:
        await user.sees("2 listed")
        await user.press("E")
        await choose(user, "title")
        await user.type("Mill [b]roof down")
        await user.sees("▲ Mill [b]roof down")
        await user.press("E")
        await choose(user, "category")
        await choose(user, "collapse")
        await user.sees("▲ collapse")
        await user.press("E")
        await choose(user, "position")
        await user.type("153.8, -1.5")
        await user.sees("latitude (-90 to 90)")
        await user.type("53.81, -1.56, 0.3 km")
        await user.until(lambda: user.panes.events.selected.event.radius_m == 300)
        assert (blaze().latitude, blaze().longitude) == (53.81, -1.56) and "Leeds" in blaze().place
        await user.press("E")
        await choose(user, "position")
        await user.type("rokin")
        await choose(user, "Rokin, a street")
        await user.until(lambda: user.panes.events.selected.event.place == "Rokin")
        await user.press("j", "E")
        await choose(user, "Merge")
        await choose(user, "roof down")
        await user.sees("now part of blaze")
    assert blaze().posts == 15 and {entry.name for entry in queries.journal(connect(afternoon))} == {"Ann"}


async def test_muting_trusting_and_undoing(afternoon):
    async with opened(afternoon) as user:
        await user.sees("2 listed")
        await user.press("m")
        await choose(user, "user501")
        await user.sees("Muted author added")
        for option, typed in (("word", "lottery win"), ("venue", "The Arena")):
            await user.press("m")
            await choose(user, option)
            await user.type(typed)
            await user.sees(f"added: “{typed}”")
        await user.press("4")
        await user.sees("ordinary day 290")
        await user.press("v")
        await choose(user, "user300")
        await user.sees("Trusted author added")
        await user.press("R")
        await choose(user, "lottery win")
        await user.sees("Muted word removed")
    assert [(rule.kind, rule.value) for rule in queries.rules(connect(afternoon))] == [
        ("muted_author", "user501"),
        ("muted_venue", "The Arena"),
        ("trusted_author", "user300"),
    ]


async def test_the_detail_says_how_far_to_trust_an_event_and_what_goes_on_in_it(afternoon):
    said = Example("x", at(111), "Boats needed", None, "Fire service", None, "https://social.example/p.jpg", True)
    call = Development("d", "help", "Family on a roof", "Mill Lane", *LEEDS, at(111), (said,))
    doubts = {"basis": "reports", "confirmed": True, "disputed": True, "late": True, "approximate": True}
    flood = revision("flood", 110, developments=(call,), districts={"Holbeck": 2, "Armley": 7}, **doubts)
    store(afternoon, [post(700, 112, "spam", skipped="muted")], [flood])
    async with opened(afternoon, LARGE) as user:
        await user.sees("stored but not used for detection: 1 muted", "! Report of flood", "~Holbeck", " disputed ")
        await user.sees("Calls for help", "Family on a roof (Mill Lane)", "Fire service (trusted) Boats needed")
        await user.sees("picture: https://social.example/p.jpg", "Armley (7); Holbeck (2)")
        detail = " ".join(line.plain.strip() for line in user.panes.detail.lines)
        assert all(part in detail for part in ("second hand", "another source", "deny", "long after", "not known"))


async def test_the_diary_and_an_event_that_was_in_it(tmp_path):
    async with opened(announced(tmp_path / "db")) as user:
        await user.sees("Announced by 4 people")
        await user.press("6")
        await user.sees("Sat 9 May", "Sun 17 May", "arathon")


async def test_the_map_draws_the_imported_streets(afternoon, tmp_path):
    async with opened(afternoon, (120, 35), config=Config(gazetteer=street_map(tmp_path, *LEEDS))) as user:
        pane = user.panes.map

        def on_rokin():
            column, row = pane.view.cell(LEEDS[0] - 0.007, LEEDS[1])
            return any("⠀" < sign <= "⣿" for sign in pane.render_line(row).text[column - 1 : column + 2])

        await user.sees("2 listed")
        await user.press("2", "z", "P", "f")
        await user.until(lambda: "Damrak" in user.screen and on_rokin())
        await user.press("S")
        await user.until(lambda: "Damrak" not in user.screen and not on_rokin())
