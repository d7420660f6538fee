"""Reading perf.data, beside perf report. Recording it takes root."""

import os
import subprocess
import tempfile
from pathlib import Path

from measure import SOCSCOPE, Result, cost, finish, growth

WORK = "ls -lR /usr/share | sort | gzip; python3 -c 'import json; json.dumps([*range(10**6)])'"


def record(path: Path, seconds: int, *options: str) -> Path:
    subprocess.run(["perf", "record", "-q", "-a", "-F", "20000", *options, "-o", path, "--",
                    "timeout", str(seconds), "sh", "-c", f"while :; do {WORK}; done"],
                   stdout=subprocess.DEVNULL)
    return path


def compare(work: str, path: Path) -> Result:
    peer = cost("perf", "report", "--stdio", "-i", path, runs=2)
    ours = cost(SOCSCOPE, "report", path)
    ratio = peer.seconds / ours.seconds
    print(f"perf report, {work}, {path.stat().st_size / 1e6:.0f} MB: {peer.seconds:.2f} s, "
          f"{peer.mib:.0f} MiB")
    return Result(f"report, {work}",
                  f"{ratio:.1f}x faster ({ours.seconds:.2f} s, {ours.mib:.1f} MiB)", "3x",
                  ratio >= 3)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = name  # perf keeps copies of binaries there
        folder = Path(name)
        short, long = (record(folder / f"{seconds}.data", seconds, "-g") for seconds in (4, 40))
        finish([compare("with stacks", short),
                compare("without stacks", record(folder / "flat.data", 10)),
                growth("report", cost(SOCSCOPE, "report", short), cost(SOCSCOPE, "report", long))])


if __name__ == "__main__":
    main()
