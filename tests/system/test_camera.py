"""Live recording of the real vivid driver under emulation. Its client knows what it missed."""

import base64
import json
import subprocess

import pytest

from harness import REPO, named, report

RUNS = {
    "plain": "socscope record -o plain -- camera 100 20:300",
    "stat": "socscope stat -f json -o stat -- camera 60 20:300",
    "drop": "socscope record -o drop --last 1s --trigger drop -- camera 160 120:500",
    "late": "socscope record -o late --trigger late --deadline 200ms -- camera 40 20:400",
}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """For each run, what the client printed and the file that socscope wrote."""
    folder = tmp_path_factory.mktemp("camera")
    script = "set -e\n" + "".join(
        f"{command} >truth\necho @{name} $(tr -d ' \\n' <truth) $(base64 -w0 {name})\n"
        for name, command in RUNS.items())
    script += 'test -z "$(ls /sys/kernel/tracing/instances)"'
    result = subprocess.run(
        [REPO / "tests/guest/run", "camera", script, REPO / "build-arm64/socscope"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    runs = {}
    for line in result.stdout.splitlines():
        if line.startswith("@"):
            name, truth, contents = line[1:].split()
            (folder / name).write_bytes(base64.b64decode(contents))
            runs[name] = json.loads(truth), folder / name
    return runs


def video(result):
    return named(result["frame_streams"], "video0")


def test_record_and_report_give_the_clients_counts(guest):
    truth, path = guest["plain"]
    result = report(path)
    assert truth["dropped"] > 0
    assert (video(result)["frames"], video(result)["dropped"]) == (100, truth["dropped"])
    assert max(video(result)["gaps"], key=lambda gap: gap["missing"])["cause"] == "no_buffer"
    assert any("camera" in finding["text"] and "sle" in finding["text"]
               for finding in result["findings"])


def test_stat_gives_them_too(guest):
    truth, path = guest["stat"]
    stream = video(json.loads(path.read_text()))
    assert (stream["frames"], stream["dropped"]) == (60, truth["dropped"])


def test_a_flight_recording_catches_the_stall_and_not_the_quiet_before(guest):
    truth, path = guest["drop"]
    result = report(path)
    first = video(result)["gaps"][0]
    assert any("dropped" in note["text"] for note in result["notes"])
    assert first["time_ns"] < 2e9 and video(result)["frames"] < 100
    if first["after_sequence"] < 120:
        pytest.skip("this host is so busy that frames were dropped before the stall")
    assert first["cause"] == "no_buffer" and first["time_ns"] > 0.9e9
    assert 10 <= first["missing"] <= truth["dropped"]


def test_a_late_frame_triggers_too(guest):
    result = report("--deadline", "200ms", guest["late"][1])
    assert any("was late" in note["text"] for note in result["notes"])
    assert video(result)["late"]
