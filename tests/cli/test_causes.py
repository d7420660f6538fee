"""The walk from a lost frame to its cause. tests/system/test_pipelines.py has the real ones."""

import json
import re
from functools import reduce

import pytest

from harness import report, run, shared
from schedules import CLIENT, FUTEX, IDLE, NANOSLEEP, Schedule, Thread

HOG = Thread("hog", 200, priority=49)
EQUAL = Thread("equal", 201)
SERVER = Thread("server", 300)


def once(fault, usual=lambda schedule, ms: ms + 3, at=(40,), client=CLIENT):
    schedule = Schedule(client)

    def work(ms, frame):
        ms = usual(schedule, ms)
        return fault(schedule, ms) + 0.1 if frame in at else ms
    return schedule.play(work)


def explain(schedule, *options, without=()):
    result = report(*options, "-", stdin=schedule.text(without))
    assert result["frame_streams"][0]["dropped"] == schedule.dropped > 0
    (finding,) = result["findings"]
    assert finding["cause"] == finding["chain"][-1]
    assert {link["kind"] for link in finding["chain"][:-1]} <= {"wait"}
    return finding


def blamed(finding):
    return tuple(finding["cause"][key] for key in ("kind", "thread", "resource"))


def storm(schedule, ms):
    for _ in range(3000):
        ms = schedule.interrupt(ms, "eth0", 0.09) + 0.01
    return ms


def completes_request(schedule):
    return lambda ms: schedule.add(ms, "block_rq_complete", "179,0 W () 8 + 8 [0]", context="h")


def migrates(schedule, ms):
    schedule.switch(0.5, EQUAL, "S", IDLE, cpu=1)
    schedule.switch(ms, CLIENT, "R+", HOG)
    schedule.switch(ms + 301, HOG, "S", IDLE)
    schedule.cpu = 1
    schedule.switch(ms + 300, IDLE, "R", CLIENT)
    return ms + 300


def is_pulled(schedule, ms):
    """It is woken for CPU 1, and waits there until CPU 0 has nothing better to do."""
    schedule.switch(ms, CLIENT, "S", EQUAL)
    schedule.switch(ms, IDLE, "R", HOG, cpu=1)
    schedule.wake(ms + 1, CLIENT, cpu=1)
    for at, cpus in ((1, "orig_cpu=0 dest_cpu=1"), (300, "orig_cpu=1 dest_cpu=0")):
        schedule.add(ms + at, "sched_migrate_task", f"comm=cam pid=100 prio=120 {cpus}", cpu=1)
    schedule.switch(ms + 300, EQUAL, "S", CLIENT)
    schedule.switch(ms + 301, HOG, "S", IDLE, cpu=1)
    return ms + 300


def waits_in_a_loop(schedule, ms):
    """Its wait for the server times out every 10 ms."""
    schedule.wake(ms, SERVER)
    schedule.switch(ms, IDLE, "R", SERVER, cpu=1)
    for _ in range(29):
        ms = schedule.block(ms + 0.05, 10, FUTEX)
    schedule.switch(ms + 0.05, CLIENT, "S", IDLE, stack=FUTEX)
    schedule.wake(ms + 5, CLIENT, cpu=1)
    schedule.switch(ms + 5, SERVER, "S", IDLE, cpu=1)
    schedule.switch(ms + 5.01, IDLE, "R", CLIENT)
    return ms + 5.01


