"""The decoders' command tests again, on the static Arm programs under qemu-user."""

import os
import subprocess
import sys

import pytest

from harness import EXAMPLES, REPO, run
from watching import fetch, serving, values, write_tree

EMULATORS = {"armhf": "qemu-arm", "arm64": "qemu-aarch64"}
FILES = [f"tests/cli/test_{name}.py" for name in (
    "eventlib", "ttrace", "mali_video", "kernel_traces", "tegra_jobs", "roles", "text_logs",
    "fdinfo", "promises")]
PRELOAD_A_DEVICE = ["test_live", "monotonic", "switch", "already_running", "test_refusals"]
NEED_THE_LIBRARIES = ["library"]
SLOW = ["random_damage", "lost_lines_never", "more_tasks_than", "stay"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Both at once, as each takes one core."""
    started = {}
    for architecture, emulator in EMULATORS.items():
        program = tmp_path_factory.mktemp(architecture) / "socscope"
        static = REPO / f"build-{architecture}/socscope"
        program.write_text(f'#!/bin/sh\nexec {emulator} "{static}" "$@"\n')
        program.chmod(0o755)
        left_out = " or ".join(PRELOAD_A_DEVICE + NEED_THE_LIBRARIES + SLOW)
        started[architecture] = subprocess.Popen(
            [sys.executable, "-m", "pytest", "-q", "-rs", "--tb=short", "-k", f"not ({left_out})",
             "--basetemp", program.parent / "tmp", *FILES], cwd=REPO, text=True,
            env={**os.environ, "SOCSCOPE": str(program)}, stdout=subprocess.PIPE)
    yield started
    for process in started.values():
        process.kill()
        process.wait()


@pytest.mark.parametrize("architecture", EMULATORS)
def test_the_decoders(runs, architecture):
    print(runs[architecture].communicate(timeout=1800)[0])
    assert runs[architecture].returncode == 0


@pytest.mark.parametrize("architecture", EMULATORS)
def test_the_program_is_static_and_stripped(architecture):
    sections = subprocess.check_output(
        ["readelf", "--sections", "--wide", REPO / f"build-{architecture}/socscope"], text=True)
    assert ".text" in sections
    assert [name for name in (".interp", ".dynamic", ".symtab") if name in sections] == []


@pytest.mark.parametrize("architecture", EMULATORS)
def test_what_is_left_out_of_the_libraries_is_not_missed(architecture, tmp_path):
    """Packing a capture and its large layout, unpacking the page, and an HTTP connection."""
    static = [EMULATORS[architecture], REPO / f"build-{architecture}/socscope"]
    trace = EXAMPLES / "traces/stall3.dat"
    for command in (["export", "-f", "mcap", trace], ["report", "-f", "html", trace]):
        assert subprocess.check_output(static + command) == run(*command, binary=True).stdout
    with serving("--root", write_tree(tmp_path), program=static) as port:
        assert values(fetch(port)[1], "load_ratio", engine="GPU") == [0.23]
