"""The HTML report and the exports of a synthetic trace of 2 million events."""

import sys
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish

sys.path.insert(0, str(REPO / "tests"))
import long_trace  # noqa: E402
from browser import chromium  # noqa: E402

EVENTS = 2_000_000
MEMORY_MIB = 32


def write(trace: Path, command: str, form: str) -> Result:
    output = trace.with_suffix(f".{form}")
    ours = cost(SOCSCOPE, command, "-f", form, "-o", output, trace)
    return Result(f"{command} -f {form}",
                  f"{ours.seconds:.2f} s, {ours.mib:.1f} MiB, {output.stat().st_size / 1e6:.1f} MB",
                  f"{MEMORY_MIB} MiB", ours.mib <= MEMORY_MIB)


def open_page(page: Path) -> Result:
    with chromium() as command:
        seconds = min(command("open", page).result for _ in range(3)) / 1000
    megabytes = page.stat().st_size / 1e6
    return Result("the page, until it is painted", f"{seconds:.2f} s, {megabytes:.1f} MB",
                  "2 s, 10 MB", seconds <= 2 and megabytes < 10)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "long.txt"
        long_trace.write(trace, EVENTS // long_trace.EVENTS_PER_FRAME + 1,
                         {20_000: 3, 70_000: 12, 120_000: 6})
        finish([write(trace, "export", "perfetto"), write(trace, "export", "csv"),
                write(trace, "report", "html"), open_page(trace.with_suffix(".html"))])


if __name__ == "__main__":
    main()
