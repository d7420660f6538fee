"""What one event costs an application, beside an enabled LTTng-UST tracepoint of equal fields."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, finish

PROGRAM = REPO / "build/bench/emit_cost"


def lttng(*arguments: str, check: bool = True) -> bool:
    return not subprocess.run(["lttng", "--no-sessiond", *arguments], capture_output=True,
                              check=check).returncode


@contextlib.contextmanager
def lttng_session() -> Iterator[None]:
    """In snapshot mode, LTTng's cheapest: its rings are overwritten and nobody reads them."""
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"]) as daemon:
        try:
            while not lttng("list", check=False):
                if daemon.poll() is not None:
                    sys.exit("lttng-sessiond did not start")
                time.sleep(0.1)
            lttng("create", "bench", "--snapshot")
            lttng("enable-event", "--userspace", "bench:frame")
            lttng("start")
            yield
        finally:
            daemon.terminate()


def compare(work: str, *prefix: str | Path) -> Result:
    output = subprocess.run([*prefix, PROGRAM], capture_output=True, check=True, text=True).stdout
    rounds = [[float(word) for word in line.split()] for line in output.splitlines()]
    ours, theirs, clock = map(statistics.median, zip(*rounds))
    return Result(work, f"{ours:.0f} ns (clock {clock:.0f}), {ours / theirs:.2f} of LTTng's "
                  f"{theirs:.0f} ns", "at most 0.33", ours <= theirs / 3)


def main() -> None:
    # Root's daemon ignores LTTNG_HOME, so it gets a /run and a /dev/shm of its own.
    if os.geteuid() == 0 and "--private" not in sys.argv:
        script = 'mount -t tmpfs run /run && mount -t tmpfs shm /dev/shm && exec "$@" --private'
        os.execvp("unshare", ["unshare", "--mount", "sh", "-c", script, "sh", sys.executable,
                              __file__])
    with tempfile.TemporaryDirectory() as home:
        os.environ["LTTNG_HOME"] = home
        with lttng_session():
            results = [compare("one emit, nobody recording"),
                       compare("one emit, while recorded", SOCSCOPE, "record", "-e", "emit", "-o",
                               Path(home) / "out.mcap", "--")]
    finish(results)


main()
