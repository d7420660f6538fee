"""trace-cmd as the judge of what a trace.dat holds, and the static arm64 program, emulated."""

import re
import subprocess

import pytest

from harness import DATA, EXAMPLES, REPO, UNSHARED, dump, run

STALL3 = EXAMPLES / "traces/stall3.dat"
TRACES = [STALL3, DATA / "v4l2/v6.dat"]
LINE = re.compile(r"-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+): +(.*)")


def trace_cmd(*arguments):
    return subprocess.run([*UNSHARED, "trace-cmd", *arguments], capture_output=True, text=True,
                          check=True).stdout


def value_of(text):
    return int(text, 0) if re.fullmatch(r"-?\d+|0x[0-9a-f]+", text) else text


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
def test_every_field_of_every_event(path):
    theirs = []
    for tid, cpu, seconds, ns, event, body in LINE.findall(trace_cmd("report", "-tNR", path)):
        fields = re.findall(r"(\w+)=(.*?)(?= \w+=|$)", body)
        theirs.append((int(tid), int(cpu), int(seconds + ns), event,
                       {name: value_of(value) for name, value in fields}))
    assert len(theirs) > 600
    assert theirs == [(r["tid"], r["cpu"], r["raw_time"], r["event"], r["fields"])
                      for r in dump(path)]


@pytest.mark.parametrize("version, compression", [("6", "none"), ("7", "none"), ("7", "zstd")])
def test_every_container_that_it_writes(tmp_path, version, compression):
    for path in TRACES:
        converted = tmp_path / path.name
        trace_cmd("convert", "-i", path, "-o", converted, "--file-version", version,
                  "--compression", compression)
        assert dump(converted) == dump(path)


def test_the_arm64_program_is_static_and_agrees():
    program = REPO / "build-arm64/socscope"
    assert "INTERP" not in subprocess.check_output(["readelf", "-l", program], text=True)
    arguments = ["report", "-f", "json", STALL3, *EXAMPLES.glob("traces/tegra-synthetic/*.bin")]
    theirs = subprocess.check_output(["qemu-aarch64", program, *arguments], text=True)
    assert theirs == run(*arguments).stdout
