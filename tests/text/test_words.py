import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.text import words as w
from localevents.text.display import one_line, printable
from localevents.text.reading import read


def spellings(text, flag=None):
    words = w.split_words(pa.array([text]))
    return [w.spelling(words, index) for index, flags in enumerate(words.flags) if flag is None or flags & flag]


def hashes(text):
    return w.split_words(pa.array([text])).hashes.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't go: A10 shut at 10:30", ["Don't", "go", "A10", "shut", "at", "10:30"]),
        ("l'incendie de Saint-Denis", ["l", "incendie", "de", "Saint", "Denis"]),
        ("Пожар в центре", ["Пожар", "в", "центре"]),
        ("حريق كبير", ["حريق", "كبير"]),
        ("दिल्ली में आग", ["दिल्ली", "में", "आग"]),
        ("停电了，好黑", ["停电", "电了", "好黑"]),
        ("地震だ", ["地震", "震だ"]),
        ("iPhone没电", ["iPhone", "没电"]),
        ("#BostonMarathon", ["#BostonMarathon", "Boston", "Marathon"]),
        ("fire🔥🔥🔥 :-( [泪]", ["fire", "🔥🔥🔥", ":-(", "[泪]"]),
        ("", []),
    ],
)
def test_words_in_any_script(text, expected):
    assert spellings(text) == expected


def test_links_and_mentions_stay_whole():
    text = "@ann@example.social see https://example.org/a?b=1 or www.example.org, not me@home"
    assert spellings(text, w.MENTION) == ["@ann@example.social"]
    assert spellings(text, w.LINK)[0] == "https://example.org/a?b=1" and len(spellings(text, w.LINK)) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "CAFE"),
        ("cafe\u0301", "café"),
        ("sooooo", "soo"),
        ("#fire", "fire"),
        ("👍🏽", "👍"),
        ("don’t", "don't"),
    ],
)
def test_spellings_of_one_word_are_equal(one, other):
    assert hashes(one) == hashes(other) != hashes("another")


@given(st.lists(st.none() | st.text(max_size=40), max_size=6))
def test_each_word_lies_inside_its_own_post(texts):
    words = w.split_words(pa.array(texts, pa.string()))
    for post, text in enumerate(texts):
        for index in range(words.offsets[post], words.offsets[post + 1]):
            assert words.text.offsets[post] <= words.starts[index] < words.ends[index] <= words.text.offsets[post + 1]
            assert w.spelling(words, index) in text


def test_copies_share_a_fingerprint_and_reposts_are_marked():
    original = "Huge fire at the docks, 3 crews there"
    copies = [f"RT @ann: {original}", "HUGE FIRE at the docks!! 4 crews there http://t.co/x 😱"]
    reading = read(pa.array([original, *copies, "Small fire at the docks, 3 crews there", "Mt Hood is smoking"]))
    assert (reading.fingerprint == reading.fingerprint[0]).tolist() == [True, True, True, False, False]
    assert reading.repost.tolist() == [False, True, False, False, False]


def test_chinese_copies_ignore_punctuation():
    first, copy, other = read(pa.array(["小区停电了，好黑", "小区停电了好黑！", "小区停水了，好烦"])).fingerprint
    assert first == copy != other


def test_text_for_display_cannot_drive_a_terminal():
    assert printable("a\x1b[2J\u202eb\r\nc") == "a[2Jb\nc"
    assert one_line("停电了\n好黑", 7) == "停电了…"


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("@visit-leeds.bsky.social", w.MENTION),
        ("@Visit-Leeds.bsky.social", w.MENTION),
        ("@news.24leeds.com", w.MENTION),
        ("@ann@leeds-2.social", w.MENTION),
        ("leeds-live.co.uk/news/leeds-news", w.LINK),
        ("24-horas.pt/porto", w.LINK),
        ("bradford.gov.uk", w.LINK),
        ("Hamburg.de", w.LINK),
        ("visit-leeds.bsky.social", w.LINK),
        (":leeds:", w.EMOJI),
        (":paris_2024:", w.EMOJI),
    ],
)
def test_handles_domains_and_emoji_codes_are_one_word(text, flag):
    words = w.split_words(pa.array([f"see {text} now"]))
    assert [w.spelling(words, at) for at in range(len(words.hashes))] == ["see", text, "now"]
    assert words.flags[1] & flag


@pytest.mark.parametrize(
    "text",
    ["Stoke-on-Trent", "Leeds.It is", "leeds.so bad", "Prof.-Otto-Str.", "km.12/13", "NEWS:Leeds: fire", "Lyon.déjà"],
)
def test_marks_between_ordinary_words_make_no_link(text):
    assert not (w.split_words(pa.array([text])).flags & (w.LINK | w.EMOJI | w.MENTION)).any()
