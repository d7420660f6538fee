"""What top costs on a terminal at its default period, with 1000 idle processes present."""

import contextlib
import os
import pty
import re
import subprocess
import sys
import time
from pathlib import Path

from measure import SOCSCOPE, Result, finish

IDLE_PROCESSES = 1000
SECONDS = 30


def watch() -> tuple[float, float]:
    """Its share of a core in percent, with its start and end, and its peak memory in MiB."""
    master, slave = pty.openpty()
    began = time.monotonic()
    top = subprocess.Popen([SOCSCOPE, "top"], stdin=slave, stdout=slave, start_new_session=True,
                           env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"})
    os.close(slave)
    drawn = b""
    while time.monotonic() < began + SECONDS:
        drawn += os.read(master, 65536)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{top.pid}/status").read_text())[0]
    os.write(master, b"q")
    _, status, usage = os.wait4(top.pid, 0)
    if status or b"ENGINE" not in drawn:
        sys.exit("top failed, or showed no engine")
    return 100 * (usage.ru_utime + usage.ru_stime) / SECONDS, int(peak) / 1024


def main() -> None:
    with contextlib.ExitStack() as stack:
        for _ in range(IDLE_PROCESSES):
            idler = stack.enter_context(subprocess.Popen(["sleep", str(10 * SECONDS)]))
            stack.callback(idler.kill)
        percent, mib = watch()
    finish([Result(f"top, {IDLE_PROCESSES} idle processes",
                   f"{percent:.2f}% of a core, {mib:.1f} MiB", "0.5%, 8 MiB",
                   percent < 0.5 and mib < 8)])


if __name__ == "__main__":
    main()
