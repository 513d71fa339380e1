"""Checks that a folder holds the outside sets of data.toml, byte for byte.

python scripts/check_data.py DATA_FOLDER
"""

import hashlib
import sys
import tomllib
from pathlib import Path


def fault(path: Path, sha256: str) -> str | None:
    if not path.is_file():
        return "is missing"
    return None if hashlib.sha256(path.read_bytes()).hexdigest() == sha256 else "differs"


def main(data: Path) -> int:
    sets = tomllib.loads(Path(__file__).with_name("data.toml").read_text(encoding="utf-8"))["set"]
    faults = [(each, found) for each in sets if (found := fault(data / each["file"], each["sha256"]))]
    for each, found in faults:
        print(f"{each['file']} {found}. It is made from {each['source']}, for {', '.join(each['needed_by'])}.")
    print(f"{len(sets) - len(faults)} of {len(sets)} sets are as listed.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
