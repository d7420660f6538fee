"""Time and memory at ten times the input: of files, and of a live run's length. Takes root."""

import contextlib
import http.client
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench_eventlib import make_capture
from measure import REPO, SOCSCOPE, Cost, Result, cost, finish, growth

EVENTS, LIVE_SECONDS = 200_000, 3
READERS = ("report", "dump", "top", "export -f perfetto", "export -f csv", "export -f mcap")


def make_inputs(folder: Path, events: int) -> Path:
    subprocess.run([REPO / "bench/big-trace", folder, str(events)], check=True,
                   stdout=subprocess.DEVNULL)
    make_capture(folder, events)
    return folder


def files(small: Path, large: Path) -> list[Result]:
    def read(command: str, path: Path) -> Cost:
        return cost(SOCSCOPE, *command.split(), *(["-o", "-"] * ("export" in command)), path,
                    runs=2)

    return [growth(f"{command.replace(' -f', '')} {Path(name).suffix}",
                   read(command, small / name), read(command, large / name))
            for command in READERS for name in ("big.dat", "big.txt", "tegra.mcap")]


def live(command: str, seconds: int, *arguments: str) -> Cost:
    return cost(SOCSCOPE, command, "--period", "10ms", "--duration", f"{seconds}s", *arguments,
                runs=1)


def scrape(port: int, done: threading.Event) -> int:
    answers = 0
    while not done.wait(0.02):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection, \
                contextlib.suppress(OSError):  # before its start, or after its end
            connection.request("GET", "/metrics")
            answers += b"socscope_" in connection.getresponse().read()
    return answers


def serve(seconds: int) -> Cost:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        answers = pool.submit(scrape, port, done)
        try:
            spent = live("serve", seconds, "--listen", f"127.0.0.1:{port}")
        finally:
            done.set()
    if not answers.result():
        sys.exit("serve answered no scrape")
    return spent


def live_costs(seconds: int) -> list[Cost]:
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(live, "record", seconds, "-o", "-"), pool.submit(live, "top", seconds),
                pool.submit(serve, seconds)]
    return [run.result() for run in runs]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        results = files(make_inputs(Path(name) / "small", EVENTS),
                        make_inputs(Path(name) / "large", 10 * EVENTS))
    finish([*results, *map(growth, ("record", "top, live", "serve"), live_costs(LIVE_SECONDS),
                           live_costs(10 * LIVE_SECONDS))])


if __name__ == "__main__":
    main()
