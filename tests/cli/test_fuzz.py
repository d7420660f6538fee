"""Replays the inputs on which the fuzzers once found a fault, and one that they start from."""

import subprocess
import sys

import pytest

from harness import BUILD, REPO, shared

REPLAY = BUILD / "tests" / "fuzz" / "replay"

pytestmark = pytest.mark.skipif(not REPLAY.exists(), reason="needs a build with sanitizers")


def replay(path, folder):
    result = subprocess.run([REPLAY, path.parent.name, path], cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")


@pytest.mark.parametrize("path", sorted((REPO / "tests" / "fuzz" / "inputs").glob("*/*")),
                         ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_fault_stays_fixed(path, tmp_path):
    replay(path, tmp_path)


def test_every_target_has_a_first_input(tmp_path, tmp_path_factory):
    shared("vectors")
    subprocess.run([sys.executable, REPO / "tests/fuzz/seeds.py", tmp_path], check=True)
    for target in subprocess.check_output([REPLAY], text=True).split():
        replay(tmp_path / target / "first-0", tmp_path_factory.mktemp(target))
