"""Missed flips of the real vkms driver, and faults in a real kernel's log."""

import pytest

from guest import media
from guest.machine import boot
from harness import named, report

OVERFLOW = "imx7-csi 32e20000.csi: Rx fifo overflow"


def show(level, folder):
    """How many frames kmssink says that it threw away, the display's stream, and the report."""
    media.record("gst_missed_vblank", level, folder)
    result = report(folder / "socscope.mcap")
    assert named(result["frame_streams"], "video0")["dropped"] == 0
    return ((folder / "frames.log").read_text().count('"kmssink0" (qos)'),
            named(result["frame_streams"], "crtc0"), result)


def test_a_hog_makes_flips_miss(tmp_path):
    """Whether a late frame is thrown away or shown depends on where the bursts fall."""
    too_late, display, result = show(130, tmp_path)
    assert display["dropped"] + display["dropped_upstream"] + len(display["late"]) >= 3
    assert 0 <= sum(stream["dropped"] for stream in result["frame_streams"]) - too_late <= 1
    assert any("crtc0" in each["text"] and each["cause"]["thread"] == "stress-ng-cpu"
               for each in result["findings"])


def test_an_even_cadence_misses_nothing(tmp_path):
    """Setting the mode can cost the very first frame, by where in a refresh the run starts."""
    too_late, display, result = show(2, tmp_path)
    first = (tmp_path / "frames.log").read_text().count("processed=(guint64)0, dropped=(guint64)1;")
    assert (too_late, display["dropped"], len(result["findings"])) == (first, 0, first)
    assert display["refresh_hz"] == pytest.approx(49.26, abs=0.05)
    assert display["fps"] == pytest.approx(25, abs=0.5)


def test_a_drop_in_the_device_quotes_the_kernel_log(tmp_path):
    boot("media", [
        "v4l2-ctl -c percentage_of_dropped_buffers=20",
        f"(for i in $(seq 40); do echo '{OVERFLOW}' >/dev/kmsg; echo secret >/dev/kmsg;"
        " usleep 50000; done) &",
        "socscope record -- v4l2-ctl -p 30 --stream-mmap --stream-count=40 >/dev/null 2>&1",
        "wait",
        "dmesg >dmesg.txt",
    ], GUEST_OUT=tmp_path)
    finding = report(tmp_path / "socscope.mcap")["findings"][0]
    assert finding["cause"]["kind"] == "device" and OVERFLOW in finding["text"]
    assert "secret" not in str(report(tmp_path / "socscope.mcap"))
    (finding,) = report(tmp_path / "dmesg.txt")["findings"]
    assert finding["evidence"][0]["value"] == 40
