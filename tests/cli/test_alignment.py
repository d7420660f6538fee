"""Files of one run share a timeline."""

import json

import pytest

from harness import report, run, write
from made_traces import trace_line
from perfetto_traces import BOOTTIME, MONOTONIC, MS, bundles, snapshot, trace
from schedules import Schedule

SLEPT_NS = 7000 * MS  # by which the boot clock is ahead of the monotonic one


def camera_text():
    """From 100 s on. The client's frame 50 takes from 102.040 s to 102.340 s."""
    return Schedule().play(lambda ms, frame: ms + (300 if frame == 50 else 2)).text()


@pytest.fixture(name="files")
def make_files(tmp_path):
    def spans(name, start_s, clock="LINUX_CLOCK_MONOTONIC"):
        """One whose second span is that work."""
        events = [{"ph": "X", "name": span, "pid": 100, "tid": 100, "ts": start_s * 1e6 + us,
                   "dur": length}
                  for span, us, length in (("setup", 0, 5), ("decode", 1_040_100, 299_000))]
        return write(tmp_path / name, {"traceEvents": events, "metadata": {"clock-domain": clock}})

    (tmp_path / "trace.txt").write_bytes(camera_text())
    (tmp_path / "trace.pftrace").write_bytes(
        trace(snapshot({BOOTTIME: SLEPT_NS, MONOTONIC: 0}), *bundles(camera_text())))
    return tmp_path, spans


def outcome(*arguments):
    """Whether all are aligned, and whether the span was found in the gap."""
    result = report(*arguments)
    return (all(each["aligned"] for each in result["inputs"]),
            "its span decode" in result["findings"][0]["text"],
            " ".join(note["text"] for note in result["notes"]))


def test_files_line_up_by_a_clock_that_both_know(files):
    folder, spans = files
    inputs = spans("app.json", 94), folder / "trace.pftrace"
    aligned, found, notes = outcome(*inputs)
    assert aligned and found and "--align none" in notes
    assert outcome("--align", "none", *inputs)[:2] == (False, False)


@pytest.mark.parametrize("start_s", [20, 90, 200])
def test_files_that_do_not_overlap_stay_apart(files, start_s):
    folder, spans = files
    aligned, _, notes = outcome(folder / "trace.pftrace", spans("app.json", start_s))
    assert not aligned and "kept apart" in notes


def test_the_user_lines_up_files_that_do_not_name_their_clocks(files):
    folder, spans = files
    inputs = folder / "trace.txt", spans("app.json", 101, "other")
    aligned, _, notes = outcome(*inputs)
    assert not aligned and "--align clocks" in notes
    assert outcome("--align", "clocks", *inputs)[:2] == (True, True)


def test_starts_and_offsets_are_kept_in_a_capture(files):
    folder, spans = files
    inputs = folder / "trace.txt", spans("app.json", 5000, "other")
    assert outcome("--align", "starts", *inputs)[:2] == (True, False)
    for options in (["--align", "starts", "--offset", f"{inputs[1]}=999ms"],
                    ["--offset", f"{inputs[1]}=-4899"], ["--offset", f"{inputs[0]}=4899s"]):
        assert outcome(*options, *inputs)[:2] == (True, True)
    run("export", "-o", folder / "both.mcap", *options, *inputs)
    assert outcome(folder / "both.mcap")[:2] == (True, True)
    assert "is not one of the files" in run("report", "--offset", "x=1", *inputs, status=1).stderr


def test_what_two_files_both_tell_counts_once(files):
    folder, _ = files
    alone = report(folder / "trace.pftrace")
    both = report("--offset", f"{folder}/trace.txt=1us", folder / "trace.pftrace",
                  folder / "trace.txt")
    assert both["threads"][0]["running_ns"] == pytest.approx(
        alone["threads"][0]["running_ns"], abs=1000)
    (stream,) = both["frame_streams"]
    assert (stream["frames"], stream["dropped"]) == (80, alone["frame_streams"][0]["dropped"])


def test_a_thread_is_not_taken_to_run_on_after_its_trace_ends(tmp_path):
    switch = "prev_comm=a prev_pid=1 prev_prio=1 prev_state=S ==> next_comm=b next_pid=2"
    text = write(tmp_path / "trace.txt", trace_line(0, "sched_switch", switch)
                 + trace_line(10 * MS, "sched_waking", "comm=a pid=1 prio=120", "b-2"))
    spans = write(tmp_path / "app.json", json.dumps(
        [{"ph": phase, "name": "a", "pid": 9, "ts": us} for phase, us in (("B", 0), ("E", 9e6))]))
    assert report("--align", "starts", text, spans)["threads"][0]["running_ns"] == 10 * MS
