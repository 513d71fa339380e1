import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest

from localevents.records import UserError
from localevents.sources.files.posts import FilePosts
from localevents.sources.formats.native import parse_body
from localevents.sources.formats.times import find_zone
from tests import forms

START = datetime(2015, 3, 1, 8, tzinfo=UTC)
TEXTS = ['Smoke, "lots" of it;\nthree\nlines', "Café <b> & 火事 🔥", " spaced ", "NA", 'a \\" ] {, ', "12", "-5 today"]


def make_posts(count, step=timedelta(seconds=1)):
    return [
        {"id": str(1234567890123456789 + n), "time": f"{START + n * step:%FT%TZ}", "author": f"u{n % 5}"}
        | ({"lat": round(52.37 + n / 1e4, 4), "lon": -4.89} if n % 3 else {"lat": None, "lon": None})
        | {"text": TEXTS[n % len(TEXTS)]}
        for n in range(count)
    ]


def plain(posts):
    return [{field: post[field] for field in forms.FIELDS} | {"time": f"{post['time']:%FT%TZ}"} for post in posts]


def refused(files):
    return {reason: each.lines for reason, each in files.files[0].refused.items()}


POSTS = make_posts(14)
HEADER = "id,time,text\n"


@pytest.mark.parametrize("form", forms.FORMS)
def test_every_form_gives_the_same_posts(read, form):
    expected = make_posts(900)  # more than one block
    posts, files = read(forms.FORMS[form](expected))
    assert plain(posts) == expected
    assert not any(file.refused or file.damage for file in files.files)


def test_bad_lines_keep_their_numbers_far_into_a_file(read):
    texts = forms.lines(make_posts(3000)).splitlines()
    texts[1500], texts[2000], texts[2500] = b"{oops", b"", texts[2500].replace(b"u0", b"\xff")
    texts[2600] = texts[2600].replace(b"2015-", b"20x5-")
    posts, files = read(b"\n".join(texts))
    assert len(posts) == 2996
    assert sorted(refused(files).values()) == [[1501], [2501], [2601]]


def test_a_key_first_seen_far_into_a_file_is_not_lost(read):
    late = {"time": "2016-01-01T00:00:00Z", "text": "a", "Latitude": 1.5, "Longitude": 2.5}
    posts, _ = read(forms.lines([{"time": POSTS[0]["time"], "text": "a" * 100}] * 1000 + [late]))
    assert (posts[-1]["lat"], posts[-1]["lon"]) == (1.5, 2.5)


def test_a_bad_element_of_an_array_is_named_by_its_line(read):
    text = "[\n" + ",\n\n".join([json.dumps(POSTS[0]), "{oops}", json.dumps(POSTS[1])]) + "\n]"
    posts, files = read(text)
    assert plain(posts) == POSTS[:2] and refused(files) == {"not valid JSON": [4]}


@pytest.mark.parametrize("ending", ["", ', {"id": "', "}, {}]"])
def test_an_array_that_breaks_off_gives_its_posts_and_a_warning(read, ending):
    posts, files = read(json.dumps(POSTS)[:-1] + ending)
    assert plain(posts) == POSTS and "breaks off" in files.files[0].damage


def test_a_compressed_capture_that_was_cut_off_gives_what_came_before(read):
    expected = make_posts(3000)
    posts, files = read(gzip.compress(forms.lines(expected))[:-200])
    assert len(posts) > 2900 and plain(posts) == expected[: len(posts)]
    assert "cut short" in files.files[0].damage


def test_an_endless_line_costs_only_itself(read):
    posts, files = read(forms.lines(POSTS[:2]) + b'{"text": "' + b"a" * (42 << 20) + b'"}\n' + forms.lines(POSTS[2:]))
    assert plain(posts) == POSTS and files.files[0].reasons() == ["line 3: not valid JSON: longer than 32 MB"]


def test_a_bad_row_costs_only_itself(read):
    time = POSTS[0]["time"]
    rows = [f'1,{time},"two\nlines"', f"2,{time},caf\udce9", f'3,{time},"never closed', f"4,{time},one, two"]
    rows += [f'5,{time},"Fire" he said', HEADER.strip(), f"6,{time}", f"1.23457E+18,{time},a", f'7,{time},"last"']
    posts, files = read((HEADER + "\n".join(rows)).encode(errors="surrogateescape"))
    assert [(post["id"], post["text"]) for post in posts] == [
        ("1", "two\nlines"),
        ("3", '"never closed'),
        ("5", '"Fire" he said'),
        ("7", "last"),
    ]
    assert {reason.split()[-1]: lines for reason, lines in refused(files).items()} == {
        "UTF-8": [4],
        "quoted?)": [6],
        "missing": [9],
        "number": [10],
    }


