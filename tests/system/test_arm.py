"""The static Arm programs: how they are linked, and their command tests under qemu-user."""

import os
import re
import subprocess
import sys

import pytest

from harness import EXAMPLES, REPO, run
from watching import fetch, serving, values, write_tree

EMULATORS = {"armhf": "qemu-arm", "arm64": "qemu-aarch64"}
FILES = [f"tests/cli/test_{name}.py" for name in (
    "eventlib", "ttrace", "mali_video", "kernel_traces", "tegra_jobs", "roles", "text_logs",
    "fdinfo", "kernel_stacks", "promises")]
PRELOAD_A_DEVICE = ["test_live", "monotonic", "switch", "already_running", "test_refusals"]
NEED_THE_LIBRARIES = ["library"]
SLOW = ["random_damage", "lost_lines_never", "more_tasks_than", "stay"]


def program_for(architecture):
    return REPO / f"build-{architecture}/socscope"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Both at once, as each takes one core."""
    started = {}
    for architecture, emulator in EMULATORS.items():
        program = tmp_path_factory.mktemp(architecture) / "socscope"
        static = program_for(architecture)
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


def readelf(option, path):
    return subprocess.check_output(["readelf", "--wide", option, path], text=True)


@pytest.mark.parametrize("architecture", EMULATORS)
def test_the_program_is_static_stripped_and_under_6_mb(architecture):
    program = program_for(architecture)
    sections = readelf("--sections", program)
    assert ".text" in sections
    assert [name for name in (".interp", ".symtab") if name in sections] == []
    assert "(NEEDED)" not in readelf("--dynamic", program)
    assert program.stat().st_size <= 6e6


def test_the_arm64_program_is_position_independent_and_bound_at_its_start():
    program = program_for("arm64")
    assert re.search(r"Type: +DYN", readelf("--file-header", program))
    assert re.search(r"Flags: NOW PIE", readelf("--dynamic", program))


@pytest.mark.parametrize("architecture", EMULATORS)
def test_tables_of_pointers_are_read_only_and_the_stack_cannot_run(architecture):
    headers, mapping = readelf("--segments", program_for(architecture)).split("Segment Sections")
    segments = re.findall(r"^  (\w+) +(?:0x\w+ ){5}([RWE ]{3})", headers, re.M)
    contents = [line.split()[1:] for line in mapping.splitlines()[1:]]
    sections = {kind: names for (kind, _), names in zip(segments, contents, strict=True)}
    assert {".got", ".data.rel.ro", ".init_array"} <= set(sections["GNU_RELRO"])
    assert ".got.plt" not in sum(contents, []) or ".got.plt" in sections["GNU_RELRO"]
    assert dict(segments)["GNU_STACK"] == "RW "


@pytest.mark.parametrize("architecture", EMULATORS)
def test_our_code_has_the_stack_protector_and_fortify(architecture):
    """The program has no symbols, and glibc brings its own checks, so this reads our objects."""
    core = readelf("--symbols", program_for(architecture).parent / "src/libcore.a")
    assert {"__stack_chk_fail", "__snprintf_chk"} <= set(re.findall(r" UND (\w+)", core))


@pytest.mark.parametrize("architecture", EMULATORS)
def test_a_capture_and_a_page_are_the_same_as_the_hosts(architecture):
    static = [EMULATORS[architecture], program_for(architecture)]
    trace = EXAMPLES / "traces/stall3.dat"
    for command in (["export", "-f", "mcap", trace], ["report", "-f", "html", trace]):
        assert subprocess.check_output(static + command) == run(*command, binary=True).stdout


@pytest.mark.parametrize("architecture", EMULATORS)
def test_serve_answers(architecture, tmp_path):
    """libevent calls getnameinfo() for each peer, which must work with no shared library."""
    static = [EMULATORS[architecture], program_for(architecture)]
    with serving("--root", write_tree(tmp_path), program=static) as port:
        assert values(fetch(port)[1], "load_ratio", engine="GPU") == [0.23]
