"""stat, record and list beside perf and trace-cmd, and the arm64 program's size. Takes root."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import REPO, SOCSCOPE, Result, cost, finish

STAT_SECONDS, INTERVAL_MS = 10, 10
SCHEDULER_EVENTS = ("sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup")
ROUND_TRIPS = 400_000


class Recording(NamedTuple):
    seconds: float  # of the recorder's CPU, without the workload's
    events: int
    lost: int

    def ns_per_event(self) -> float:
        return 1e9 * self.seconds / self.events


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def stat(folder: Path) -> list[Result]:
    has_tsc = Path("/sys/bus/event_source/devices/msr/events/tsc").exists()
    events = "{cpu-clock,cs,faults" + ",msr/tsc/" * has_tsc + "}"
    common = ("stat", "-a", "-I", str(INTERVAL_MS), "-e", events)
    workload = ("--", "sleep", str(STAT_SECONDS))
    peer = cost("perf", *common, "-x,", "-o", folder / "perf.csv", *workload, runs=2)
    ours = cost(SOCSCOPE, *common, "-o", folder / "stat.csv", *workload, runs=2)
    with open(folder / "stat.csv") as rows:
        ends = [int(row["time_ns"]) for row in csv.DictReader(rows) if row["name"] == "cs"]
    due = STAT_SECONDS * 1000 // INTERVAL_MS
    reported = {round(end / (INTERVAL_MS * 1e6)) for end in ends}
    missed = len(set(range(1, due)) - reported)
    cpu, memory = ours.seconds / peer.seconds, ours.mib / peer.mib
    work = f"stat -I {INTERVAL_MS}"
    return [
        Result(f"{work}, CPU", f"{cpu:.2f} of perf's {100 * peer.seconds / STAT_SECONDS:.2f}% "
               "of a core", "0.6", cpu <= 0.6),
        Result(f"{work}, memory", f"{memory:.2f} of perf's {peer.mib:.1f} MiB", "0.33",
               memory <= 1 / 3),
        Result(f"{work}, intervals", f"{missed} of {due} missed", "none", not missed),
    ]


def record_storm(folder: Path, wrapper: list[Path], *recorder: str | Path) -> float:
    """Its CPU seconds. Its own command only waits, so that the workload's time is not in them."""
    events = [word for event in SCHEDULER_EVENTS for word in ("-e", event)]
    with subprocess.Popen([*wrapper, "/usr/bin/time", "-f", "%U %S", "-o", folder / "time",
                           *recorder, *events, "/bin/sh", "-c", "echo ready; /bin/cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        if "ready\n" in process.stdout:
            storms = [subprocess.Popen(["taskset", "-c", str(cpu), "perf", "bench", "sched", "pipe",
                                        "-l", str(ROUND_TRIPS)], stdout=subprocess.DEVNULL)
                      for cpu in os.sched_getaffinity(0)]
            for storm in storms:
                storm.wait()
        said = process.communicate()[0]
    if process.returncode:
        sys.exit(f"{recorder[0]} failed: {said}")
    return sum(map(float, (folder / "time").read_text().split()))


def record_with_peer(folder: Path) -> Recording:
    seconds = record_storm(folder, [REPO / "bench/in-instance"], "trace-cmd", "record", "-o",
                           folder / "peer.dat")
    statistics = output("trace-cmd", "report", "--stat", folder / "peer.dat")

    def total(keys: str) -> int:
        return sum(map(int, re.findall(rf"^(?:{keys}): (\d+)", statistics, re.M)))

    return Recording(seconds, total("read events"), total("overrun|commit overrun|dropped events"))


def record_with_socscope(folder: Path) -> Recording:
    seconds = record_storm(folder, [], SOCSCOPE, "record", "-o", folder / "ours.mcap")
    report = json.loads(output(SOCSCOPE, "report", "-f", "json", folder / "ours.mcap"))
    return Recording(seconds, sum(int(counter["total"]) for counter in report["counters"]),
                     sum(loss["records"] or 1 for loss in report["losses"]
                         if loss["source"] == "ftrace"))


def record(folder: Path) -> list[Result]:
    peer, ours = (min((recorder(folder) for _ in range(2)), key=Recording.ns_per_event)
                  for recorder in (record_with_peer, record_with_socscope))
    return [
        Result("record, CPU per event",
               f"{ours.ns_per_event():.0f} ns; trace-cmd {peer.ns_per_event():.0f} ns", "no more",
               ours.ns_per_event() <= peer.ns_per_event()),
        Result("record, events lost",
               f"{ours.lost} of {(ours.events + ours.lost) / 1e6:.1f} M; "
               f"trace-cmd {peer.lost} of {(peer.events + peer.lost) / 1e6:.1f} M", "no more",
               ours.lost <= peer.lost),
    ]


def list_events() -> Result:
    peer, ours = cost("perf", "list", runs=20), cost(SOCSCOPE, "list", runs=20)
    ratio = peer.seconds / ours.seconds
    return Result("list", f"{ratio:.1f}x faster ({1000 * ours.seconds:.1f} ms)", "5x", ratio >= 5)


def size(folder: Path) -> Result:
    output("aarch64-linux-gnu-strip", "-o", folder / "socscope", REPO / "build-arm64/socscope")
    megabytes = (folder / "socscope").stat().st_size / 1e6
    return Result("static arm64 program, stripped", f"{megabytes:.2f} MB", "6 MB", megabytes <= 6)


def main() -> None:
    # perf mounts tracefs, and leaves it mounted.
    if sys.argv[1:] != ["--unshared"]:
        os.execvp("unshare", ["unshare", "-m", sys.executable, __file__, "--unshared"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        finish([*stat(folder), *record(folder), list_events(), size(folder)])


if __name__ == "__main__":
    main()
