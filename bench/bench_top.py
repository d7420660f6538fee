"""What top costs on a terminal at its default period, on a crowded system. Takes root."""

import contextlib
import os
import pty
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from measure import SOCSCOPE, Result, finish

IDLE_PROCESSES = 1000
SERVERS, DESCRIPTORS = 2, 9000
SECONDS = 30
SERVER = f"""
import os, resource, time
resource.setrlimit(resource.RLIMIT_NOFILE, ({2 * DESCRIPTORS},) * 2)
files = [os.dup(1) for _ in range({DESCRIPTORS})]
print(flush=True)
while True: time.sleep(0.1)
"""
# A stand-in for a GPU's node, in a mount namespace, makes top search the processes for its users.
NODE = "/dev/dri/renderD128"
WITH_NODE = ["unshare", "-m", "sh", "-c",
             f'mount -t tmpfs tmpfs /dev && mkdir /dev/dri /dev/shm && : >{NODE} && exec "$@"', "-"]


class Watched(NamedTuple):
    seconds: float  # of CPU, with its start and end
    start: float  # of those, before its first output
    mib: float


def watch() -> Watched:
    master, slave = pty.openpty()
    began = time.monotonic()
    top = subprocess.Popen([*WITH_NODE, SOCSCOPE, "top"], stdin=slave, stdout=slave,
                           start_new_session=True,
                           env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"})
    os.close(slave)
    drawn = os.read(master, 65536)
    start_ns = int(Path(f"/proc/{top.pid}/schedstat").read_text().split()[0])
    for until in (began + SECONDS / 2, began + SECONDS):
        while time.monotonic() < until:
            drawn += os.read(master, 65536)
        Path(f"/proc/{top.pid}/root{NODE}").read_bytes()  # as a program that starts to draw
    searches = Path("/proc") in map(Path.resolve, Path(f"/proc/{top.pid}/fd").iterdir())
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{top.pid}/status").read_text())[0]
    os.write(master, b"q")
    _, status, usage = os.wait4(top.pid, 0)
    if status or b"ENGINE" not in drawn or not searches:
        sys.exit("top failed, showed no engine, or did not search the processes")
    return Watched(usage.ru_utime + usage.ru_stime, start_ns / 1e9, int(peak) / 1024)


def start(stack: contextlib.ExitStack, *command: str,
          stdout: int | None = None) -> subprocess.Popen:
    process = stack.enter_context(subprocess.Popen(command, stdout=stdout))
    stack.callback(process.kill)
    return process


def main() -> None:
    with contextlib.ExitStack() as stack:
        for _ in range(IDLE_PROCESSES):
            start(stack, "sleep", str(10 * SECONDS))
        idle = watch()
        for _ in range(SERVERS):
            start(stack, sys.executable, "-c", SERVER, stdout=subprocess.PIPE).stdout.readline()
        busy = watch()
    whole, later = 100 * idle.seconds / SECONDS, 100 * (busy.seconds - busy.start) / SECONDS
    finish([Result(f"top, {IDLE_PROCESSES} idle processes",
                   f"{whole:.2f}% of a core, {idle.mib:.1f} MiB", "0.5%, 8 MiB",
                   whole < 0.5 and idle.mib < 8),
            Result(f"top, also {SERVERS} with {DESCRIPTORS} open files",
                   f"{later:.2f}% after {1000 * busy.start:.0f} ms to start, {busy.mib:.1f} MiB",
                   "0.5%, 8 MiB", later < 0.5 and busy.mib < 8)])


if __name__ == "__main__":
    main()
