"""Replays the inputs on which the fuzzers once found a fault."""

import subprocess

import pytest

from harness import BUILD, REPO

REPLAY = BUILD / "tests" / "fuzz" / "replay"


@pytest.mark.parametrize("path", sorted((REPO / "tests" / "fuzz" / "inputs").glob("*/*")),
                         ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_fault_stays_fixed(path, tmp_path):
    if not REPLAY.exists():
        pytest.skip("needs a build with sanitizers")
    result = subprocess.run([REPLAY, path.parent.name, path], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
