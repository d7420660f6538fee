"""Kernel traces from real devices, against what Perfetto's reader and trace-cmd find in them."""

import zipfile
from collections import Counter

from pytest import approx

from harness import dump, named, report, shared
from made_traces import MS


def real(name):
    return shared(f"corpus/real/{name}")


def finished(result, name):
    """The count and the milliseconds of a name's finished spans, in all processes."""
    rows = [(span["count"] - span["truncated"], span["run_ns"]["mean"])
            for span in result["spans"] if span["name"] == name]
    return sum(count for count, _ in rows), sum(count * mean for count, mean in rows) / MS


def clocks(result):
    return [(each["min"] / 1000, each["max"] / 1000)
            for each in sorted(result["counters"], key=lambda each: each["labels"].get("core", ""))
            if each["name"] == "cpufreq.frequency"]


def length(result):
    return result["duration_ns"] / 1e9


def test_android_drawing_frames():
    result = report(real("ftrace-text/catapult-atrace-marks.txt.zst"))
    assert report(real("ftrace-text/catapult-atrace-marks.ctrace"))["spans"] == result["spans"]
    assert sum(span["count"] for span in result["spans"]) == 480
    assert sum(span["truncated"] for span in result["spans"]) == 8
    assert len(dump("--samples", real("ftrace-text/catapult-atrace-marks.ctrace"))) == 88
    for name, expected in {"DrawFrame": (14, 85.446), "Choreographer#doFrame": (15, 65.747),
                           "traversal": (14, 52.218),
                           "flush drawing commands": (14, 41.543)}.items():
        assert finished(result, name) == approx(expected, rel=0.001)
    assert length(result) == approx(0.998, abs=0.001) and result["losses"] == []


def test_a_snapdragon_phone():
    result = report(path := real("ftrace-text/trappy-surfaceflinger.txt.zst"))
    running = {thread["tid"]: thread["running_ns"] / MS for thread in result["threads"]}
    assert sum(span["count"] for span in result["spans"]) == 70
    assert finished(result, "query") == approx((13, 0.4), rel=0.02)
    assert (running[1165], running[105]) == approx((15.105, 13.128), rel=0.001)
    assert clocks(result) == [(300000, 518400)] * 4 + [(300000, 499200)] * 4
    assert sum("clk.frequency" in str(sample) for sample in dump("--samples", path)) == 88


def test_a_schedule_with_raw_states():
    path = real("ftrace-text/lisa-sched.txt.zst")
    result = report(path)
    assert Counter(record["event"] for record in dump(path)) == {
        "sched_switch": 1856, "sched_wakeup": 1068, "print": 14, "sched_overutilized": 3}
    assert length(result) == approx(6.676, abs=0.001) and result["losses"] == []


def test_an_arm64_trace_dat():
    result = report(real("trace-dat/lisa-sched-load.dat"))
    assert clocks(result) == [(450000, top * 1000) for top in (850, 800, 800, 850, 850, 850)]
    assert length(result) == approx(0.428, abs=0.001) and result["losses"] == []


def test_a_trace_of_gpuvis():
    with zipfile.ZipFile(real("trace-dat/gpuvis-amdgpu.zip")) as archive:
        result = report("-", stdin=archive.read("traces_x/amdgpu.dat"))
    assert length(result) == approx(3.549, abs=0.001) and result["losses"] == []
    assert [each["pid"] for each in result["threads"] if each["tid"] == 25155] == [25118]
    # Of the 693 jobs that ran, the others were signalled on a CPU whose events start late.
    assert named(result["engines"], "gfx")["tasks"] == 639
    assert named(result["loads"], "GPU")["load_percent"] == approx(48.8, abs=0.1)
    assert any("--time 1.173," in note["text"] for note in result["notes"])
