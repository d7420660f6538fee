"""diff, and budgets on every command that has them."""

import json
import random

import pytest

from harness import DATA, EXAMPLES, named, report, run, write
from made_traces import DLA0, MS, ONE_GHZ, ring_image, task, trace_line

STALL3 = EXAMPLES / "traces/stall3.dat"
PIPELINE = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


@pytest.fixture
def runs(tmp_path):
    """Makes an image of 100 tasks whose run times scatter round a mean."""
    def make(mean, seed):
        rng, path = random.Random(seed), tmp_path / f"{mean}-{seed}.bin"
        path.write_bytes(ring_image([
            record for n in range(1, 101) for record in
            task(DLA0, (1, n), n * 10_000, n * 10_000, n * 10_000 + round(rng.gauss(mean, 300)))]))
        return path
    return make


def changes(old, new):
    return json.loads(run("diff", "-f", "json", *ONE_GHZ, old, new).stdout)["changes"]


def test_a_real_change_stands_out_and_chance_seldom_does(runs):
    slower = named(changes(runs(3000, 1), runs(3300, 2)), "DLA0.run_ns.mean")
    assert slower["verdict"] == "beyond_error"
    assert slower["ci95"] == pytest.approx(1.98 * 300 * (2 / 100) ** 0.5, rel=0.15)
    verdicts = [named(changes(runs(3000, seed), runs(3000, seed + 100)),
                      "DLA0.run_ns.mean")["verdict"]
                for seed in range(20)]
    assert verdicts.count("within_error") >= 17


def test_a_file_is_the_same_as_itself():
    assert {change["verdict"] for change in changes(STALL3, STALL3)} == {"same"}
    count = len(changes(STALL3, STALL3))
    assert run("diff", STALL3, STALL3).stdout.startswith(f"All {count} figures are the same.")


def test_what_one_side_lacks_is_null_and_not_zero(runs):
    dropped = named(changes(runs(3000, 1), STALL3), "video0.dropped")
    assert (dropped["old"], dropped["new"], dropped["verdict"]) == (None, 25, "only_new")


@pytest.mark.parametrize("budget, status, words", [
    ("dropped < 26", 0, ""),
    ("video0.fps > 24 & VIDEO0.latency_ns.max < 40e6", 0, ""),
    ("video0.dropped < 1", 3, "is exceeded: video0.dropped is 25"),
    ("video0.droped < 99", 3, "did you mean 'video0.dropped'"),
    ("dropped / 0 < 1", 3, "cannot be checked"),
    ("dropped", 2, "does not compare"),
    ("1 < 2", 2, "does not compare"),
    ("dropped <= 1", 2, "only < and >"),
])
def test_budgets_on_a_report(budget, status, words):
    result = run("report", "--budget", budget, STALL3, status=status)
    assert words in result.stderr
    assert ("dropped 25" in result.stdout) == (status != 2)


@pytest.mark.parametrize("budget", ["VIC.busy_percent < 50", "VIC.busy_percent < 50 | 1",
                                    "dropped < 1"])
def test_a_budget_on_an_unknown_figure_fails(budget):
    assert "is unknown" in run("report", "--budget", budget, *PIPELINE, status=3).stderr


def test_labels_pick_among_namesakes_and_a_bare_name_takes_the_highest():
    run("report", "--budget", "vpu_perf_counter:PVA0:1.mean < 222000 & vpu_perf_counter > 226000",
        *PIPELINE)


def test_budgets_on_a_diff(runs):
    budget = ("--budget", "new.DLA0.run_ns.mean < 1.1 * old.DLA0.run_ns.mean")
    run("diff", *budget, runs(3000, 1), runs(3100, 2))
    run("diff", *budget, runs(3000, 1), runs(3600, 2), status=3)


def test_drops_go_by_cause_in_budgets_and_diffs():
    cause = report(STALL3)["findings"][0]["cause"]["kind"]
    run("report", "--budget", f"dropped.storage < 1 & video0.dropped.{cause} > 24", STALL3)
    run("report", "--budget", f"dropped.{cause} < 25", STALL3, status=3)
    assert [(change["name"], change["old"], change["new"])
            for change in changes(DATA / "v4l2/holdonly.report.txt", STALL3)
            if change["figure"].startswith("dropped.")] == [(f"video0.dropped.{cause}", 0, 25)]
    assert "is unknown" in run("report", "--budget", "dropped.cpu < 1", *PIPELINE, status=3).stderr


def turns(path, *runs):
    """A trace in which threads, given as (name, tid, ms), have the one CPU in turn."""
    text, ms, (before, before_tid) = "", 0, ("swapper", 0)
    for name, tid, length in (*runs, ("swapper", 0, 0)):
        text += trace_line(ms * MS, "sched_switch", f"prev_comm={before} prev_pid={before_tid} "
                           f"prev_prio=120 prev_state=R ==> next_comm={name} next_pid={tid} "
                           "next_prio=120", thread=f"{before}-{before_tid}")
        ms, before, before_tid = ms + length, name, tid
    return write(path, text)


def test_threads_go_by_name_and_those_of_one_name_add_up(tmp_path):
    old = turns(tmp_path / "old", ("rec:src", 10, 100), ("pool/a", 11, 899), ("idler", 12, 1))
    new = turns(tmp_path / "new", ("rec:src", 20, 5), ("pool/a", 21, 500), ("pool/a", 22, 494),
                ("idler", 23, 1))
    running = {change["subject"]: (change["old"], change["new"]) for change in changes(old, new)
               if change["figure"] == "running_percent"}
    assert running == {"rec:src": (10, 0.5), "pool/a": (89.9, 99.4)}
    run("report", "--budget", "thread.pool_a.running_ns > 990ms", new)
    assert "is 995000000" in run("report", "--budget", "thread.rec:src.runnable_ns < 1ms", new,
                                 status=3).stderr
    assert "no figure" in run("report", "--budget", "thread.gone.running_ns < 1s", new,
                              status=3).stderr


def test_budgets_on_stat(tmp_path):
    stat = ("stat", "--root", tmp_path, "--duration", "50ms", "--budget")
    run(*stat, "duration_ns > 1e6")
    run(*stat, "duration_ns < 1e6", status=3)
