from hypothesis import given
from hypothesis import strategies as st

from localevents.text.actors import actors


def actors_of(texts, voices=None, place="Headingley, Leeds"):
    return actors([text.encode() for text in texts], voices or range(len(texts)), place)


def test_the_most_mentioned_accounts_and_names_come_first():
    texts = [
        "Here in Leeds with @RentersUnion, and Odessa Lark is speaking",
        "so good to hear Odessa Lark on Friday",
        "Odessa Lark, then Tobias. Thanks @rentersunion",
        "Brilliant speech by Odessa in Leeds on Friday",
        "Brilliant turnout, and I think Odessa agrees #RentMarch",
    ]
    assert actors_of(texts) == ("Odessa Lark", "@RentersUnion")


def test_one_voice_and_headlines_name_nobody():
    assert actors_of(["thanks @amy and Odessa Lark"] * 3, voices=[7, 7, 7]) == ()
    assert actors_of(["Crowds Fill Square", "CROWDS FILL SQUARE", "Crowds Fill Square"]) == ()


@given(st.lists(st.text() | st.text("Aab @.Ö"), max_size=4))
def test_an_actor_is_in_the_texts(texts):
    for name in actors_of(texts * 2):
        assert any(name[0] in text for text in texts)
