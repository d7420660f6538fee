"""GStreamer, v4l2-ctl and ffmpeg, recorded live with a planted fault and without it."""

import re

import pytest

from guest import media
from harness import named, report

CAUSES = {
    "gst_disk": ("storage", "disk:src", r"Meanwhile dd .* to nullb0"),
    "v4l2ctl_disk": ("storage", "v4l2-ctl", r"Meanwhile dd .* to nullb0"),
    "gst_slow_element": ("sleep", "infer:src", r"slept for 5\d.*a frame|slept for 4[89]"),
    "gst_slow_downstream": ("sleep", "infer:src", r"while convert:src .* waited"),
    "gst_leaky_queue": ("sleep", "infer:src", r"^infer dropped .* in the element identity0"),
    "gst_mutex": ("sleep", "settings", r"in save_settings.* on a mutex"),
    "gst_fifo_hog": ("preempted", "stress-ng-cpu", r"real-time priority 50"),
    "gst_cpu_quota": ("throttled", "v4l2src0:src", r"/camera \(25.0 ms in every 500 ms"),
    "gst_swap": ("memory", "v4l2src0:src", r"swap"),
    "gst_slow_function": ("cpu", "v4l2src0:src", r"element videoscale0.*libgstvideo"),
    "gst_m2m": ("engine", None, r"video1"),
    "gst_slow_display": ("display", None, r"crtc0"),
    "gst_sensor": ("device", None, r"in the driver or the device"),
    "ffmpeg_x264": ("cpu", "ffmpeg", r"libx264"),
}


def take(name, level, folder):
    """The program's own account, socscope's count of the stream at risk, and its findings."""
    truth = media.record(name, level, folder)
    leaks = name == "gst_leaky_queue"
    assert truth["arrived"] + truth["lost"] * leaks == media.FRAMES
    result = report(folder / "socscope.mcap")
    stream = named(result["frame_streams"], "infer" if leaks else "video0")
    assert not any(other["dropped"] for other in result["frame_streams"]
                   if other is not stream and other["kind"] != "display")
    return truth, stream, result["findings"]


@pytest.mark.parametrize("name", media.SCENARIOS)
def test_fault(name, tmp_path):
    truth, stream, findings = take(name, media.SCENARIOS[name].fault, tmp_path)
    assert truth["lost"] > 0
    assert stream["dropped"] == truth["lost"]
    assert [{"after": gap["after_sequence"], "missing": gap["missing"]}
            for gap in stream["gaps"]] == truth["gaps"]
    kind, thread, words = CAUSES[name]
    (finding,) = (finding for finding in findings if finding["kind"] == "dropped_frames")
    assert (finding["cause"]["kind"], finding["cause"]["thread"]) == (kind, thread)
    assert re.search(words, finding["text"])


@pytest.mark.parametrize("name", media.SCENARIOS)
def test_control(name, tmp_path):
    truth, stream, findings = take(name, media.SCENARIOS[name].control, tmp_path)
    assert truth["lost"] == 0
    assert stream["frames"] >= media.FRAMES
    assert (stream["dropped"], stream["gaps"]) == (0, [])
    assert {finding["kind"] for finding in findings} <= {"late_frames"}
