"""`report --time` of one second, beside all of a SYNTHETIC capture of an hour."""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish

sys.path.append(str(REPO / "tests"))
import long_trace  # noqa: E402

FRAMES = 3_600_000 // long_trace.PERIOD_MS


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        trace, capture = Path(name) / "hour.txt", Path(name) / "hour.mcap"
        long_trace.write(trace, FRAMES, dict.fromkeys(range(50, FRAMES, 5000), 5))
        subprocess.run([SOCSCOPE, "export", "-o", capture, trace], check=True, capture_output=True)
        hour, second = (cost(SOCSCOPE, "report", *period, capture)
                        for period in ((), ("--time", "1802,1803")))
    ratio = hour.seconds / second.seconds
    finish([Result("report of a second in an hour",
                   f"1/{ratio:.0f} of the hour's {hour.seconds:.2f} s", "1/20", ratio >= 20)])


if __name__ == "__main__":
    main()
