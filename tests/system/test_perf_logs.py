"""Logs that perf itself writes, against the sums that it prints."""

import subprocess

import pytest

from harness import report


@pytest.mark.parametrize("form", ["-x,", "-x;", "-j"])
def test_intervals_add_up_to_perfs_summary(tmp_path, form):
    log = tmp_path / "log"
    perf = subprocess.run(["perf", "stat", form, "-I", "50", "--summary", "-e", "page-faults", "-o",
                           log, "sh", "-c", "for i in 1 2 3; do sleep 0.05; done"],
                          capture_output=True, text=True,
                          env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"})
    if perf.returncode:
        pytest.skip(f"perf cannot count here: {perf.stderr[:80]}")
    summary = log.read_text().splitlines()[-1]
    (counter,) = report(log)["counters"]
    assert counter["total"] > 100
    assert str(counter["total"]) in summary
