"""What perf itself records here, against what perf report and perf sched find in it."""

import collections
import os
import re
import subprocess

import pytest

from harness import report, run
from profiled import build_workload


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_workload(tmp_path_factory.mktemp("built") / f"app{os.urandom(4).hex()}")


def perf(folder, *arguments):
    """With a cache of binaries of its own."""
    return subprocess.run(["perf", *arguments], cwd=folder, capture_output=True,
                          env={"HOME": folder, "LC_ALL": "C", "PATH": "/usr/bin:/bin"})


def record(folder, app, options, tool="record"):
    result = perf(folder, *tool.split(), "-o", "perf.data", *options.split(), "--",
                  "sh", "-c", f"{app} 200; {app}")
    if result.returncode:
        pytest.skip(f"perf cannot record this here: {result.stderr[:80]!r}")
    if result.stdout:
        (folder / "perf.data").write_bytes(result.stdout)
    return folder / "perf.data"


def perfs_rows(folder):
    """For each event: samples, weight, thread, object and function."""
    text = perf(folder, "report", "-i", "perf.data", "--stdio", "--no-group", "--no-children", "-g",
                "none", "-t", "|", "-F", "sample,period,comm,dso,sym").stdout.decode()
    return {event: [[cell.strip() for cell in row.split("|")]
                    for row in re.findall(r"^ *\d+ *\|.*", rows, re.M)]
            for event, rows in re.findall(r"of events? '(.*?)'(.*?)(?=# Samples:|\Z)", text, re.S)}


def sums(pairs):
    counts = collections.Counter()
    for key, count in pairs:
        counts[key] += int(count)
    return +counts


@pytest.mark.parametrize("options, has_names", [
    ("", True), ("-g -a", True), ("-g -z --buildid-mmap", True), ("--call-graph dwarf", True),
    ("-g -e cpu-clock,page-faults,cs", True), ("-c 100000 -d -W -I -R", True),
    ("-g -z -o -", False),
])
def test_the_profile_is_perf_reports(tmp_path, app, options, has_names):
    result = report(record(tmp_path, app, options))
    expected = perfs_rows(tmp_path)
    assert result["profile"]["samples"] > 300
    for profile in [result["profile"], *result["other_profiles"]]:
        rows = expected[profile["event"]]
        assert [profile["samples"], profile["weight"]] == [
            sum(int(row[column]) for row in rows) for column in (0, 1)]
        assert sums((row["name"], row["samples"]) for row in profile["threads"])[app.name] == sums(
            (row[2], row[0]) for row in rows)[app.name]
    ours = sums((row["name"], row["self_samples"]) for row in result["profile"]["functions"])
    theirs = sums((row[4][4:], row[0]) for row in expected[result["profile"]["event"]])
    assert theirs["heavy"] > 100
    assert [ours["heavy"], ours["light"]] == (
        [theirs["heavy"], theirs["light"]] if has_names else [0, 0])


def test_the_stacks_of_the_running_kernel_have_perf_scripts_names(tmp_path, app):
    folded = run("export", "-f", "folded", record(tmp_path, app, "-g -e cs -c 1")).stdout
    script = perf(tmp_path, "script", "-i", "perf.data", "-F", "ip,sym").stdout.decode()
    assert sum(int(line.split()[-1]) for line in folded.splitlines()
               if ";do_nanosleep;" in line) == script.count(" do_nanosleep\n") >= 20


def test_running_time_is_perf_scheds(tmp_path, app):
    threads = report(record(tmp_path, app, "", "sched record"))["threads"]
    summary = perf(tmp_path, "sched", "timehist", "-s", "-i", "perf.data").stdout.decode()
    rows = re.findall(rf"{app.name}\[(\d+)\] +\d+ +\d+ +([\d.]+)", summary)
    assert len(rows) == 2
    for tid, milliseconds in rows:
        (thread,) = (thread for thread in threads if thread["tid"] == int(tid))
        # perf takes a switch that it missed to have been the one before.
        assert (thread["running_ns"] - 1e5 <= float(milliseconds) * 1e6
                <= thread["running_ns"] + thread["unknown_ns"] + 1e6)


@pytest.mark.parametrize("options", ["--switch-events", "--switch-events -a"])
def test_switch_records_give_the_time_that_the_program_spent(tmp_path, app, options):
    threads = [thread for thread in report(record(tmp_path, app, options))["threads"]
               if thread["name"] == app.name]
    assert threads[0]["running_ns"] == pytest.approx(200e6, rel=0.15)
    assert threads[1]["sleeping_ns"] >= 195e6
