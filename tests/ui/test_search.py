"""The search screen, and the trending topics that lead to it."""

from tests.ui.desk import opened


async def test_search_finds_posts_events_and_episodes(afternoon):
    async with opened(afternoon) as user:
        await user.sees("2 listed")
        await user.press("s")
        await user.type("!!")
        await user.sees("at least one word")
        await user.type("[/nothing]")
        await user.sees("No stored post matches “[/nothing]”")
        await user.press("slash")
        await user.type("mill OR bus")
        await user.sees("15 posts · best first", "2 events", "Report of blaze", "episode", "▲▲")
        await user.press("enter")
        await user.sees("by the device's coordinates")
        await user.press("escape")
        await user.until(lambda: user.app.focused and user.app.focused.id == "results")

        search = user.app.screen
        search.set_focus(search.episodes)
        await user.press("end", "enter")
        await user.sees("12 posts in the episode of 6 May 12:56")
        await user.press("slash")
        await user.type("bus")
        await user.sees("3 posts · best first")
        search.set_focus(search.events)
        await user.press("enter")
        await user.until(lambda: user.app.screen is user.app.desk and user.panes.selected_id == "collision")


async def test_a_trending_topic_opens_as_a_search(afternoon):
    async with opened(afternoon) as user:
        await user.sees("2 listed")
        await user.press("g")
        await user.type("13:10")
        await user.sees("PAUSED")
        await user.press("5")
        await user.sees("5 Trending", "burning")
        await user.press("enter")
        await user.sees("12 posts · best first")
