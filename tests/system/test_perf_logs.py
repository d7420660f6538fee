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


@pytest.mark.parametrize("locale, options", [
    ("C", "-r 2"), ("en_US", "-a -A"), ("de_DE", ""), ("fr_FR", "-a --per-core"),
    ("de_CH", "-I 40"), ("en_IN", "-a -A -I 40"),
])
def test_the_table_in_any_locale(tmp_path, locale, options):
    subprocess.run(["localedef", "-i", locale, "-f", "UTF-8", tmp_path / "own"], check=True)
    perf = subprocess.run(["perf", "stat", *options.split(), "-e", "cpu-clock,duration_time", "sh",
                           "-c", "echo 12 apples >&2; sleep 0.1"], capture_output=True,
                          env={"LOCPATH": tmp_path, "LC_ALL": "own", "PATH": "/usr/bin:/bin"})
    if perf.returncode:
        pytest.skip(f"perf cannot count here: {perf.stderr[:80]!r}")
    result = report("-", stdin=perf.stderr)
    totals = {counter["name"]: counter["total"] for counter in result["counters"]
              if counter["total"]}
    assert (set(totals), result["losses"]) == ({"cpu-clock", "duration_time"}, [])
    assert result["duration_ns"] > 1e8
    # perf 6.1 gives the last run's counts for their mean.
    assert totals["duration_time"] == pytest.approx(result["duration_ns"],
                                                    rel=0.5 if "-r" in options else 0.01)
