"""The live page, over HTTP and in a browser the size of a phone."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import aiohttp
import lxml.html
import pytest
from msgspec.structs import replace
from playwright.async_api import async_playwright, expect

from localevents.config import Http, Secret
from localevents.records import Development, Example
from localevents.store.connecting import connect
from tests.daemon.clients import eventually, get
from tests.sinks.databases import announced, build, street_map
from tests.sinks.samples import FIRE

HTML = {"Accept": "text/html"}
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
LOCKED = Http(address="127.0.0.1:0", token=Secret("open-sesame"))
HOSTILE = "<img src=x onerror=\"document.title='taken'\"></textarea></script>" + "wide" * 40
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def town(path):
    """An open fire of ten minutes ago, with a call for help, and a fire of last month."""
    now = datetime.now(UTC) - timedelta(minutes=10)
    post = Example("1", now, HOSTILE, "javascript:alert(1)", HOSTILE, picture="https://social.example/smoke.jpg")
    call = Development("d1", "help", "Two trapped upstairs", "Damrak", 52.374, 4.894, now, (post,))
    times = ("started_at", "detected_at", "updated_at")
    fire = replace(FIRE, examples=(post,), developments=(call,), disputed=True, **dict.fromkeys(times, now))
    long_ago = dict.fromkeys((*times, "ended_at"), now - timedelta(days=30))
    old = replace(FIRE, id="old", title=f"Old {HOSTILE}", status="ended", **long_ago)
    build(path, [old, fire], [{"id": "1", "text": "Smoke everywhere", "time": now}], [("fire1", 0, 1)])


@asynccontextmanager
async def phone():
    """A page, with the address of each request that it made and each error that it met."""
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = await browser.new_page(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        yield page, asked, errors
        await browser.close()


async def refresh(page):
    await page.evaluate("refresh()")


async def test_an_editor_signs_in_and_deals_with_an_event_on_a_phone(start, town, path, tmp_path):
    async with phone() as (page, asked, errors):
        async with start(http=LOCKED, gazetteer=street_map(tmp_path)) as (daemon, _):
            await page.goto(f"{daemon.url}/e/fire1")
            assert FIRE.title not in await page.content()
            await page.get_by_label("Token").fill("open-sesame")
            await page.keyboard.press("Enter")
            await expect(page.locator("h1")).to_have_text(FIRE.title)
            await expect(page.locator("svg.map .street-name").first).to_have_text("Damrak")
            await expect(page.locator("blockquote p").first).to_have_text(HOSTILE)
            assert await page.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [0, 360]

            await page.get_by_label("Your name").fill("Zoë; A")
            await page.get_by_label("Assign to").fill("Sam")
            await page.keyboard.press("Enter")
            await expect(page.locator("#verdict .handling")).to_have_text("Assigned to Sam")
            await page.get_by_label("Add a note").fill(HOSTILE)
            await asyncio.to_thread(connect(path).set_verdict, "fire1", note="From the terminal")
            await expect(page.locator("#notes")).to_contain_text("From the terminal")
            await page.get_by_role("button", name="Confirm").tap()
            await expect(page.locator("#verdict .handling")).to_have_text("Confirmed, assigned to Sam")
            await expect(page.locator(".note").last).to_contain_text("Zoë; A")
            await expect(page.locator(".note p").last).to_have_text(HOSTILE)
            await page.get_by_role("button", name="Acknowledge").tap()
            await expect(page.locator("#verdict .handling")).to_contain_text("acknowledged by Zoë; A")

            await page.get_by_role("link", name="All events").tap()
            await expect(page.locator("#open .row")).to_contain_text("Calls for help: 1")
            assert await page.evaluate("document.documentElement.scrollWidth") == 360
            await asyncio.to_thread(connect(path).set_verdict, "fire1", "dismissed")
            await refresh(page)
            await expect(page.locator("#open")).to_contain_text("Nothing is open now")
            await expect(page.locator("#stale")).to_be_hidden()
        await refresh(page)
        await expect(page.locator("#stale")).to_be_visible()
        assert all(url.startswith(daemon.url) for url in asked) and not errors


async def test_a_browser_gets_the_report_and_a_program_the_endpoints(start, town):
    async with start() as (_, client):
        assert "GET /events" in (await get(client, "/"))["endpoints"]
        async with client.get("/", headers=HTML) as response:
            page = lxml.html.fromstring(await response.text())
            assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert page.xpath("//*[@id='open']/a/@href") == ["e/fire1"]
        assert "e/old" in page.xpath("//*[@id='earlier']//a/@href")
        assert page.xpath("//*[@id='open']//*[contains(@class, 'mark')]/text()") == ["witnesses", "disputed"]
        assert "0 read, 0 kept, 0 discarded" in page.text_content()
        for address, status in (("/e/nothing", 404), ("/?hours=1e9", 400), ("/e/old", 200)):
            async with client.get(address, headers=HTML) as response:
                assert (response.status, response.content_type) == (status, "text/html")


async def test_the_diary_follows_on_a_later_refresh(start, path):
    async def shows(address, text):
        async with client.get(address, headers=HTML) as response:
            return text in await response.text()

    announced(path)
    async with start() as (_, client):
        await eventually(lambda: shows("/", "Sun 17 May"))
        await eventually(lambda: shows("/e/march", "Announced by 4 people"))


async def test_only_links_lead_to_the_pages_from_elsewhere(start, town):
    public = Http(address="127.0.0.1:0", public_url="https://desk.example/town")
    async with start(http=public) as (daemon, client):
        for method, headers, expected in [
            ("GET", LINK, 200),
            ("GET", LINK | {"Sec-Fetch-Dest": "iframe"}, 403),
            ("GET", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"}, 403),
            ("GET", {"Origin": "https://news.example"}, 403),
            ("GET", {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}, 403),
            ("GET", {"Host": "desk.example"}, 200),
            ("POST", LINK, 403),
            ("POST", {"Origin": "null"}, 403),
            ("POST", {"Origin": "http://127.0.0.1:3000"}, 403),
            ("POST", {"Origin": "http://rebound.example", "Host": "rebound.example"}, 403),
            ("POST", {"Origin": daemon.url}, 303),
            ("POST", {"Origin": "https://desk.example"}, 303),
        ]:
            form = {"note": json.dumps(headers)} if method == "POST" else None
            async with client.request(method, "/e/fire1", headers=headers, data=form, allow_redirects=False) as answer:
                assert answer.status == expected, headers
        assert len((await get(client, "/events/fire1/verdict"))["notes"]) == 2


async def test_the_cookie_opens_the_pages_and_nothing_else(start, town):
    async def status(method, address, **options):
        async with aiohttp.request(method, daemon.url + address, allow_redirects=False, **options) as response:
            return response.status, response.cookies

    async with start(http=LOCKED) as (daemon, _):
        own = {"Origin": daemon.url}
        assert (await status("GET", "/", headers=HTML))[0] == 401
        assert await status("POST", "/", headers=own | HTML, data={"token": "wrong"}) == (401, {})
        assert (await status("POST", "/e/fire1", headers=own, data={"do": "dismiss"}))[0] == 401
        _, cookies = await status("POST", "/", headers=own | HTML, data={"token": "open-sesame"})
        assert "open-sesame" not in str(cookies) and "HttpOnly" in str(cookies)
        signed = {"Cookie": cookies.output(attrs=[], header="").strip().split(";")[0]}
        assert (await status("GET", "/", headers=HTML | signed))[0] == 200
        assert (await status("GET", "/events", headers=signed))[0] == 401
        assert (await status("POST", "/e/fire1", headers=signed, data={"do": "dismiss"}))[0] == 401
        assert (await status("POST", "/e/fire1", headers=signed | own, data={"do": "dismiss"}))[0] == 303
    async with start(http=replace(LOCKED, token=Secret("changed"))) as (daemon, _):
        assert (await status("GET", "/", headers=HTML | signed))[0] == 401


async def test_a_form_that_cannot_be_saved_comes_back_with_what_was_typed(start, town):
    async with start() as (_, client):
        async with client.post("/e/fire1", data={"note": "A long account", "name": "x" * 101}) as response:
            page = lxml.html.fromstring(await response.text())
            assert (response.status, page.xpath("//textarea/text()")) == (400, ["A long account"])
        assert page.xpath("//form/p/text()")[0].startswith("Not saved")
        async with client.post("/e/fire1", data={"do": "explode"}) as response:
            assert response.status == 400
        for address, status in (("/e/fire1", 415), ("/", 405)):
            async with client.post(address, json={"verdict": "dismissed"}) as response:
                assert response.status == status
        assert await get(client, "/events/fire1/journal") == []
