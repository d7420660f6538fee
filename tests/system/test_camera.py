"""Live recording of the real vivid driver, in virtual time. Its client knows what it missed."""

import json

import pytest

from guest.machine import boot
from harness import named, report, run

# Each stall ends midway between two frames, and the client's three other buffers hold the first
# three: 315 ms drop 6 frames, 415 ms drop 9, and 515 ms drop 12.
RUNS = {
    "plain": "socscope record -o plain -- camera 100 20:315",
    "stat": "socscope stat -f json -o stat -- camera 60 20:315",
    "drop": "socscope record -o drop --last 1s --trigger drop -- camera 160 120:515",
    "late": "socscope record -o late --trigger late --deadline 200ms -- camera 40 20:415",
    "hang": "socscope record -o hang --last 1s --trigger drop -- camera 40 20:3015",
    "exec": "socscope record --no-stacks -o exec -- sh -c 'sleep 2; exec camera 10'",
    "quit": "socscope record -o quit --trigger drop -- sh -c 'camera 10; sleep 4'",
}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """For each run, what the client printed and the file that socscope wrote."""
    folder = tmp_path_factory.mktemp("camera")
    boot("media", [*(f"{command} >{name}.truth" for name, command in RUNS.items()),
                   'test -z "$(ls /sys/kernel/tracing/instances)"'], GUEST_OUT=folder)
    return {name: (json.loads((folder / f"{name}.truth").read_text()), folder / name)
            for name in RUNS}


def video(result):
    return named(result["frame_streams"], "video0")


def gaps(result):
    return [(gap["after_sequence"], gap["missing"], gap["cause"]) for gap in video(result)["gaps"]]


def test_record_and_report_give_the_clients_counts(guest):
    truth, path = guest["plain"]
    result = report(path)
    assert truth == {"received": 100, "dropped": 6}
    assert (video(result)["frames"], video(result)["dropped"]) == (100, 6)
    assert gaps(result) == [(23, 6, "no_buffer")]
    assert any("camera" in finding["text"] and "sle" in finding["text"]
               for finding in result["findings"])


def test_captures_know_the_driver_and_the_processes(guest):
    for name in ("plain", "drop"):
        result = report(guest[name][1])
        assert (video(result)["driver"], video(result)["buffers"]) == ("vivid", 4)
        recorder = [thread for thread in result["threads"] if thread["name"] == "socscope"]
        assert len({thread["tid"] for thread in recorder}) > 1
        assert {thread["pid"] for thread in recorder} == {min(each["tid"] for each in recorder)}


def test_a_hung_application_fails_its_budget_and_fires_the_trigger(guest):
    path = guest["hang"][1]
    result = report(path)
    assert video(result)["dropped"] is None
    assert result["findings"][0]["kind"] == "stalled_stream"
    assert "slept" in result["findings"][0]["text"]
    assert any("stopped delivering" in note["text"] for note in result["notes"])
    run("report", "--budget", "dropped < 1", path, status=3)


def test_stat_gives_them_too(guest):
    truth, path = guest["stat"]
    stream = video(json.loads(path.read_text()))
    assert truth == {"received": 60, "dropped": 6}
    assert (stream["frames"], stream["dropped"]) == (60, 6)


def test_a_flight_recording_catches_the_stall_and_not_the_quiet_before(guest):
    truth, path = guest["drop"]
    result = report(path)
    assert truth == {"received": 160, "dropped": 12}
    assert gaps(result) == [(123, 12, "no_buffer")]
    assert any("dropped" in note["text"] for note in result["notes"])
    assert 0.9e9 < video(result)["gaps"][0]["time_ns"] < 2e9 and video(result)["frames"] < 100


def test_a_flight_recording_has_names_and_stacks_from_its_start(guest):
    path = guest["drop"][1]
    assert video(report(path))["driver"] == "vivid" and not report(path)["losses"]
    lines = run("dump", path).stdout.splitlines()
    for kind in ("v4l2_dqbuf", "blocked_stack"):
        first = next(line for line in lines if f" {kind}:" in line and " camera-" in line)
        assert float(first.split()[0]) < 0.05


def test_a_reader_that_ends_fires_no_trigger(guest):
    truth, path = guest["quit"]
    assert truth["received"] == 10 and not path.exists()


def test_an_old_thread_is_known_by_its_new_name_at_once(guest):
    lines = [line for line in run("dump", guest["exec"][1]).stdout.splitlines()
             if " v4l2_dqbuf:" in line]
    assert len(lines) == 10 and all(" camera-" in line for line in lines)


def test_a_late_frame_triggers_too(guest):
    truth, path = guest["late"]
    result = report("--deadline", "200ms", path)
    assert truth == {"received": 40, "dropped": 9}
    assert gaps(result) == [(23, 9, "no_buffer")]
    assert any("was late" in note["text"] for note in result["notes"])
    assert sorted(frame["sequence"] for frame in video(result)["late"]) == [21, 22, 23]
