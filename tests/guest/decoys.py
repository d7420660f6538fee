"""Records the faults of boards/media/decoy, and says what each must be blamed on."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from guest.machine import boot


class Decoy(NamedTuple):
    causes: list[dict]  # of the findings on dropped frames, in any order; values are patterns
    says: str = ""
    never: str = ""  # a kind of cause
    cpus: int = 1
    cameras: int = 1


HOG = {"kind": "preempted", "thread": "stress-ng.*"}
DENOISE = {"kind": "cpu", "function": "denoise"}
HELPER = {"thread": "helper"}

DECOYS = {
    "usual_sleep": Decoy([DENOISE]),
    "usual_work": Decoy([{"kind": "sleep", "thread": "client"}]),
    "usual_function": Decoy([DENOISE]),
    "usual_work_of_helper": Decoy([{"kind": "sleep"} | HELPER]),
    "fresh_memory": Decoy([{"kind": "memory", "function": "touch"}]),
    "over_tcp": Decoy([DENOISE | HELPER]),
    "behind_writeback": Decoy([{"kind": "storage", "resource": "nullb0"} | HELPER],
                              says=r"Meanwhile dd \(\d+\) wrote"),
    "bystanders": Decoy([{"kind": "sleep"} | HELPER]),
    "quota_beside_hog": Decoy([{"kind": "throttled", "resource": "/camera"}]),
    "light_cgroup": Decoy([HOG]),
    "crowd": Decoy([HOG], says="and others"),
    "two_faults": Decoy([{"kind": "stopped"}, HOG], says="freezer"),
    "never_healthy": Decoy([DENOISE | HELPER]),
    "hog_on_own_cpu": Decoy([HOG], never="throttled", cpus=2),
    "hog_on_other_cpu": Decoy([{"kind": "sleep", "thread": "client"}], never="throttled", cpus=2),
    "fault_each": Decoy([{"kind": "sleep"}, DENOISE], cameras=2),
    "fault_for_both": Decoy([HOG], says=r"video\d dropped .* and video\d dropped", cameras=2),
}


def record(name: str, folder: Path) -> dict[str, int]:
    """The frames that each camera lost, by the client's account. Leaves socscope.mcap."""
    boot("media", [f"socscope record -- sh -c 'decoy {name} >frames.log 2>&1'"
                   " || { tail frames.log; exit 1; }"],
         GUEST_OUT=folder, GUEST_CPUS=DECOYS[name].cpus, GUEST_CAMERAS=DECOYS[name].cameras)
    numbers: dict[str, list[int]] = {}
    for camera, number in re.findall(r"/dev/(\w+) .* seq: (\d+)",
                                     (folder / "frames.log").read_text()):
        numbers.setdefault(camera, []).append(int(number))
    return {camera: sum(max(b - a - 1, 0) for a, b in pairwise(taken))
            for camera, taken in numbers.items()}
