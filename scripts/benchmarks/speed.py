"""Times replays and short commands as whole processes, beside a baseline detector in the same run.

    python -m scripts.benchmarks.speed --large LARGE.jsonl [--sparse FILE] [--huge FILE] [--baseline SCRIPT.py]

The baseline is run as `python SCRIPT.py STREAM`. Each of our times is the median of three runs, bar the huge stream's.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from scripts.benchmarks.processes import PROGRAM, Cost, cost_of, replay

STORM_POSTS, WITNESSES = 250_000, 20_000
FLOOR = "import duckdb, sys; duckdb.connect(sys.argv[2]).execute('CREATE TABLE p AS FROM read_json(?)', sys.argv[1:2])"


def witnesses(category: str, count: int, start: datetime, hours: float, degrees: float) -> list[str]:
    """Posts about one event in Leeds, each by another person and in other words."""
    import numpy as np

    from localevents.simulation.phrases import fill
    from localevents.simulation.scripts import event_scripts

    rng = np.random.default_rng(0)
    scripts = [script for script in event_scripts() if script.category == category and script.language == "en"]
    said = rng.choice([line for script in scripts for line in script.posts.strip().splitlines()], (2, count))
    names = {"street": "Kirkstall Road", "district": "Burley", "tag": "#leeds", "venue": "the mill", "city": "Leeds"}
    texts = fill(said[0], rng, names) + ". " + fill(said[1], rng, names)
    places = rng.normal((53.8, -1.55), degrees, (count, 2))
    lines = []
    for n, (text, (lat, lon)) in enumerate(zip(texts, places.tolist(), strict=True)):
        time = (start + timedelta(hours=hours * n / count)).isoformat()
        lines.append(json.dumps({"id": f"w{n}", "time": time, "author": f"w{n}", "text": text, "lat": lat, "lon": lon}))
    return [f"{line}\n" for line in lines]


def write_inputs(large: Path, folder: Path) -> None:
    with large.open(encoding="utf-8") as file:
        usual = list(islice(file, STORM_POSTS))
    start, end = (datetime.fromisoformat(json.loads(usual[index])["time"]) for index in (len(usual) // 2, -1))
    storm = witnesses("storm", STORM_POSTS, start, (end - start) / timedelta(hours=1), 0.04)
    inputs = {"small": usual[:100], "storm": usual + storm, "crowd": witnesses("fire", WITNESSES, start, 1, 0)}
    for name, lines in inputs.items():
        (folder / name).write_text("".join(lines), encoding="utf-8")


def show(work: str, *costs: Cost, against: Cost | None = None, posts: int = 0) -> None:
    seconds, megabytes = sorted(costs)[len(costs) // 2]
    rate = f"{posts / seconds:9,.0f} posts/s" if posts else ""
    ratio = f"{against.seconds / seconds:5.1f} times the baseline ({against.seconds:.1f} s)" if against else ""
    print(f"{work:<28}{seconds:8.2f} s {megabytes:6,.0f} MB {rate} {ratio}", flush=True)


def lines_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("large", "sparse", "huge", "baseline"):
        parser.add_argument(f"--{option}", type=Path, required=option == "large")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, thrice = Path(name), range(3)
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_inputs, given.large, folder).result()
        show("first run", replay(folder / "small", XDG_CACHE_HOME=f"{folder}/cache"))
        cost_of(*PROGRAM, "replay", given.large, "--db", folder / "large.duckdb")
        show("--help", *(cost_of(*PROGRAM, "--help") for _ in thrice))
        show("events, large database", *(cost_of(*PROGRAM, "events", "--db", folder / "large.duckdb") for _ in thrice))
        show("100 posts", *(replay(folder / "small") for _ in thrice))
        for work, path, posts in [("large stream", given.large, lines_in(given.large)), ("sparse", given.sparse, 0)]:
            if path:
                baseline = given.baseline and cost_of(sys.executable, given.baseline, path)
                show(work, *(replay(path) for _ in thrice), against=baseline, posts=posts)
        show("DuckDB alone, large stream", cost_of(sys.executable, "-c", FLOOR, given.large, folder / "floor.duckdb"))
        show("storm", *(replay(folder / "storm") for _ in thrice), posts=lines_in(folder / "storm"))
        show(f"{WITNESSES:,} on one coordinate", *(replay(folder / "crowd") for _ in thrice))
        if given.huge:
            show("huge stream", replay(given.huge), posts=lines_in(given.huge))


if __name__ == "__main__":
    main()
