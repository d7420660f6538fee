"""Accuracy of DDR bandwidth by master, beside perf, on the real driver under emulation.

Usage: bench_ddr.py [SCENARIO...]. DDR_RUNS (10) and DDR_PERF_RUNS (3) set the runs of 5 s, and
DDR_SEED (1) the frames' sizes and phases.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from guest import ddr  # noqa: E402

ERROR_TARGETS = {"steady": 0.3, "camera": 1.5, "busy": 2, "varied": 2.5, "other": 2.5,
                 "stretched": 2.5, "crowded": 2.5}
COVERED_TARGET = 90
WIDTH_TARGET = 10

METRICS = [f"imx8mp_ddr_{way}.{name}" for name in ["all", *ddr.MASTERS]
           for way in ("read", "write")]
SOCSCOPE = "socscope stat -M 'imx8mp_ddr_*' --duration 5s -f json 2>/dev/null"
PERF = f"perf stat -a -x';' --no-scale -M {','.join(METRICS)} sleep 5 2>&1"


def perf_rates(output: str) -> dict[str, float]:
    """Each count over its running time, which spares perf the error of its own scaling."""
    rates = {}
    for fields in (line.split(";") for line in output.splitlines()):
        if fields[-1].split()[-1:] and fields[-1].split()[-1] in METRICS:
            counted = fields[0].isdigit() and int(fields[3])
            rates[fields[-1].split()[-1]] = int(fields[0]) / int(fields[3]) * 1e9 if counted else 0
    return rates


def judge(scenario: str, load: str, own: list[ddr.Run], perfs: list[ddr.Run]) -> bool:
    error, covered, width = ddr.summarise([ddr.score(each) for each in own])
    perf_errors = [100 * ddr.error(each.truth, perf_rates(each.output)) for each in perfs]
    perf = f"{sum(perf_errors) / len(perfs):.2f}" if perfs else "-"
    met = error <= ERROR_TARGETS[scenario] and covered >= COVERED_TARGET and width < WIDTH_TARGET
    print(f"{scenario:10}{load:7}{perf:>8}{error:10.2f}{ERROR_TARGETS[scenario]:8.1f}"
          f"{covered:9.1f}{width:12.1f}{'' if met else '  MISSED'}", flush=True)
    return met


def measure(scenario: str, runs: int, perf_runs: int) -> bool:
    """On one CPU: in virtual time CPUs take turns, so a busy one would stop the other."""
    batch = [SOCSCOPE] * runs + [PERF] * perf_runs
    results = ddr.run(ddr.SCENARIOS[scenario], [*batch, ddr.LOAD, *batch], GUEST_CPUS=1,
                      DDR_SEED=os.environ.get("DDR_SEED", 1),
                      GUEST_PERF=int(perf_runs > 0), GUEST_SECONDS=120 + 60 * len(batch))
    return all([judge(scenario, load, part[:runs], part[runs:])
                for load, part in (("idle", results[:len(batch)]),
                                   ("loaded", results[-len(batch):]))])


def main() -> int:
    runs = int(os.environ.get("DDR_RUNS", 10))
    perf_runs = int(os.environ.get("DDR_PERF_RUNS", 3))
    print(f"DDR bandwidth by master, in %: mean error of {runs} runs (perf: {perf_runs}), and"
          " 95 % intervals")
    print(f"{'traffic':10}{'CPU':7}{'perf -M':>8}{'socscope':>10}{'target':>8}{'covered':>9}"
          f"{'half-width':>12}", flush=True)
    met = [measure(scenario, runs, perf_runs) for scenario in sys.argv[1:] or ERROR_TARGETS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
