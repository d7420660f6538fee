"""Shares of functions beside perf's, and stacks on the emulated arm64 board."""

import json
import math
import os
import re
import shutil
import subprocess

import pytest

from harness import PROGRAM, REPO, named, report
from profiled import build_workload, leaves, stacks_of

SCRIPT = """
set -e
socscope record -g -o leaf.mcap -- workload 300
socscope record -g -o stripped.mcap -- stripped 300
socscope record -g -o thumb.mcap -- thumb 300
socscope-armhf record -g -o armhf.mcap -- thumb 300
socscope record -o default.mcap -- sh -c 'workload; camera 20'
socscope record --no-stacks -o refused.mcap -- camera 20
socscope doctor -f json -o doctor.json --duration 10ms

mount -t tmpfs none /sys/kernel
socscope record -o no-ftrace.mcap -- workload
umount /sys/kernel

unshare -pf --mount-proc socscope record -o container.mcap -- camera 20
"""


def test_shares_of_functions_agree_with_perf(tmp_path):
    """Both sample one run, each with a timer of its own."""
    if os.geteuid():
        pytest.skip("needs root")
    workload = build_workload(tmp_path / "judged")
    subprocess.run([PROGRAM, "record", "-g", "-o", "take.mcap", "--", "perf", "record", "-q", "-N",
                    "-e", "cpu-clock", "-F", "1009", "--", workload, "4000"],
                   cwd=tmp_path, check=True)
    printed = subprocess.check_output("perf report -n --stdio --sort pid,sym".split(),
                                      cwd=tmp_path, text=True)
    rows = re.findall(r"(\d+) +(\d+):judged +\[.\] (\S+)", printed)
    theirs = {name: int(count) for count, _, name in rows}
    profile = report("--pid", rows[0][1], tmp_path / "take.mcap")["profile"]
    for name in "heavy", "light":
        share = theirs[name] / sum(theirs.values())
        error = math.sqrt(2 * share * (1 - share) / profile["samples"])
        ours = named(profile["functions"], name)["self_samples"] / profile["samples"]
        assert ours == pytest.approx(share, abs=4 * error)


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    build_workload(folder / "workload", compiler="aarch64-linux-gnu-gcc")
    build_workload(folder / "thumb", "-static", compiler="arm-linux-gnueabihf-gcc")
    subprocess.run(["aarch64-linux-gnu-strip", "-o", "stripped", "workload"], cwd=folder,
                   check=True)
    shutil.copy(REPO / "build-armhf/socscope", folder / "socscope-armhf")
    result = subprocess.run(
        [REPO / "tests/guest/run", "media", SCRIPT, REPO / "build-arm64/socscope",
         *folder.iterdir()], env={**os.environ, "GUEST_OUT": str(folder)}, capture_output=True,
        text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


def test_a_leaf_has_its_caller_from_the_link_register(takes):
    stacks = stacks_of("workload", takes / "leaf.mcap")
    assert leaves(stacks)["heavy"] / leaves(stacks)["light"] == pytest.approx(3, rel=0.3)
    assert {tuple(stack[1:3]) for stack in stacks if stack[0] in ("heavy", "light")} == {
        ("work", "main")}


def test_symfs_names_on_the_host_what_was_stripped_on_the_board(takes, tmp_path):
    assert not leaves(stacks_of("stripped", takes / "stripped.mcap"))["heavy"]
    shutil.copy(takes / "workload", tmp_path / "stripped")
    stacks = stacks_of("stripped", takes / "stripped.mcap", "--symfs", tmp_path)
    assert sum(stack[:3] == ["heavy", "work", "main"] for stack in stacks) > 150


@pytest.mark.parametrize("take", ["thumb.mcap", "armhf.mcap"])
def test_a_32_bit_program_gives_its_function_and_no_callers(takes, take):
    stacks = stacks_of("thumb", takes / take)
    assert stacks.count(["heavy"]) == leaves(stacks)["heavy"] > 150


def sleeps_in(take):
    return [stack for stack in stacks_of("workload", take, event="blocked_stack")
            if "do_nanosleep" in stack]


def test_with_no_flags_each_sleep_has_its_stack_in_the_kernel_and_the_program(takes):
    sleeps = sleeps_in(takes / "default.mcap")
    assert len(sleeps) == 20
    for stack in sleeps:
        assert stack[:3] == ["__schedule", "schedule", "do_nanosleep"]
        assert stack[stack.index("clock_nanosleep"):][:4] == [
            "clock_nanosleep", "nanosleep", "doze", "main"]
    assert any("vivid_thread_vid_cap" in stack for stack in stacks_of(
        "vivid-000-vid-c", takes / "default.mcap", event="blocked_stack"))
    assert report(takes / "refused.mcap")["profile"] is None
    evidence = json.loads((takes / "doctor.json").read_text())["evidence"]
    assert {each["state"] for each in evidence} == {"works"}


def test_without_ftrace_the_sleeps_are_still_seen(takes):
    result = report(takes / "no-ftrace.mcap")
    assert len(sleeps_in(takes / "no-ftrace.mcap")) == 20
    assert named(result["threads"], "workload")["sleeping_ns"] == pytest.approx(200e6, rel=0.1)
    assert any("without ftrace" in note["text"] for note in result["notes"])


def test_without_stacks_the_scheduler_is_still_traced(takes):
    result = report(takes / "container.mcap")
    assert result["profile"] is None and named(result["threads"], "camera")["running_ns"]
    assert any("no stacks" in note["text"] and "--pid=host" in note["text"]
               for note in result["notes"])
