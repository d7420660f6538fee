"""Reading large Perfetto and Chrome JSON files: the pace, and memory at ten times the size.

No peer is packaged. With a folder as the argument, the files are kept there for one to read.
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish

sys.path.insert(0, str(REPO / "tests"))

import perfetto_traces as perfetto  # noqa: E402

SMALL = 100_000_000
NAMES = [f"Pipeline::Stage{number}::process" for number in range(200)]
US = 1000


def slices(chance: random.Random) -> Iterator[tuple[int, int, int, str]]:
    """A thread, a start and a length in microseconds, and a name. Pairs of them nest."""
    for tid in range(100, 116):
        for start in range(0, 1_000_000, 1000):
            length = chance.randrange(100, 900)
            yield tid, start, length, chance.choice(NAMES)
            yield tid, start + 10, length // 2, chance.choice(NAMES)


def chrome_json(chance: random.Random) -> Iterator[bytes]:
    second = ",\n".join(json.dumps(
        {"pid": 100, "tid": tid, "ts": f"@{start:06}", "ph": "X", "cat": "pipeline", "name": name,
         "dur": length, "tdur": length - 3, "tts": start, "args": {"src_file": "stage.cc"}},
        separators=(",", ":")) for tid, start, length, name in slices(chance))
    second = second.replace('"@', "@").replace('","ph"', ',"ph"').encode()
    yield b'{"traceEvents":[{}'
    for number in range(1, 1 << 30):
        yield b",\n" + second.replace(b"@", str(number).encode())


def each_second(packets: bytes) -> Iterator[bytes]:
    """The same packets again and again, on a clock that a snapshot moves on."""
    for number in range(1 << 30):
        yield perfetto.trace({6: {1: [{1: 64, 2: 0}, {1: 6, 2: number * 10 ** 9}]}}) + packets


def track_events(chance: random.Random) -> Iterator[bytes]:
    yield perfetto.trace({13: 1, 59: {58: 64},
                          12: {2: [{1: iid, 2: name} for iid, name in enumerate(NAMES, 1)]}},
                         *(perfetto.thread(tid, 100, tid, "worker") for tid in range(100, 116)))
    yield from each_second(perfetto.trace(*(
        packet for tid, start, length, name in slices(chance) for packet in (
            {8: start * US, 13: 2, 11: {9: perfetto.BEGIN, 11: tid, 10: NAMES.index(name) + 1}},
            {8: (start + length) * US, 13: 2, 11: {9: perfetto.END, 11: tid}}))))


def scheduling(chance: random.Random) -> Iterator[bytes]:
    bundles = []
    for start in range(0, 1_000_000, 10_000):
        for cpu in range(8):
            events = []
            for us in range(start, start + 10_000, 100):
                tid = 1000 + 50 * cpu + 25 * (us // 100 % 2) + chance.randrange(25)
                woken = {"comm": f"t{tid}", "pid": tid, "prio": 120}
                switch = {"prev_state": "S", **{f"next_{key}": woken[key] for key in woken}}
                delay = chance.randrange(1, 50_000)
                events += [(us * US, cpu, 0, 0, "sched_waking", woken),
                           (us * US + delay, cpu, 0, 0, "sched_switch", switch)]
            bundles.append((cpu, perfetto.compact_sched(events), events[0][0], events[1][0]))

    def later(steps: bytes, first: int, seconds: int) -> bytes:
        return perfetto.varint(first + seconds * 10 ** 9) + steps[len(perfetto.varint(first)):]

    for number in range(1 << 30):
        yield perfetto.trace(*(
            {1: {1: cpu, 4: {**compact, 7: later(compact[7], woken, number),
                             1: later(compact[1], switched, number)}}}
            for cpu, compact, woken, switched in bundles))


def write(path: Path, parts: Iterator[bytes], size: int) -> Path:
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(next(parts))
        file.write(b"]}" if path.suffix == ".json" else b"")
    return path


def measure(folder: Path) -> list[Result]:
    results = []
    for name, make in (("slices.json", chrome_json), ("slices.pftrace", track_events),
                       ("sched.pftrace", scheduling)):
        large, small = (cost(SOCSCOPE, "report", write(folder / name, make(random.Random(1)), size),
                             runs=runs) for size, runs in ((10 * SMALL, 1), (SMALL, 3)))
        results.append(Result(
            f"report {name}",
            f"100 MB in {small.seconds:.2f} s, {small.mib:.0f} MiB; "
            f"1 GB in {large.seconds:.1f} s, {large.mib:.0f} MiB",
            "13x the time, 64 MiB", large.seconds <= 13 * small.seconds and large.mib <= 64))
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        finish(measure(Path(sys.argv[1] if sys.argv[1:] else folder)))


if __name__ == "__main__":
    main()
