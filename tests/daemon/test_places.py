from localevents.own_places.changes import put
from localevents.own_places.importer import import_places
from tests.daemon.clients import get


async def test_the_daemon_places_a_post_at_an_imported_venue(start, tmp_path):
    (tmp_path / "halls.csv").write_text("name,lat,lon\nCopper Kettle Hall,39.29,-76.61\n")
    put(tmp_path / "own.parquet", import_places(tmp_path / "halls.csv").additions)
    async with start(gazetteer=tmp_path / "own.parquet") as (_, client):
        text = "Huge fire at Copper Kettle Hall in Baltimore"
        await client.post("/posts", json={"time": "2024-05-06T12:00:00Z", "text": text})
        (post,) = await get(client, "/posts")
    assert (post["latitude"], post["longitude"], post["origin"]) == (39.29, -76.61, "text")
