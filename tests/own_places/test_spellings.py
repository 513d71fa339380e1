import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.languages import languages, languages_of
from localevents.geo.names import keys_of
from localevents.geo.places import KINDS
from localevents.own_places.spellings import written


def keys(texts):
    return set(keys_of(pa.array(list(texts), pa.string())).tolist())


@pytest.mark.parametrize(
    ("name", "typed", "stem"),
    [
        ("Pratt Street", "Pratt St; #prattstreet", "pratt"),
        ("Fifth Avenue", "5th Ave; 5th Avenue", "5th"),
        ("W 42nd St", "West 42nd Street; W 42 St; west forty-second st", "west 42nd"),
        ("St. Paul Street", "Saint Paul St", "st paul"),
        ("Calle de Bravo Murillo", "C/ Bravo Murillo; calle Bravo Murillo; C/ de Bravo Murillo", "bravo murillo"),
        ("Avenida de la Albufera", "Avda. de la Albufera; Av. Albufera", "albufera"),
        ("Plaza del Dos de Mayo", "Pza. 2 de Mayo", "2 de mayo"),
        ("Calle Doctor Esquerdo", "calle del Dr. Esquerdo; calle Esquerdo", "dr esquerdo"),
        ("Rua de Santa Catarina", "R. Sta. Catarina; rua santa catarina", "santa catarina"),
        ("Avenida Brigadeiro Faria Lima", "Av. Brig. Faria Lima; Av. Faria Lima", "faria lima"),
        ("Rua de 31 de Janeiro", "rua trinta e um de janeiro", "31 de janeiro"),
        ("Boulevard Albert 1er", "bd Albert Ier; boulevard Albert Premier", "albert 1er"),
        ("Rue de l'Église Saint-Jean", "rue eglise St Jean", "église saint jean"),
        ("Professor-Otto-Lind-Straße", "Prof.-Otto-Lind-Str.; Otto-Lind-Strasse", "otto lind"),
        ("Schloßstraße", "Schlossstrasse; Schlossstr.; Schloss Straße", "schloss"),
        ("Münchner Straße", "Muenchner Str; Münchnerstraße", "münchner"),
        ("Via XX Settembre", "via 20 Settembre; via Venti Settembre", "xx settembre"),
        ("Corso Buenos Aires", "c.so Buenos Aires", "buenos aires"),
        ("Burgemeester de Withstraat", "Burg. de Withstr.", "with"),
        ("Eerste Jan Steenstraat", "1e Jan Steenstraat", "1e jan steen"),
        ("улица Бабушкина", "ул. Бабушкина; улице Бабушкина", "бабушкина"),
        ("Тверской бульвар", "Тверском бульваре; б-р Тверской", "тверском"),
        ("Hämeenkatu", "Hämeenkadulla", "hämeen"),
        ("长江中路", "长江中路", "长江"),
    ],
)
def test_a_street_is_spelled_as_people_type_it(name, typed, stem):
    ways = written([name], "street", languages_of([name]))
    assert [way for way in typed.split("; ") if not keys([way]) <= keys(ways.spellings)] == []
    assert keys([stem]) <= keys(ways.stems) - keys(ways.spellings)


def test_a_venue_and_a_station_are_read_in_the_language_of_the_map():
    local = languages_of(["Rua de Cedofeita", "Avenida da Boavista", "Rua do Almada"])
    assert local[0].code == "pt"
    assert "bolhão" in written(["Mercado do Bolhão"], "venue", local).stems
    assert "estação de campanhã" in written(["Campanhã"], "station", local).spellings


@given(st.text(min_size=1, max_size=60), st.sampled_from(KINDS), st.sampled_from(list(languages().values())))
def test_any_name_has_a_bounded_number_of_spellings(name, kind, language):
    ways = written([name], kind, [language])
    assert len(ways.spellings) < 2000
    assert not ways.spellings & ways.stems
