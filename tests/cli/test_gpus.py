"""Loads and shares of GPUs from their events, and one entry for each. Most traces are made up."""

import json
import re

import pytest

from descriptions import findings
from harness import DATA, dump, named, report, run, shared, stat, tree, write
from made_traces import MS, trace_line
from page_data import page_data

REAL_DRIVER = DATA / "capture/panfrost.mcap"


def trace(events):
    """Text from (ms, event, text[, thread]) tuples."""
    lines = [trace_line(round(ms * MS), *rest) for ms, *rest in sorted(events, key=lambda e: e[0])]
    return ("# tracer: nop\n" + "".join(lines)).encode()


def traced(events, *arguments):
    return report("-", *arguments, stdin=trace(events))


def job(ring, context, process, submit, handed, done, dev="fb000000.gpu"):
    """The events from Linux 6.17."""
    fence = f"fence={context}:{round(submit * 10) + 1}"
    about = f"dev={dev}, {fence}, ring={ring}, job count:0, hw job count:1, client_id:4"
    return [(submit, "drm_sched_job_queue", about, process),
            (handed, "drm_sched_job_run", about, "kworker-9"),
            (done, "drm_sched_job_done", f"{fence} signaled", "irq-8")]


def old_job(number, address, process, submit, handed, done, slot=None, in_flight=1):
    """Panfrost's events before 6.17; with a slot, also those of its fence."""
    about = f"entity={address[0]}, id={number}, fence={address}, ring=pan_js, job count:0"
    signal = f"driver=panfrost timeline=panfrost-js-{slot} context=1 seqno={number}"
    return [(submit, "drm_sched_job", f"{about}, hw job count:0", process),
            (handed, "drm_run_job", f"{about}, hw job count:{in_flight}", "kworker-9"),
            *[(done, "dma_fence_signaled", signal, "irq-8")] * (slot is not None),
            (done, "drm_sched_process_job", f"fence={address} signaled", "irq-8")]


def awaits(ms, number, address, context):
    return (ms, "drm_sched_job_wait_dep",
            f"job ring=pan_js, id={number}, depends fence={address}, context={context}, seq=1")


def fence(ms, event, driver, timeline, context, seqno, thread="Render-915"):
    return (ms, f"dma_fence_{event}",
            f"driver={driver} timeline={timeline} context={context} seqno={seqno}", thread)


def busy_ms(shares):
    return {each["name"]: round(each["busy_ns"] / MS, 3) for each in shares}


def gpu(result):
    return named(result["loads"], "GPU")


@pytest.mark.parametrize("rings", [("fragment",) * 2, ("ring0", "ring3"), ("38000000.gpu",) * 2,
                                   ("panthor-queue-5-1-0", "panthor-queue-6-1-0"), ("new",) * 2])
def test_a_wait_in_the_hardware_is_not_busy_time(rings):
    result = traced(job(rings[0], 1, "game-10", 0, 0, 16) + job(rings[1], 3, "ui-20", 1, 1, 19))
    (load,) = result["loads"]
    assert load["load_percent"] == 100 and not load["estimated"]
    assert busy_ms(load["processes"]) == {"game": 16, "ui": 3}
    assert [each["estimated"] for each in load["processes"]] == ["panthor" in rings[0]] * 2


def test_a_job_that_is_overtaken_keeps_its_time():
    events = job("panthor-queue", 1, "a-10", 0, 0, 100) + job("panthor-queue", 3, "b-20", 5, 90, 91)
    assert busy_ms(gpu(traced(events))["processes"]) == {"a": 100, "b": 1}


def test_queues_overlap_in_one_gpu_and_work_on_the_cpu_is_none_of_it():
    events = (job("v3d_bin", 1, "a-10", 0, 0, 4) + job("v3d_render", 3, "a-10", 0, 2, 8)
              + job("v3d_cpu", 5, "a-10", 0, 8, 16))
    load = gpu(traced(events))
    assert (load["load_percent"], busy_ms(load["processes"])) == (50, {"a": 8})
    assert busy_ms(load["queues"]) == {"v3d_bin": 4, "v3d_render": 6}
    run("report", "-", "--budget", "GPU.load_percent < 49", stdin=trace(events), status=3)


def test_two_gpus_are_two_entries():
    result = traced(job("38000000.gpu", 1, "a-10", 0, 0, 10)
                    + job("38008000.gpu", 3, "a-10", 0, 1, 3))
    assert busy_ms(result["loads"]) == {"GPU 38000000": 10, "GPU 38008000": 2}


def test_a_ring_for_each_client_is_one_gpu():
    result = traced([event for n in range(1200) for event in job(
        f"panthor-queue-{n}-1-0", 2 * n, f"app-{3000 + n}", 10 * n, 10 * n, 10 * n + 5)])
    assert [each["name"] for each in result["engines"]] == ["GPU"] and not result["losses"]
    assert gpu(result)["load_percent"] == pytest.approx(50, abs=0.1)


