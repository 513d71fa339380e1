"""A snapshot is thrown away when the engine's digest changes, so it changes only with what can change a result."""

import shutil
import subprocess
import sys
from pathlib import Path

import localevents
from localevents.shipped import FOLDER


def test_only_the_engines_own_code_changes_its_digest(tmp_path):
    package = shutil.copytree(Path(localevents.__file__).parent, tmp_path / "localevents")
    (tmp_path / "resources").symlink_to(FOLDER)

    def digest_after(file, addition):
        (package / file).write_text((package / file).read_text() + addition)
        code = "from localevents.shipped import engine_digest; print(engine_digest())"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    before = digest_after("training/evaluation.py", "")
    assert digest_after("training/evaluation.py", "SLACK_M = 1\n") == before
    assert digest_after("detect/scales.py", "# a remark\n") == before
    assert digest_after("detect/scales.py", "WINDOW_S = 1\n") != before