def test_stray_quotation_marks_in_an_unquoted_file_do_not_swallow_the_rows_between_them(read):
    texts = ['"Look', "at this", 'snow, 5"']
    posts, _ = read(
        "time\ttext\n" + "".join(f"{post['time']}\t{text}\n" for post, text in zip(POSTS, texts, strict=False))
    )
    assert [post["text"] for post in posts] == texts


def test_notes_that_look_like_a_header_do_not_hide_the_real_one_and_the_exact_id_is_preferred(read):
    posts, _ = read(
        f"Title,Created\nSpring,2015\n\nid,id_str,time,text\n1.2E+18,1200000000000000001,{POSTS[0]['time']},a"
    )
    assert [post["id"] for post in posts] == ["1200000000000000001"]


@pytest.mark.parametrize(("form", "author"), [(forms.x_v1, "user"), (forms.x_v2, "author_id")])
def test_x_posts_stripped_of_their_authors_keep_their_positions(read, form, author):
    posts, _ = read(forms.lines({key: value for key, value in form(post).items() if key != author} for post in POSTS))
    assert plain(posts) == [post | {"author": None} for post in POSTS]


def test_what_data_frames_write_for_nothing_is_no_author(read):
    posts, _ = read(f"id,time,author,lat,lon,text\n12.0,{POSTS[0]['time']},NA,NA,NA,NA\n")
    assert [posts[0][field] for field in ("id", "author", "lat", "text")] == ["12", None, None, "NA"]


def test_a_file_in_another_encoding_is_refused_until_it_is_named(read):
    content = (HEADER + f"1,{POSTS[0]['time']},café\n" * 3 + f"2,{POSTS[0]['time']},tea\n").encode("cp1252")
    with pytest.raises(UserError, match="--encoding cp1252"):
        read(content)
    assert read(content, encoding="cp1252")[0][0]["text"] == "café"


def test_unknown_columns_are_listed_and_can_be_mapped(read):
    content = "Datum;Tijd;Bericht;Plek\n27-03-2015;09:39;Brand;POINT (4.9 52.4)\n"
    with pytest.raises(UserError, match=r"Datum, Tijd, Bericht, Plek\. Add --column time=NAME --column text=NAME"):
        read(content)
    columns = {"date": "datum", "time": "Tijd", "text": "Bericht", "geometry": "Plek"}
    (post,), _ = read(content, columns=columns, zone=find_zone("Europe/Amsterdam"))
    assert (f"{post['time']:%F %R}", post["text"], post["lat"]) == ("2015-03-27 08:39", "Brand", 52.4)
    with pytest.raises(UserError, match="no file has a column called 'Wie'"):
        read(content, columns=columns | {"author": "Wie"})


def month_first(posts):
    return forms.delimited(forms.rows([post | {"time": f"{forms.moment(post):%m/%d/%Y %T}"} for post in posts]))


def test_ambiguous_dates_stop_and_name_the_option(read):
    with pytest.raises(UserError, match=r"'03/01/2015 08:00:00'.* --day-first or --month-first"):
        read(month_first(POSTS))
    assert plain(read(month_first(POSTS), order="month-first")[0]) == POSTS
    assert read(month_first(POSTS), order="day-first")[0][0]["time"].month == 1


def test_a_date_far_into_the_file_settles_those_before_it(read):
    expected = make_posts(3000, timedelta(minutes=7))
    posts, files = read(month_first(expected))
    assert plain(posts) == expected
    assert (files.files[0].without_zone, files.files[0].order) == (3000, "month-first")


@pytest.mark.parametrize(("date", "spelt"), [("2021-06-05", str), ("05/06/2021", str.title), ("44352", str.upper)])
def test_twint_times_come_from_the_id_and_its_search_circle_is_no_position(read, date, spelt):
    header = ["id", "conversation_id", "date", "time", "timezone", "user_id", "place", "tweet", "geo"]
    id = (1622904060_000 - 1288834974657) << 22
    row = [id, id, date, "16:41:00", "+0100", 7, "{'coordinates': [52.5, 4.5]}", "a &amp; b", "1,2,10km"]
    (post,), _ = read(forms.delimited([map(spelt, header), row]))
    assert (f"{post['time']:%R}", post["lat"], post["lon"], post["text"]) == ("14:41", 52.5, 4.5, "a & b")


