"""More processes, stages and phases than the tables hold: the answer stays, or a loss is told."""

import json
import struct

import pytest

import mcap
from harness import named, report, run
from live import finish, made_up_board, running
from made_traces import MS, ONE_GHZ, PVA0, VIC, ring_image, task, trace_line
from page_data import page_data
from ring_writers import application_ring, log, schema_of


def gpu_job(ns, thread, number, length_ns):
    fence = f"fence={number}:1"
    about = f"dev=gpu, {fence}, ring=gfx, job count:0, hw job count:0, client_id:1"
    return (trace_line(ns, "drm_sched_job_queue", about, thread)
            + trace_line(ns + 1000, "drm_sched_job_run", about, "kworker-60")
            + trace_line(ns + 1000 + length_ns, "drm_sched_job_done", f"{fence} signaled", "i-70"))


def processes(text):
    result = report("-", stdin=text.encode())
    (engine,) = result["engines"]
    listed = [(each["pid"], each["name"], each["busy_ns"] / MS) for each in engine["processes"]]
    return listed, result


@pytest.mark.parametrize("place", [0, 1500, 2999])
def test_the_busiest_process_is_listed_wherever_it_comes(place):
    text = "".join(gpu_job(n * 100 * MS, f"app-{1000 + n}", n + 1, 90 * MS if n == place else MS)
                   for n in range(3000))
    listed, result = processes(text)
    (loss,) = result["losses"]
    assert listed[0] == (1000 + place, "app", 90)
    assert len(listed) + loss["records"] == 3000


def test_a_reused_pid_is_another_process():
    exit_line = trace_line(20 * MS, "sched_switch", "prev_comm=one prev_pid=500 prev_prio=120 "
                           "prev_state=X ==> next_comm=idle next_pid=0 next_prio=120", "one-500")
    first = gpu_job(0, "one-500", 1, 5 * MS)
    assert processes(first + gpu_job(900 * MS, "two-500", 2, 3 * MS))[0] == [
        (500, "one", 5), (500, "two", 3)]
    assert processes(first + exit_line + gpu_job(900 * MS, "one-500", 2, 3 * MS))[0] == [
        (500, "one", 5), (500, "one", 3)]
    assert processes(first + gpu_job(900 * MS, "one-500", 2, 3 * MS))[0] == [(500, "one", 8)]


def test_counters_of_ended_processes_make_room_and_the_heaviest_stay():
    def reading(pids, step):
        def client(pid):
            busy_ms = step * (50 if pid in (7, 11_999) else 1)
            queues = "".join(f"drm-engine-q{n}:\t{busy_ms * MS * (not n)} ns\n" for n in range(2))
            return (struct.pack("<II", pid, 3) + mcap.sized(f"p{pid}") + mcap.sized("")
                    + mcap.sized(f"drm-driver:\tv3d\ndrm-client-id:\t{pid}\n{queues}"))

        return b"\0" + struct.pack("<II", 0, 0) + b"".join(map(client, pids))

    packets = [reading(range(first, first + 1000), step)
               for first in range(0, 12_000, 1000) for step in range(2)]
    capture = mcap.capture(mcap.stream(1, "fdinfo", "fdinfo/1", mcap.sized("drm.process.load")),
                           *(mcap.message(1, n, n * 100 * MS, each)
                             for n, each in enumerate(packets)))
    result = report("-", stdin=capture)
    (loss,) = result["losses"]
    assert {each["labels"]["process"] for each in result["counters"] if each["mean"] > 40} == {
        "p7", "p11999"}
    assert len(result["counters"]) + loss["records"] == 24_000
    assert {"p7", "p11999"} <= {track["series"]["labels"]["process"]
                                for track in page_data("-", stdin=capture)["tracks"]
                                if track["name"].startswith("drm.process.load")}


def application(tmp_path, schema, events):
    (made_up_board(tmp_path) / "dev/shm").mkdir(parents=True)
    with running("stat", "--root", tmp_path, "-f", "json") as process:
        ring = application_ring(tmp_path, "made", schema, size=1 << 20)
        for kind, *fields in events:
            log(ring, kind, *fields)
        process.terminate()
        return json.loads(finish(process)[0])


@pytest.mark.parametrize("count, kept", [(40, 40), (300, 256)])
def test_phases_are_kept_or_counted(tmp_path, count, kept):
    names = ["task_begin", *(f"p{n}_{end}" for n in range(count) for end in ("begin", "end")),
             "task_end"]
    result = application(tmp_path, schema_of(*names, fields=["engine", "task"]),
                         [(kind, 0, 1) for kind in range(len(names))])
    assert len(named(result["engines"], "made.0")["phases"]) == kept
    assert any("phases past" in loss["reason"] for loss in result["losses"]) == (kept < count)


def pipeline(stages, slowest, frames=5):
    """A chain of engines for each frame. Tegra's class numbers stand in for any engines."""
    records = []
    for frame in range(1, frames + 1):
        submit = now = frame * 1000 * MS
        for stage in range(stages):
            length = 9 * MS if stage == slowest else MS
            records += task(0x1000 + stage, (stage + 1, frame), submit, now, now + length,
                            waits=[(stage, frame)] * (stage > 0))
            now += length
    return report(*ONE_GHZ, "-", stdin=ring_image(sorted(records, key=lambda each: each[0])))


@pytest.mark.parametrize("stages, slowest", [(10, 0), (100, 3)])
def test_a_long_pipeline_names_its_slowest_stage(stages, slowest):
    (path,) = pipeline(stages, slowest)["critical_paths"]
    assert len(path["stages"]) == stages
    assert path["limit"] == path["stages"][slowest]["engine"]


def test_a_pipeline_past_the_limit_is_a_loss_and_names_no_stage():
    result = pipeline(130, 0)
    assert not result["critical_paths"]
    assert [loss["records"] for loss in result["losses"]] == [5]


def test_a_fence_that_was_forgotten_is_a_loss():
    records = task(PVA0, (9, 1), 1, 2000 * MS, 2001 * MS, waits=[(1, 1)])
    for number in range(1, 10_000):
        records += task(VIC, (1, number), *(number * 100_000 + ns for ns in range(3)))
    result = report(*ONE_GHZ, "-", stdin=ring_image(sorted(records, key=lambda each: each[0])))
    assert ["not linked" in loss["reason"] for loss in result["losses"]] == [True]


def test_a_line_with_too_many_fields_keeps_its_text():
    line = trace_line(0, "wide", " ".join(f"f{n}={n}" for n in range(80)))
    assert "f79=79" in run("dump", "-", stdin=line.encode()).stdout