def test_slots_are_told_by_their_fences_and_then_by_their_clients():
    result = traced(old_job(1, "a1", "game-10", 0, 0, 2, slot=1)
                    + old_job(1, "b1", "game-10", 0, 1, 7, slot=0)
                    + old_job(2, "b2", "game-10", 8, 8, 9)
                    + old_job(3, "b3", "game-10", 10, 10, 11)[:2])
    assert busy_ms(gpu(result)["queues"]) == {"fragment": 7, "vertex-tiler": 2}


def test_without_fences_only_a_job_that_was_not_first_in_its_slot_has_waited():
    result = traced(old_job(1, "a1", "game-10", 0, 0, 6) + old_job(1, "b1", "sim-20", 1, 1, 7)
                    + old_job(2, "c2", "ui-30", 2, 2, 10, in_flight=2))
    assert busy_ms(gpu(result)["processes"]) == {"game": 6, "sim": 6, "ui": 3}
    assert named(result["engines"], "pan_js")["estimated"]


@pytest.mark.parametrize("slot", [0, None])
def test_a_job_waits_for_one_that_began_before_the_trace(slot):
    result = traced(old_job(1, "a1", "game-10", 0, 0, 5, slot)[2:]
                    + old_job(2, "b2", "ui-20", 1, 1, 7, slot, in_flight=2))
    assert busy_ms(gpu(result)["processes"]) == {"ui": 2}


def links(events):
    tasks = dump("--tasks", "-", stdin=trace(events))
    names = {task["id"]: (task["pid"], task["engine"][4]) for task in tasks}
    return {(names[task["id"]], names.get(each["id"])) for task in tasks
            for each in task["waits_on"]}


def test_a_wait_goes_to_the_right_one_of_two_jobs_with_one_number():
    vertex = old_job(4, "a4", "game-10", 0, 1, 3, slot=1)
    fragment = old_job(5, "b5", "game-10", 2, 6, 9, slot=0)
    stranger = old_job(5, "c5", "ui-20", 1, 5, 6, slot=1)
    for ms in (2.5, 4):  # before and after the awaited job has ended
        assert links(vertex + stranger + fragment + [awaits(ms, 5, "a4", 7)]) == {
            ((10, "f"), (10, "v"))}


def test_a_job_that_is_held_up_leaves_the_next_wait_to_its_namesake():
    events = (old_job(4, "a4", "game-10", 0, 0, 9, slot=0)
              + old_job(5, "b5", "game-10", 1, 10, 11, slot=1) + [awaits(2, 5, "a4", 7)]
              + old_job(5, "c5", "weston-20", 3, 10, 12, slot=0) + [awaits(4, 5, "a4", 7)])
    assert links(events) == {((10, "v"), (10, "f")), ((20, "f"), (10, "f"))}


def test_a_job_begins_when_the_hardware_has_it_and_has_the_fence_that_threads_await():
    events = old_job(1, "a1", "game-10", 0, 1, 9, slot=0) + [
        fence(4, "signaled", "drm_sched", "pan_js", 6, 1, "kworker-9"),
        fence(9, "signaled", "drm_sched", "pan_js", 7, 1, "irq-8")]
    (task,) = dump("--tasks", "-", stdin=trace(events))
    assert (task["begin_ns"], task["end_ns"], task["fence"]) == (4 * MS, 9 * MS, [7, 1])


def fence_lives(driver, timeline):
    return [fence(20 * n + ms, event, driver, timeline, 21, 700 + n)
            for n in range(20) for ms, event in ((0, "init"), (6.2, "signaled"), (9, "destroy"))]


@pytest.mark.parametrize("driver, timeline", [
    ("kgsl-timeline", "kgsl-3d0_4-demo(900)-Render Thread(915)"), ("mali", "mali.timeline"),
    ("panfrost", "panfrost-js-0")])
def test_a_gpu_that_is_seen_only_through_its_fences_has_tasks(driver, timeline):
    result = traced(fence_lives(driver, timeline))
    assert [each["tasks"] for each in result["engines"]] == [20] and gpu(result)["estimated"]
    assert busy_ms(gpu(result)["processes"]) == {"Render": 20 * 6.2}


def test_fences_make_no_tasks_beside_better_events_or_for_other_drivers():
    batches = [(20 * n + ms, f"adreno_cmdbatch_{event}", f"ctx=4 ts={n} inflight=1")
               for n in range(20) for ms, event in ((1, "submitted"), (6, "retired"))]
    (engine,) = traced(fence_lives("kgsl-timeline", "kgsl-3d0_4") + batches)["engines"]
    assert (engine["tasks"], engine["busy_ns"], engine["estimated"]) == (20, 100 * MS, False)
    assert not traced(fence_lives("vgem", "unbound"))["engines"]


@pytest.mark.parametrize("event, text", [
    ("kgsl_pwrlevel", "d_name=kgsl-3d0 pwrlevel=6 freq={}000000 prev_pwrlevel=5 prev_freq=1"),
    ("gpu_frequency", "gpu_freq={}000Khz gpu_id=0"), ("gpu_frequency", "state={}000 gpu_id=0")])
