"""Finding causes in a dense trace of real pipelines, beside trace-cmd report, which only prints it.

With a folder as the argument, the trace is kept there, and used again.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish


def compare(folder: Path) -> Result:
    trace = folder / "pipelines.dat"
    if not trace.exists():
        subprocess.run([REPO / "bench/pipelines-trace", folder], check=True)
    report = json.loads(subprocess.check_output([SOCSCOPE, "report", "-f", "json", trace]))
    cause = report["findings"][0]["cause"]
    if cause["kind"] != "preempted" or not cause["thread"].startswith("stress-ng"):
        sys.exit(f"the planted fault was not found, but {cause}")
    print(f"{sum(kind['count'] for kind in report['event_kinds'])} events, "
          f"{sum(stream['dropped'] for stream in report['frame_streams'])} dropped frames")
    peer, ours = cost("trace-cmd", "report", trace), cost(SOCSCOPE, "report", trace, runs=5)
    print(f"trace-cmd report: {peer.seconds:.2f} s, {peer.mib:.0f} MiB")
    ratio = peer.seconds / ours.seconds
    return Result("report pipelines.dat",
                  f"{ratio:.1f}x faster ({ours.seconds:.2f} s, {ours.mib:.1f} MiB)",
                  "10x, 32 MiB", ratio >= 10 and ours.mib <= 32)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        finish([compare(Path(sys.argv[1] if sys.argv[1:] else folder))])


if __name__ == "__main__":
    main()
