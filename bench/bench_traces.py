"""Reading 2 million kernel events, beside trace-cmd report. Recording them takes root."""

import subprocess
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish


def compare(folder: Path) -> list[Result]:
    peer = cost("trace-cmd", "report", folder / "big.dat", runs=2)
    print(f"trace-cmd report: {peer.seconds:.2f} s, {peer.mib:.0f} MiB")
    results = []
    for command, name, target in (("report", "big.dat", 20), ("dump", "big.dat", 8),
                                  ("report", "big.txt", 10)):
        ours = cost(SOCSCOPE, command, folder / name, runs=5)
        ratio = peer.seconds / ours.seconds
        results.append(Result(
            f"{command} {name}", f"{ratio:.1f}x faster ({ours.seconds:.2f} s, {ours.mib:.1f} MiB)",
            f"{target}x, 32 MiB", ratio >= target and ours.mib <= 32))
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([REPO / "bench/big-trace", folder, "2000000"], check=True)
        finish(compare(Path(folder)))


if __name__ == "__main__":
    main()