FAULTS = {
    "pulled from behind a hog": (is_pulled, ("preempted", "hog", None)),
    "an event loop": (waits_in_a_loop, ("cpu", "server", None)),
    "computes": (lambda s, ms: ms + 300, ("cpu", "cam", None)),
    "hog": (lambda s, ms: s.give_way(ms, (HOG, 300)), ("preempted", "hog", None)),
    "equal hog": (lambda s, ms: s.give_way(ms, (EQUAL, 300)), ("preempted", "equal", None)),
    "moved from a hog to an idle CPU": (migrates, ("preempted", "hog", None)),
    "quota": (lambda s, ms: s.give_way(ms, (IDLE, 300)), ("throttled", "cam", None)),
    "quota, while others come and go": (
        lambda s, ms: s.give_way(ms, *[(EQUAL, 27), (IDLE, 3)] * 10), ("throttled", "cam", None)),
    "interrupts": (storm, ("interrupt", None, "irq 9 (eth0)")),
    "timer": (lambda s, ms: s.block(ms, 300), ("sleep", "cam", None)),
    "timeout": (lambda s, ms: s.block(ms, 300, FUTEX), ("sleep", "cam", None)),
    "disk": (lambda s, ms: s.block(ms, 300, state="D", before=completes_request(s)),
             ("storage", "cam", "block device 179:0")),
    "dirty pages": (lambda s, ms: s.block(ms, 300, ("io_schedule_timeout", "balance_dirty_pages")),
                    ("storage", "cam", None)),
    "reclaim": (lambda s, ms: s.block(ms, 300, ("io_schedule", "try_to_free_pages")),
                ("memory", "cam", None)),
    "stopped": (lambda s, ms: s.block(ms, 300, state="T"), ("stopped", "cam", None)),
    "a device": (lambda s, ms: s.block(ms, 300, irq="ff3d0000.i2c"),
                 ("device", None, "irq 9 (ff3d0000.i2c)")),
    "a server": (lambda s, ms: s.ask(ms, SERVER, 1, lambda ms: ms + 300), ("cpu", "server", None)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_kind_of_cause(name):
    fault, cause = FAULTS[name]
    finding = explain(once(fault))
    assert blamed(finding) == cause
    assert finding["chain"][0]["thread"] == "cam"
    assert finding["cause"]["duration_ns"] == pytest.approx(300e6, rel=0.12)
    assert finding["advice"]


def test_a_real_time_thread_that_loses_to_an_ordinary_one_is_throttled():
    finding = explain(once(lambda s, ms: s.give_way(ms, (EQUAL, 300)),
                           client=Thread("cam", 100, priority=49)))
    assert blamed(finding) == ("throttled", "cam", None) and "real-time" in finding["text"]


def test_an_equal_that_used_to_give_way_is_a_bystander_to_a_quota():
    def shares_the_cpu(schedule, ms):
        return schedule.give_way(schedule.give_way(ms + 1, (EQUAL, 3)) + 1, (EQUAL, 3)) + 1

    finding = explain(once(lambda s, ms: s.give_way(ms, (EQUAL, 300)), shares_the_cpu))
    assert blamed(finding) == ("throttled", "cam", None) and "it seems" in finding["text"]


def explain_stages(letters):
    """Each stage asks the next, and the last one sleeps."""
    threads = [Thread(f"stage{letter}", 300 + n) for n, letter in enumerate(letters)]

    def pass_on(schedule, ms, depth=0):
        if depth == len(threads):
            return schedule.block(ms, 300, NANOSLEEP, thread=threads[-1], cpu=depth)
        return schedule.ask(ms, threads[depth], depth + 1,
                            lambda ms: pass_on(schedule, ms, depth + 1),
                            ([CLIENT] + threads)[depth], depth)

    return explain(once(pass_on))


def test_the_chain_leads_through_every_thread():
    assert [(link["kind"], link["thread"]) for link in explain_stages("abcd")["chain"]] == [
        ("wait", "cam"), ("wait", "stagea"), ("wait", "stageb"), ("wait", "stagec"),
        ("sleep", "staged")]


def test_a_chain_that_is_too_long_ends_in_a_wait_of_unknown_cause():
    finding = explain_stages("abcdefghijklmnopqr")
    assert finding["chain"][-1]["kind"] == "unknown"
    assert "for yet another thread" in finding["text"] and "slept" not in finding["text"]


@pytest.mark.parametrize("usual, fault, cause", [
    (lambda s, ms: s.block(ms, 30, NANOSLEEP), lambda s, ms: ms + 20, ("cpu", "cam", None)),
    (lambda s, ms: ms + 30, lambda s, ms: s.block(ms, 20, NANOSLEEP), ("sleep", "cam", None)),
    (lambda s, ms: s.give_way(ms, (HOG, 30)) + 1,
     lambda s, ms: s.give_way(ms, (Thread("new", 202, 49), 20)), ("preempted", "new", None)),
])
def test_the_usual_is_innocent_although_it_is_the_larger_part(usual, fault, cause):
    assert blamed(explain(once(fault, usual, at=range(30, 70)))) == cause


@pytest.mark.parametrize("length, frames, words", [
    (300, (20, 40, 60), "for up to 300 ms"), (50, range(30, 70), "for 50.0 ms a frame")])
def test_bursts_are_told_by_the_longest_and_an_overload_by_the_frame(length, frames, words):
    finding = explain(once(lambda s, ms: s.block(ms, length, NANOSLEEP), at=frames))
    assert f"slept {words}" in finding["text"]


@pytest.mark.parametrize("in_worker", [False, True])
def test_a_pools_usual_work_is_innocent_too(in_worker):
    schedule = Schedule()

    def work(ms, frame):
        worker, extra = Thread(f"pool{frame % 16}", 500 + frame % 16), 20 * (40 < frame < 75)
        ms = schedule.ask(ms, worker, 1, lambda ms: schedule.block(
            ms + 28, 0.1 + extra * in_worker, NANOSLEEP, thread=worker, cpu=1))
        return schedule.block(ms + 0.1, 0.1 + extra * (not in_worker), NANOSLEEP)

    kind, thread, _ = blamed(explain(schedule.play(work)))
    assert (kind, thread.rstrip("0123456789")) == ("sleep", "pool" if in_worker else "cam")


def test_a_crowd_of_many_names_is_one_cause():
    crowd = [Thread(name, 600 + n) for n, name in enumerate(("cc", "as", "ld", "sh", "make"))]
    schedule = Schedule()
    schedule.play(lambda ms, frame: ms + 3 if not 30 < frame < 60 else schedule.give_way(
        ms + 3, *((thread, 12 + 9 * (n == frame % 5)) for n, thread in enumerate(crowd))))
    finding = explain(schedule)
    assert finding["cause"]["kind"] == "preempted" and "and other threads" in finding["text"]


def test_a_wait_that_never_ends_is_taken_to_be_for_the_usual_waker():
    schedule = once(None, lambda s, ms: s.ask(ms, SERVER, 1, lambda ms: ms + 5), at=())
    ms, _ = schedule.take(80 * 40 + 20)
    schedule.wake(ms, SERVER)
    schedule.switch(ms, CLIENT, "S", IDLE, stack=FUTEX)
    schedule.switch(ms, IDLE, "R", SERVER, cpu=1)
    schedule.film(ms + 3000)
    schedule.interrupt(ms + 3000, "arch_timer", cpu=2)
    (finding,) = report("-", stdin=schedule.text())["findings"]
    assert (finding["kind"], blamed(finding)) == ("stalled_stream", ("cpu", "server", None))
    assert "it is taken to be" in finding["text"]


def test_a_stream_that_is_never_healthy_is_judged_by_what_takes_longest():
    finding = explain(once(lambda s, ms: s.block(ms, 60, NANOSLEEP), at=range(80)))
    assert blamed(finding) == ("sleep", "cam", None)
    assert "no healthy frames" in finding["text"] and finding["cause"]["usual_ns"] is None


def test_a_fault_that_outlasts_the_lookback_is_still_judged_by_the_healthy_frames():
    schedule = Schedule()
    schedule.play(lambda ms, frame: schedule.block(ms, 30, NANOSLEEP) + 1 + 20 * (frame > 40), 3000)
    assert blamed(explain(schedule)) == ("cpu", "cam", None)


def test_a_stall_of_minutes_has_a_cause_too():
    def fault(schedule, ms):
        return schedule.ask(ms, SERVER, 1, lambda ms: reduce(
            lambda ms, _: schedule.block(ms + 0.1, 10, NANOSLEEP, thread=SERVER, cpu=1),
            range(12_000), ms))

    assert blamed(report("-", stdin=once(fault).text())["findings"][0]) == ("sleep", "server", None)


def test_two_causes_are_two_findings():
    schedule = Schedule()
    faults = {20: FAULTS["hog"][0], 24: FAULTS["timer"][0], 50: FAULTS["hog"][0]}
    schedule.play(lambda ms, frame: faults.get(frame, lambda s, ms: ms)(schedule, ms + 3) + 0.1)
    findings = report("-", stdin=schedule.text())["findings"]
    assert [blamed(finding) for finding in findings] == [("preempted", "hog", None),
                                                         ("sleep", "cam", None)]
    assert sum(finding["evidence"][0]["value"] for finding in findings) == schedule.dropped


def test_a_bystander_that_floods_the_trace_does_not_push_the_cause_out():
    def fault(schedule, ms):
        ping, pong = Thread("ping", 400), Thread("pong", 401)
        for turn in range(60_000):
            ping, pong = pong, ping
            schedule.switch(ms + 0.005 * turn, ping, "R", pong, cpu=2)
        return schedule.ask(ms, SERVER, 1, lambda ms: schedule.block(
            ms, 300, NANOSLEEP, thread=SERVER, cpu=1))

    assert blamed(explain(once(fault))) == ("sleep", "server", None)


def gpu_jobs(schedule, ms, frame, lengths):
    """A job on each ring, each waiting for the one before. The client waits for the last."""
    def job(n):
        return f"dev=gpu, fence={n + 1}:{frame + 1}, ring={list(lengths)[n]}, job count:0"

    for n in range(len(lengths)):
        schedule.add(ms, "drm_sched_job_queue", job(n))
        if n:
            schedule.add(ms, "drm_sched_job_add_dep",
                         f"fence={n + 1}:{frame + 1} depends on fence={n}:{frame + 1}")
    end = ms
    for n, length in enumerate(lengths.values()):
        schedule.add(end + 0.01, "drm_sched_job_run", job(n), cpu=3)
        schedule.add(end := end + length, "drm_sched_job_done",
                     f"fence={n + 1}:{frame + 1} signaled", cpu=3)
    fence = f"driver=drm_sched timeline=t context={len(lengths)} seqno={frame + 1}"
    schedule.add(ms, "dma_fence_wait_start", fence)
    end = schedule.block(ms, end - ms + 0.01, irq="gpu")
    schedule.add(end, "dma_fence_wait_end", fence)
    return end


def test_the_walk_goes_on_to_the_engine_whose_time_grew():
    schedule = Schedule()
    schedule.play(lambda ms, frame: gpu_jobs(
        schedule, ms, frame, {"scaler": 22 if 30 < frame < 70 else 2, "shader": 30}))
    cause = report("-", stdin=schedule.text())["findings"][0]["cause"]
    assert cause["kind"] == "engine" and "scaler" in cause["resource"] and not cause["thread"]


def test_who_else_filled_the_disk():
    def fault(schedule, ms):
        for thread, cpu, event, body in (
                (Thread("logrotate", 977), 2, "writeback_dirty_folio", "bdi 179:0: ino=3 index={}"),
                (Thread("kworker/u8:1", 12), 3, "block_bio_queue", "179,0 W {} + 512 [kworker]")):
            schedule.switch(ms, IDLE, "R", thread, cpu)
            for n in range(1, 41):
                schedule.add(ms + n, event, body.format(64 * n), cpu)
        return FAULTS["disk"][0](schedule, ms)

    assert "logrotate (977) wrote an estimated 10.5 MB" in explain(once(fault))["text"]


def test_a_disk_is_named_from_the_boards_tree(tmp_path):
    (tmp_path / "sys/block/mmcblk0").mkdir(parents=True)
    (tmp_path / "sys/block/mmcblk0/dev").write_text("179:0\n")
    assert explain(once(FAULTS["disk"][0]), "--root", tmp_path)["cause"]["resource"] == "mmcblk0"


@pytest.mark.parametrize("without, asked", [
    (["sched_"], {"sched:sched_switch"}),
    (["sched_waking", "stacks"], {"sched:sched_waking", "kernel stacks"}),
    (["irq_", "stacks"], {"irq:*", "kernel stacks"}),
    (["irq_"], {"irq:*"}),
])
def test_where_the_evidence_ends_it_asks_only_for_what_is_missing(without, asked):
    schedule = once(lambda s, ms: s.block(ms, 300, ("schedule", "vendor_wait")))
    finding = explain(schedule, without=without)
    assert finding["cause"]["kind"] == "unknown"
    assert set(re.findall(r"sched:\w+|irq:\*|kernel stacks", finding["text"])) == asked


def test_a_board_file_says_what_a_vendors_function_waits_for(tmp_path):
    board = tmp_path / "board.json"
    board.write_text(json.dumps({"socscope_board": 1, "waits": [
        {"in": "acme_*_wait", "kind": "engine", "for": "an inference"}]}))
    schedule = once(lambda s, ms: s.block(ms, 300, ("io_schedule", "acme_npu_wait")))
    assert explain(schedule)["cause"]["kind"] == "storage"
    finding = explain(schedule, "--describe", board)
    assert finding["cause"]["kind"] == "engine" and "an inference" in finding["text"]


def test_a_healthy_stream_has_no_finding_whatever_else_goes_on():
    schedule = Schedule()
    schedule.play(lambda ms, frame: schedule.give_way(schedule.block(ms, 20), (HOG, 15)) + 1)
    assert report("-", stdin=schedule.text())["findings"] == []


def test_a_name_from_the_trace_stays_text():
    schedule = once(lambda s, ms: s.give_way(ms, (Thread("\x1b[2Jhog", 200, 49), 300)))
    text = run("report", "-", stdin=schedule.text()).stdout
    assert "\x1b" not in text and text.count("\\x1b[2Jhog (200)") >= 2


SAVED = {
    "gst_disk": ("storage", "disk:src"), "v4l2ctl_disk": ("storage", "v4l2-ctl"),
    "gst_slow_element": ("sleep", "infer:src"), "gst_slow_downstream": ("sleep", "infer:src"),
    "gst_mutex": ("sleep", "settings"), "gst_fifo_hog": ("preempted", "stress-ng-cpu"),
    "gst_cpu_quota": ("throttled", "v4l2src0:src"), "gst_swap": ("memory", "v4l2src0:src"),
    "gst_slow_function": ("cpu", "v4l2src0:src"), "ffmpeg_x264": ("cpu", "ffmpeg"),
    "gst_m2m": ("engine", None), "gst_slow_display": ("display", None),
    "gst_sensor": ("device", None), "gst_missed_vblank": ("preempted", "stress-ng-cpu"),
}


@pytest.mark.parametrize("name", SAVED)
def test_real_pipelines_as_trace_cmd_saved_them(name):
    (finding,) = report(shared(f"vectors/media/{name}/trace.dat"))["findings"]
    assert blamed(finding)[:2] == SAVED[name]
    healthy = report(shared(f"vectors/media/{name}-control/trace.dat"))["findings"]
    assert {finding["kind"] for finding in healthy} <= {"late_frames"}