def test_clock_events_are_levels(event, text):
    (clock,) = traced([(0, event, text.format(400)), (30, event, text.format(800)),
                       (40, event, text.format(400))])["counters"]
    assert (clock["engine"], clock["min"], clock["mean"], clock["max"]) == (
        "GPU", 400e6, 500e6, 800e6)


def test_the_clock_of_a_sleeping_gpu_is_unknown():
    (clock,) = traced([(ms, "gpu_frequency", f"gpu_freq={khz}Khz gpu_id=0")
                       for ms, khz in ((0, 400000), (10, 0))])["counters"]
    assert (clock["min"], clock["last"]) == (400e6, None)


def polls(device, *times):
    return [(ms, "devfreq_monitor", f"dev_name={device} freq=200000000 polling_ms=50 load=90")
            for ms in times] + [(0, "mark", "start"), (4480, "mark", "end")]


def test_a_gpu_that_slept_was_idle():
    times = [1000 + 56 * n for n in range(4)] + [3000 + 56 * n for n in range(4)]
    load = named(traced(polls("fb000000.gpu", *times))["counters"], "devfreq.load")
    assert (load["mean"], load["last"], load["coverage"]) == (pytest.approx(9, rel=0.02), 0, 1)
    assert gpu(traced(polls("fb000000.gpu", *times), "--time", "1.5,2.5"))["load_percent"] == 0
    assert named(traced(polls("dmc", *times))["loads"], "DDR")["load_percent"] == 90


def test_lost_polls_are_not_idle_time():
    lines = trace(polls("fb000000.gpu", 50, 4450)).splitlines(keepends=True)
    lines.insert(3, b"CPU:0 [LOST 90 EVENTS]\n")
    load = named(report("-", stdin=b"".join(lines))["counters"], "devfreq.load")
    assert load["mean"] == 90 and load["coverage"] < 0.05


def test_a_file_cannot_give_more_than_full_load(tmp_path):
    tree(tmp_path, {"sys/class/kgsl/kgsl-3d0/gpubusy": "1200000 1000000\n"})
    load = named(stat("--root", tmp_path, "--duration", "50ms")["counters"], "gpu.load")
    assert (load["mean"], load["max"]) == (100, 100)


def test_one_gpu_is_one_entry_in_every_view():
    result = report(REAL_DRIVER)
    assert busy_ms(gpu(result)["processes"]) == pytest.approx({"game": 288, "ui": 52.5}, rel=0.03)
    assert {"drm.load", "devfreq.load", "drm.frequency"} <= {
        each["name"] for each in result["counters"]}
    text = run("report", REAL_DRIVER).stdout
    table = text.partition("\nEngines\n")[2].partition("\n  CPU:")[0]
    assert re.findall(r"^ +(\S+)", table, re.M) == [
        "Engine", "CPU", "GPU", "fragment", "vertex-tiler", "game", "ui"]
    assert not re.search(r"drm\.|devfreq\.|Findings", text)
    picture = run("top", "-n", 1, "-I", 500, REAL_DRIVER).stdout
    picture = re.sub(r"(?s)\nSPAN.*?\n\n", "\n", picture)
    assert re.findall(r"^(GPU|\d+ \w+) ", picture, re.M) == ["GPU"] + [
        f"{each['pid']} {each['name']}" for each in gpu(result)["processes"]]
    assert gpu(page_data(REAL_DRIVER)["report"]) == gpu(result)


@pytest.mark.parametrize("name", ["trace.txt", "capture.mcap"])
def test_two_processes_on_the_real_driver(name):
    truth = json.loads(shared("vectors/gpu/truth.json").read_text())["processes"]
    path = shared(f"vectors/gpu/{name}")
    found = {each["name"]: each["busy_ns"] for each in gpu(report(path))["processes"]}
    tasks = sorted(dump("--tasks", path), key=lambda task: (task["pid"], task["submit_ns"]))
    assert [found[each] for each in truth] == pytest.approx(
        [each["busy_ns"] for each in truth.values()], rel=0.05)
    assert len(tasks) == 132
    for vertex, fragment in zip(tasks[::2], tasks[1::2]):
        assert vertex["id"] in [each["id"] for each in fragment["waits_on"]]


def test_a_board_file_describes_another_driver(tmp_path):
    driver = {"driver": "acme", "engine": "NPU", "rings": [{"ring": "acme-*", "name": "NPU"}]}
    description = write(tmp_path / "a.json", {"socscope_board": 1, "gpu_drivers": [driver]})
    result = traced(job("acme-1", 1, "a-10", 0, 0, 4) + job("acme-2", 3, "a-10", 0, 1, 6),
                    "--describe", description)
    assert busy_ms(result["engines"]) == busy_ms(result["loads"]) == {"NPU": 6}
    write(description, {"socscope_board": 1, "gpu_drivers": [{**driver, "rings": [{}]}]})
    assert "needs 'ring' or 'timeline'" in findings(description)[0][3]
