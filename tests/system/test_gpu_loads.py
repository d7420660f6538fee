"""Loads, shares and links on the kernel's own panfrost driver, against the model's log."""

import json
import re
from typing import NamedTuple

import pytest

from guest.machine import boot
from harness import dump, named, report

SLOTS = {"fragment": 0, "vertex-tiler": 1}
# --enable would do it too, but its hardware counters keep the GPU awake.
PROFILING = "echo 1 >/sys/bus/platform/drivers/panfrost/b000000.gpu/profiling"
# mali draw NAME FRAMES PERIOD_US VERTEX_US FRAGMENT_US
WORKLOADS = {
    "saturated": ("cores=0x1", "draw game 60 0 1000 16000 & draw ui 60 0 500 3000; wait"),
    # Clients with one kind of job put the two slots' numbering out of step.
    "crowd": ("cores=0xb slices=2", "draw game 40 16000 4000 5000 & draw ui 70 9000 600 900 & "
              "draw sim 50 11000 3000 0 & draw blit 90 7000 0 1200; wait"),
    "burst": ("cores=0x3", "sleep 1; draw game 20 0 2000 8000; sleep 0.8"),
    "short-lived": ("cores=0xf0f slices=4",
                    "for n in $(seq 30); do draw tool 3 0 1000 9000; done"),
}


class Job(NamedTuple):
    slot: int
    pid: int
    start: int
    end: int


class Run(NamedTuple):
    jobs: list[Job]
    report: dict
    tasks: list[dict]


def busy_ns(jobs):
    total = until = 0
    for job in sorted(jobs, key=lambda job: job.start):
        total += max(job.end - max(job.start, until), 0)
        until = max(until, job.end)
    return total


def counters(result, name):
    return [each for each in result["counters"] if each["name"] == name]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def record(name):
        folder = tmp_path_factory.mktemp("gpu")
        model, workload = WORKLOADS[name]
        workload = workload.replace("draw", "mali draw")
        boot("gpu", [PROFILING, f"socscope record -- sh -c '{workload}'",
                     "cp /sys/kernel/debug/mali_truth ."], GUEST_OUT=folder, GPU_MODEL=model)
        log = re.findall(r"^job (\d) (\d+) \d+ (\d+) (\d+)", (folder / "mali_truth").read_text(),
                         re.M)
        capture = folder / "socscope.mcap"
        return Run([Job(*map(int, each)) for each in log], report(capture),
                   dump("--tasks", capture))

    return {name: record(name) for name in WORKLOADS}


@pytest.fixture(params=WORKLOADS)
def run(request, runs):
    return runs[request.param]


def test_the_load_and_each_queues_and_processes_time(run):
    gpu = named(run.report["loads"], "GPU")
    assert not run.report["losses"] and not run.report["findings"] and not gpu["estimated"]
    assert gpu["load_percent"] == pytest.approx(
        100 * busy_ns(run.jobs) / run.report["duration_ns"], rel=0.03)
    assert {each["name"]: each["busy_ns"] for each in gpu["queues"]} == pytest.approx(
        {name: busy_ns(job for job in run.jobs if job.slot == slot)
         for name, slot in SLOTS.items()}, rel=0.05)
    assert {each["pid"]: each["busy_ns"] for each in gpu["processes"]} == pytest.approx(
        {pid: busy_ns(job for job in run.jobs if job.pid == pid)
         for pid in {job.pid for job in run.jobs}}, rel=0.05)


def test_every_fragment_job_is_linked_to_its_vertex_job(run):
    def of(pid, queue):
        return sorted((task for task in run.tasks
                       if (task["pid"], task["engine"]) == (pid, f"GPU {queue}")),
                      key=lambda task: task["submit_ns"])

    owners = {task["id"]: task["pid"] for task in run.tasks}
    assert len(run.tasks) == len(run.jobs) and all(task["fence"] for task in run.tasks)
    for pid in {job.pid for job in run.jobs}:
        for vertex, fragment in zip(of(pid, "vertex-tiler"), of(pid, "fragment")):
            assert [each["id"] for each in fragment["waits_on"]
                    if each["engine"] == "GPU vertex-tiler"] == [vertex["id"]]
    assert all(owners[each["id"]] == task["pid"] for task in run.tasks for each in task["waits_on"])


def test_no_load_is_above_100_percent(run):
    highest = [each["max"] for each in run.report["counters"]
               if each["quantity"] == "load" and each["max"] is not None]
    assert 90 < max(highest) <= 100


def test_devfreq_counts_sleep_as_idle(runs):
    jobs, result, _ = runs["burst"]
    truth = 100 * busy_ns(jobs) / result["duration_ns"]
    assert truth < 11
    assert named(result["counters"], "devfreq.load")["mean"] == pytest.approx(truth, rel=0.1)


def test_fdinfo_admits_what_it_cannot_know(runs):
    shares = [each for each in counters(runs["saturated"].report, "drm.process.load")
              if each["labels"]["queue"] == "fragment"]
    assert len(shares) == 2 and all(each["coverage"] < 0.5 for each in shares)
    totals = counters(runs["short-lived"].report, "drm.load")
    assert totals and all(each["coverage"] < 0.5 for each in totals)


def test_the_live_views_show_one_gpu():
    asleep, top, stat = boot("gpu", [
        "sleep 0.2; socscope stat -f json --duration 300ms 2>/dev/null; echo @@",
        PROFILING,
        "mali draw ui 150 20000 1000 3000 >/dev/null &",
        "socscope top -n 1; echo @@",
        "socscope stat --duration 500ms",
    ]).split("@@")
    assert named(json.loads(asleep)["loads"], "GPU")["load_percent"] == 0
    (load,) = re.findall(r"^GPU .* ([\d.]+)% +200 MHz", top, re.M)
    (share,) = re.findall(r"^\d+ ui .* ([\d.]+)% +1.05 MB +GPU", top, re.M)
    assert [float(load), float(share)] == pytest.approx([20, 20], rel=0.05)
    assert re.findall(r"^  (\S+) .*%", top, re.M) == list(SLOTS)
    assert re.search(r"^  GPU +\S+% .*\n +fragment .*\n +vertex-tiler .*\n +ui \(", stat, re.M)
    assert not re.search(r"drm\.|devfreq\.", stat)
