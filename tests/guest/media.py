"""Records the scenarios of boards/media/scenario, and reads each program's own account of them."""

import json
import re
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from guest.machine import boot

FRAMES = 120


class Levels(NamedTuple):
    control: int  # loses no frames
    fault: int


SCENARIOS = {
    "gst_disk": Levels(0, 8),
    "v4l2ctl_disk": Levels(0, 8),
    "gst_slow_element": Levels(20, 50),
    "gst_slow_downstream": Levels(20, 50),
    "gst_leaky_queue": Levels(20, 50),
    "gst_mutex": Levels(10, 400),
    "gst_fifo_hog": Levels(10, 400),
    "gst_cpu_quota": Levels(100, 5),
    "gst_swap": Levels(0, 64),
    "gst_slow_function": Levels(360, 720),
    "gst_m2m": Levels(20, 50),
    "gst_slow_display": Levels(30, 60),
    "gst_sensor": Levels(0, 10),
    "ffmpeg_x264": Levels(0, 20),
}


def frame_numbers(log: str) -> list[int]:
    """The camera's numbers of the frames that reached the pipeline's end."""
    if numbers := re.findall(r"cap dqbuf:.*? seq: *(\d+)", log):
        return [int(number) for number in numbers]
    if times := re.findall(r"showinfo.* pts_time:([\d.]+)", log):
        # ffmpeg gives only times, at 60 fps, and vivid's second frame comes early.
        return list(accumulate((round(float(time) * 60) for time in times),
                               lambda last, number: max(number, last + 1)))
    # v4l2src gives frame 0 the offset 0, and every later frame its number plus one.
    return [max(int(offset) - 1, 0) for offset in re.findall(r"count: .*? offset: (\d+)", log)]


def account(log: str) -> dict:
    numbers = frame_numbers(log)
    gaps = [{"after": a, "missing": b - a - 1} for a, b in pairwise(numbers) if b > a + 1]
    return {"arrived": len(numbers), "lost": sum(gap["missing"] for gap in gaps), "gaps": gaps}


def record(name: str, level: int, folder: Path) -> dict:
    """The program's account of one boot. Leaves socscope.mcap, frames.log and truth.json."""
    boot("media", [
        "gst-inspect-1.0 >/dev/null",  # makes the registry of plugins
        f"socscope record -- sh -c 'scenario {name} {level} >frames.log 2>&1'"
        " || { tail frames.log; exit 1; }",
    ], GUEST_OUT=folder)
    truth = account((folder / "frames.log").read_text())
    (folder / "truth.json").write_text(json.dumps(truth) + "\n")
    return truth
