"""GStreamer, v4l2-ctl and ffmpeg, recorded live with a planted fault and without it."""

import pytest

from guest import media
from harness import named, report


def take(name, level, folder):
    """The program's own account, socscope's count of the camera, and its kinds of finding."""
    truth = media.record(name, level, folder)
    assert truth["arrived"] == media.FRAMES
    result = report(folder / "socscope.mcap")
    return (truth, named(result["frame_streams"], "video0"),
            {finding["kind"] for finding in result["findings"]})


@pytest.mark.parametrize("name", media.SCENARIOS)
def test_fault(name, tmp_path):
    truth, camera, findings = take(name, media.SCENARIOS[name].fault, tmp_path)
    assert truth["lost"] > 0
    assert camera["dropped"] == truth["lost"]
    assert [{"after": gap["after_sequence"], "missing": gap["missing"]}
            for gap in camera["gaps"]] == truth["gaps"]
    assert "dropped_frames" in findings


@pytest.mark.parametrize("name", media.SCENARIOS)
def test_control(name, tmp_path):
    truth, camera, findings = take(name, media.SCENARIOS[name].control, tmp_path)
    assert truth["lost"] == 0
    assert camera["frames"] >= media.FRAMES
    assert (camera["dropped"], camera["gaps"]) == (0, [])
    assert "dropped_frames" not in findings
