"""What the benchmarks share: the cost of a command, and a table of results against targets."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

REPO = Path(__file__).resolve().parent.parent
SOCSCOPE = REPO / "build/socscope"


class Cost(NamedTuple):
    seconds: float  # of CPU, user and system
    mib: float  # peak resident memory


class Result(NamedTuple):
    work: str
    measured: str
    target: str
    met: bool


def cost(*command: str | Path, runs: int = 3) -> Cost:
    """The least of several runs, since other work only adds."""
    costs = []
    for _ in range(runs):
        # Through time(1), whose small fork does not hand the child Python's memory as its peak.
        with subprocess.Popen(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command[0]} failed: {errors}")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, int(errors.split()[-1]) / 1024))
    return min(costs)


def growth(work: str, small: Cost, large: Cost) -> Result:
    """For ten times the input. The margins are for noise, and for buffers that fill late."""
    ratio = large.seconds / small.seconds
    return Result(f"{work}, 10x the input",
                  f"{ratio:.1f}x the time, {small.mib:.1f} to {large.mib:.1f} MiB",
                  "10x, flat memory", ratio <= 13 and large.mib <= 1.25 * small.mib + 1)


def finish(results: list[Result]) -> None:
    for result in results:
        print(f"{result.work:34} {result.measured:44} target: {result.target:22}"
              f"{'' if result.met else ' MISSED'}".rstrip())
    sys.exit(0 if all(result.met for result in results) else 1)
