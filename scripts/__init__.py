from pathlib import Path

TRUTH = Path(__file__).parent / "truth"  # the events of each stream, by its posts' ids
