"""The HTML report and the exports of synthetic traces of 2 million events."""

import sys
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish

sys.path.insert(0, str(REPO / "tests"))
import long_trace  # noqa: E402
from browser import browser  # noqa: E402

EVENTS = 2_000_000
MEMORY_MIB = 32


def write(trace: Path, command: str, form: str) -> Result:
    output = trace.with_suffix(f".{form}")
    ours = cost(SOCSCOPE, command, "-f", form, "-o", output, trace)
    return Result(f"{command} -f {form}",
                  f"{ours.seconds:.2f} s, {ours.mib:.1f} MiB, {output.stat().st_size / 1e6:.1f} MB",
                  f"{MEMORY_MIB} MiB", ours.mib <= MEMORY_MIB)


def open_page(page: Path, sort: str) -> Result:
    with browser() as command:
        seconds = min(command("open", page).result for _ in range(3)) / 1000
    megabytes = page.stat().st_size / 1e6
    return Result(f"the page{sort}, until it is painted", f"{seconds:.2f} s, {megabytes:.1f} MB",
                  "2 s, 10 MB", seconds <= 2 and megabytes < 10)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace, page = Path(folder) / "long.txt", Path(folder) / "threads.html"
        stalls = {4000: 3, 15_000: 12, 26_000: 6}
        long_trace.write(trace, EVENTS // long_trace.EVENTS_PER_FRAME + 1, stalls)
        results = [write(trace, "export", "perfetto"), write(trace, "export", "csv"),
                   write(trace, "report", "html"), open_page(trace.with_suffix(".html"), "")]
        per_frame = long_trace.EVENTS_PER_FRAME + long_trace.SCHEDULER_EVENTS_PER_FRAME
        long_trace.write(trace, EVENTS // per_frame + 1, stalls, threads=True)
        ours = cost(SOCSCOPE, "report", "-f", "html", "-o", page, trace)
        finish([*results, open_page(page, f" with threads, made in {ours.mib:.0f} MiB")])


if __name__ == "__main__":
    main()