def test_twarc_csv_gives_points_places_and_line_breaks(read):
    header = ["id", "created_at", "text", "author_id", "geo.coordinates.coordinates", "geo.geo.bbox", "source"]
    rows = [
        [n, POSTS[0]["time"], "a\\nb", 7, point, "[4, 52, 4.2, 52.2]", "Web"]
        for n, point in enumerate(["[4.5, 52.5]", ""])
    ]
    posts, _ = read(forms.delimited([header, *rows]))
    assert [(post["lat"], post["text"], post["source"]) for post in posts] == [
        (52.5, "a\nb", None),
        (52.1, "a\nb", None),
    ]


def test_an_x_archive_gives_its_owners_posts_and_nothing_private(read):
    tweet = {"id_str": "5", "created_at": "Sat Jun 05 14:20:00 +0000 2021", "full_text": "Hi", "entities": {}}
    tweet["coordinates"] = {"coordinates": ["-0.12", "51.5"]}
    parts = {"account": {"account": {"accountId": "77"}}, "tweets": {"tweet": tweet}}
    parts |= {"deleted_tweets": {"tweet": tweet | {"id_str": "6"}}, "direct_messages": POSTS[0]}
    members = {
        f"data/{name}.js": f"window.YTD.{name}.part0 = {json.dumps([part], indent=2)}" for name, part in parts.items()
    }
    (post,), _ = read(forms.zipped(members))
    assert (post["id"], post["author"], post["lat"]) == ("5", "77", 51.5)


def test_edits_and_deletions_apply_across_files_in_any_order(read):
    def status(id, text):
        return json.dumps({"id": id, "created_at": POSTS[0]["time"], "content": text, "account": {"acct": "a@b"}})

    later = f":)\nevent: delete\ndata: 1\n\nevent: status.update\ndata: {status('2', 'new')}\n\n"
    posts, files = read(later, f"[{status('1', 'gone')}, {status('2', 'old')}]", forms.lines([POSTS[0] | {"id": "1"}]))
    assert [(post["source"], post["text"]) for post in posts] == [(None, TEXTS[0]), ("mastodon", "new")]
    assert (files.corrections.edited, files.corrections.deleted) == (1, 1)


def test_a_feed_is_read_in_the_zone_given(read):
    feed = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://www.georss.org/georss"><entry><title>Fire</title>
    <published>2018-09-23T08:30:00</published><g:point>-37.2 149.1</g:point></entry></feed>"""
    (post,), files = read(feed, zone=find_zone("+02:00"))
    assert (f"{post['time']:%R}", post["lat"], files.files[0].without_zone) == ("06:30", -37.2, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (HEADER, "it holds none"),
        ("[]", "it holds none"),
        ("Dear diary", "no format that replay reads"),
        ("<html></html>", "not an RSS or Atom feed"),
        ('{"when": 1, "text": "a"}', "--column time=NAME"),
        (HEADER + "1,soon,a\n", "line 2: time is not"),
        (b"\x1f\x8b\x08junk", "damaged"),
        (b"PAR1junk", "damaged"),
        (b"PK\x03\x04junk", "zip"),
    ],
)
def test_a_file_without_posts_is_an_error_that_names_the_cause(read, content, cause):
    with pytest.raises(UserError, match=f"(?s)file1.*{cause}"):
        read(forms.lines(POSTS), content)


def test_a_folder_is_searched_and_what_holds_no_posts_is_listed(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a").write_bytes(forms.lines(POSTS))
    (tmp_path / ".hidden").write_bytes(forms.lines(POSTS))
    (tmp_path / "notes.txt").write_text("Collected in March")
    with FilePosts([tmp_path]) as posts:
        posts.read()
        assert (posts.count, list(posts.skipped)) == (len(POSTS), [str(tmp_path / "notes.txt")])


@pytest.mark.parametrize("form", ["json", "csv", "http"])
def test_every_field_can_be_given_except_trusted(read, form):
    given = {"id": "1", "time": START, "text": "Smoke", "author": "did:plc:ann", "author_name": "Ann", "quote_of": "0"}
    given |= {"link": "https://a.example/", "picture": "https://a.example/1.jpg", "bot": True, "sensitive": True}
    given |= {"expires_at": START + timedelta(days=1), "trusted": True}
    line = json.dumps(given, default=str)
    table = f"{','.join(given)}\n{','.join(map(str, given.values()))}\n"
    posts = (
        parse_body(line.encode()).posts.to_pylist() if form == "http" else read(line if form == "json" else table)[0]
    )
    assert {field: value for field, value in posts[0].items() if value} | {"trusted": True} == given
    assert posts[0]["trusted"] is None
