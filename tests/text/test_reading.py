"""The shipped table, on sentences that are not among those it was fitted on."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.records import EMOTIONS
from localevents.text.mood import sentiment_label
from localevents.text.reading import Reading, read
from localevents.text.table import TABLE_CATEGORIES

# A witness of a fire, talk of one on television, and a figure of speech.
FIRES = {
    "en": (
        "The shop across the road is on fire, smoke everywhere",
        "That fire in tonight's episode, best show on tv",
        "her new album is straight fire",
    ),
    "nl": (
        "De winkel aan de overkant staat in brand, overal rook",
        "Die brand in de aflevering van vanavond, beste serie op tv",
        "ik sta in vuur en vlam voor jou schat",
    ),
    "de": (
        "Der Laden gegenüber brennt, überall Rauch",
        "Der Brand in der Folge heute, beste Serie im Fernsehen",
        "ich bin Feuer und Flamme für dich",
    ),
    "fr": (
        "Le magasin d'en face est en feu, de la fumée partout",
        "Cet incendie dans l'épisode de ce soir, meilleure série à la télé",
        "son nouvel album c'est du feu",
    ),
    "es": (
        "La tienda de enfrente está en llamas, humo por todas partes",
        "Ese incendio en el capítulo de hoy, la mejor serie de la tele",
        "su nuevo disco es puro fuego",
    ),
    "pt": (
        "A loja da frente está pegando fogo, fumaça por todo lado",
        "Aquele incêndio no episódio de hoje, melhor série da tv",
        "meu coração pega fogo por você",
    ),
    "it": (
        "Il negozio di fronte è in fiamme, fumo ovunque",
        "Quell'incendio nella puntata di stasera, la migliore serie in tv",
        "il suo nuovo album è fuoco puro",
    ),
    "zh": ("马路对面的商店着火了，到处都是浓烟", "今晚这集电视剧里的大火太好看了", "她的新专辑太火了"),
}
MOODS = {
    "en": ("what a wonderful evening", "this is awful, I hate it"),
    "nl": ("wat een heerlijke avond", "dit is vreselijk, ik haat het"),
    "de": ("was für ein wunderbarer Abend", "das ist furchtbar, ich hasse es"),
    "fr": ("quelle soirée merveilleuse", "c'est horrible, je déteste ça"),
    "es": ("qué noche tan maravillosa", "esto es horrible, lo odio"),
    "pt": ("que noite maravilhosa", "isso é horrível, odeio"),
    "it": ("che serata meravigliosa", "è orribile, lo odio"),
    "zh": ("今晚真是太开心了", "太糟糕了，我讨厌这样"),
    "emoji": ("the results 😍", "the results 😡"),
}


def reading_of(*texts):
    return read(pa.array(texts, pa.string()))


@pytest.mark.parametrize("language", FIRES)
def test_a_witness_sounds_more_like_a_happening_than_television_or_a_figure_of_speech(language):
    reading = reading_of(*FIRES[language])
    witness, television, figure = reading.happening
    assert witness > 0.8 and max(television, figure) < witness - 0.4
    assert TABLE_CATEGORIES[reading.categories[0].argmax()] == "fire"


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("our power just went out, whole street is dark", "outage"),
        ("we zitten hier zonder stroom", "outage"),
        ("the water keeps rising outside our house", "flood"),
        ("snow is piling up and the wind is howling", "storm"),
        ("突然降温，外面风好大", "storm"),
        ("two cars collided at the lights, ambulance coming", "crash"),
        ("heard gunshots, police all over the block", "crime"),
        ("the building shook, I think that was a quake", "earthquake"),
        ("massive explosion, our windows shattered", "explosion"),
        ("all trains suspended, stranded on the platform", "transport"),
        ("thousands marching and chanting past city hall", "protest"),
        ("the band just came on stage, crowd is wild", "concert"),
        ("in the stands for kickoff, stadium is full", "sport"),
        ("boeiende spreker op het congres, volle zaal", "gathering"),
    ],
)
def test_happenings_and_their_categories(text, category):
    reading = reading_of(text)
    assert reading.happening[0] > 0.5 and TABLE_CATEGORIES[reading.categories[0].argmax()] == category


@pytest.mark.parametrize("language", MOODS)
def test_sentiment(language):
    assert sentiment_label(reading_of(*MOODS[language]).sentiment).tolist() == ["positive", "negative"]


@pytest.mark.parametrize(
    ("plain", "negated"),
    [
        ("I am happy with this", "I am not happy with this"),
        ("ik ben blij", "ik ben niet blij"),
        ("das ist gut", "das ist nicht gut"),
        ("estoy feliz", "no estoy feliz"),
        ("我很开心", "我不开心"),
    ],
)
def test_negation_turns_a_mood(plain, negated):
    assert sentiment_label(reading_of(plain, negated).sentiment).tolist() == ["positive", "negative"]


def test_a_short_headline_is_a_happening_and_no_good_news():
    reading = reading_of("Huge fire near Leeds tonight", "Grote brand in Utrecht", "Earthquake hits Kathmandu, Nepal")
    assert reading.happening.min() > 0.5 and "positive" not in sentiment_label(reading.sentiment)


def test_negation_ends_with_its_clause():
    assert reading_of("no rain, wonderful day", "not cheap but wonderful").sentiment.min() > 0


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I'm terrified, please let it stop", "fear"),
        ("ik ben zo bang", "fear"),
        ("absolutely furious with these idiots", "anger"),
        ("estoy muy triste 😢", "sadness"),
        ("so happy right now 😊", "joy"),
        ("wow, did not expect that 😮", "surprise"),
        ("that smell is disgusting 🤮", "disgust"),
        ("the meeting is on Tuesday at ten", "none"),
        ("", "none"),
    ],
)
def test_emotions(text, emotion):
    assert EMOTIONS[reading_of(text).emotion[0]] == emotion


def test_meaning_is_close_across_languages():
    fire, dutch_fire, mood = reading_of(FIRES["en"][0], FIRES["nl"][0], MOODS["en"][0]).meaning
    assert fire @ dutch_fire > 0.7 > 0.3 > fire @ mood


_PIECES = st.sampled_from(["not ", "no ", "fire ", "happy", "不", "停电", "#", "@", "RT ", ":", ")", "😢", "http://"])
_TEXTS = st.none() | st.text(max_size=30) | st.lists(_PIECES, max_size=8).map("".join)


@given(st.lists(_TEXTS, min_size=1, max_size=6))
def test_a_post_reads_the_same_in_any_batch(texts):
    column = pa.array(texts, pa.string())
    together, apart = read(column), [read(column.slice(row, 1)) for row in range(len(texts))]
    for field in Reading._fields[1:]:
        assert np.array_equal(getattr(together, field), np.concatenate([getattr(one, field) for one in apart]))
    assert np.abs(together.sentiment).max() <= 1 and 0 <= together.happening.min() <= together.happening.max() <= 1
