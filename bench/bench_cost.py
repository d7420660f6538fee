"""What recording takes of an emulated board's one core, beside perf and trace-cmd.

Usage: bench_cost.py [CASE...]. The board counts instructions, so its idle time is repeatable. A
tool's cost is the idle time that a healthy pipeline no longer leaves, the kernel's part included.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import REPO, SOCSCOPE, Result, finish

sys.path.insert(0, str(REPO / "tests"))

from guest.machine import boot  # noqa: E402

SETTLE_SECONDS = 5
SECONDS = 30
SCRAPE_SECONDS = 15

# Four streaming threads.
PIPELINE = ("gst-launch-1.0 -q v4l2src ! video/x-raw,format=YUY2,width=320,height=180,"
            "framerate=30/1 ! queue ! videoconvert ! video/x-raw,format=I420 ! queue ! jpegenc ! "
            "queue ! fakesink")
PEERS_EVENTS = ("-e sched:sched_switch -e sched:sched_waking -e v4l2:v4l2_dqbuf "
                "-e vb2:vb2_buf_queue -e vb2:vb2_buf_done -e vb2:vb2_dqbuf")
SCRAPE = "wget -qO metrics http://127.0.0.1:9747/metrics"


class Case(NamedTuple):
    work: str
    command: str  # the pipeline runs beside it, unless it is part of it
    target: float | None = None  # in % of the core
    file: str = ""  # that it writes as it goes
    now_and_then: str = ":"


CASES = {
    "record": Case("record", "socscope record -o record.mcap", 1.0, "record.mcap"),
    "tracer": Case("record -- PIPELINE", f"socscope record -o tracer.mcap -- {PIPELINE}", 1.0,
                   "tracer.mcap"),
    "no-stacks": Case("record --no-stacks", "socscope record --no-stacks -o no-stacks.mcap", 1.0,
                      "no-stacks.mcap"),
    "flight": Case("record --trigger drop", "socscope record --trigger drop", 1.5),
    "condition": Case("record --trigger EXPRESSION", "socscope record --trigger 'ram.memory > 2GB'",
                      1.5),
    "serve": Case("serve", "socscope serve", 1.5, now_and_then=SCRAPE),
    "perf": Case("perf record -a -g",
                 f"perf record -a -g -e cpu-clock/freq=999/ {PEERS_EVENTS}", file="perf.data"),
    # Last, since it leaves its events enabled, which would add to the cost of the others.
    "trace-cmd": Case("trace-cmd record", f"trace-cmd record {PEERS_EVENTS}",
                      file="trace.dat.cpu0"),
}
ALONE = Case("the pipeline alone", PIPELINE)


class Reading(NamedTuple):
    busy: float  # in % of the core
    bytes_per_second: float


def script(name: str, case: Case) -> list[str]:
    # /proc/uptime has the same idle time, but only to 10 ms.
    look = (f"echo {name} $(awk '/^now at|(idle|iowait)_sleeptime/ {{ print $(NF - 1) }}' "
            f"/proc/timer_list) $(stat -c %s {case.file or '/dev/null'})")
    commands = [case.command] if PIPELINE in case.command else [PIPELINE, case.command]
    return [
        "started=",
        *(f'{command} >>{name}.log 2>&1 & started="$! $started"; sleep {SETTLE_SECONDS}'
          for command in commands),
        # The kernel's first connection sets up its tables.
        case.now_and_then,
        look,
        *[f"{case.now_and_then}; sleep {SCRAPE_SECONDS}"] * (SECONDS // SCRAPE_SECONDS),
        look,
        # trace-cmd ends in order only for SIGINT, and gst-launch-1.0 ignores that here.
        f"for id in $started; do kill {'-INT ' * (name == 'trace-cmd')}$id; sleep 1;"
        " kill $id 2>/dev/null || :; wait $id 2>/dev/null || :; done",
    ]


def reading(name: str, output: str) -> Reading:
    first, last = ([int(word) for word in line.split()[1:]]
                   for line in output.splitlines() if line.startswith(f"{name} "))
    elapsed, idle, iowait, size = (after - before for before, after in zip(first, last))
    return Reading(100 * (1 - (idle + iowait) / elapsed), size / elapsed * 1e9)


def is_whole(name: str, folder: Path) -> bool:
    """A tool that saw no frames, or lost data, is cheap for the wrong reason."""
    if name == "serve":
        return "video0" in (folder / "metrics").read_text()
    if not CASES[name].file:
        log = (folder / f"{name}.log").read_text()
        return "no trigger fired" in log and "no frames so far" not in log
    report = json.loads(subprocess.check_output(
        [SOCSCOPE, "report", "-f", "json", folder / CASES[name].file]))
    camera = next(stream for stream in report["frame_streams"] if stream["kind"] == "camera")
    return camera["frames"] > 30 * SECONDS and camera["dropped"] == 0 and not report["losses"]


def result(name: str, output: str, folder: Path) -> Result:
    case, measured = CASES[name], reading(name, output)
    cost = measured.busy - reading("alone", output).busy
    text = f"{cost:.2f} % of the core"
    if case.file:
        text += f", {measured.bytes_per_second / 1000:.1f} kB a second"
    if case.target is None:
        return Result(case.work, text, "a peer", True)
    if not is_whole(name, folder):
        return Result(case.work, text, "every frame, no loss", False)
    return Result(case.work, text, f"{case.target} %", cost <= case.target)


def main() -> None:
    names = sorted(sys.argv[1:] or CASES, key=list(CASES).index)
    commands = ["ip link set lo up", "gst-inspect-1.0 >/dev/null", *script("alone", ALONE)]
    for name in names:
        commands += script(name, CASES[name])
    with tempfile.TemporaryDirectory() as folder:
        output = boot("media", commands, GUEST_OUT=folder, GUEST_PERF=1, GUEST_TRACE_CMD=1,
                      GUEST_SECONDS=1200)
        print(f"{ALONE.work} takes {reading('alone', output).busy:.2f} % of the core")
        finish([result(name, output, Path(folder)) for name in names])


if __name__ == "__main__":
    main()
