"""The time of threads and CPUs, from the scheduler's events."""

import json
import random
import subprocess
from collections import Counter

import pytest

from harness import named, report, run, shared
from made_traces import MS, Camera, trace_line

NAMES = {0: "swapper", 1: "one", 2: "two", 3: "three"}


def switch(ms, cpu, previous, state, following, names=NAMES):
    return trace_line(ms * MS, "sched_switch",
                      f"prev_comm={names[previous]} prev_pid={previous} prev_prio=120 prev_state="
                      f"{state} ==> next_comm={names[following]} next_pid={following} "
                      "next_prio=120", f"{names[previous]}-{previous}", cpu)


def wake(ms, cpu, tid, event="sched_waking"):
    return trace_line(ms * MS, event, f"comm={NAMES[tid]} pid={tid} prio=120", "<idle>-0", cpu)


def times(*lines, arguments=()):
    """For each thread: running, runnable, sleeping and unknown, in ms."""
    threads = report(*arguments, "-", stdin="".join(lines).encode())["threads"]
    return {each["name"]: tuple(each[f"{part}_ns"] / MS
                                for part in ("running", "runnable", "sleeping", "unknown"))
            for each in threads}


@pytest.mark.parametrize("seed", range(5))
def test_a_random_schedule_adds_up(seed):
    rng, lines, spent = random.Random(seed), [], Counter()
    states, running = {}, [0, 0]
    for ms in range(600):
        spent.update(states.items())
        cpu, tid = rng.randrange(2), rng.randrange(4)
        if states.get(tid) == "sleeping":
            lines.append(wake(ms, cpu, tid))
            states[tid] = "runnable"
        elif tid not in running or (tid == 0 and running[cpu]):
            state = rng.choice(["R", "R+", "S", "D", "I", "T"]) if running[cpu] else "R"
            lines.append(switch(ms, cpu, running[cpu], state, tid))
            states[running[cpu]] = "runnable" if state[0] == "R" else "sleeping"
            states[tid], running[cpu] = "running", tid
            states.pop(0, None)
    assert times(*lines, trace_line(599 * MS, "tick", "n=1")) == {
        NAMES[tid]: (spent[tid, "running"], spent[tid, "runnable"], spent[tid, "sleeping"], 0)
        for tid in (1, 2, 3)}


def test_the_scheduler_alone_gives_a_report():
    text = "".join([switch(0, 0, 0, "R", 1), switch(75, 0, 1, "S", 0), wake(100, 0, 1)]).encode()
    assert run("report", "-", stdin=text).stdout.startswith(
        "The busiest thread was one (1), which ran for 75.0 ms: 75.0% of a CPU.")
    result = report("-", stdin=text)
    assert result["cpus"] == [{"cpu": 0, "running_ns": 75 * MS, "idle_ns": 25 * MS}]
    assert result["threads"][0]["pid"] is None
    assert report("-", stdin=text.replace(b"one-1 [", b"one-1 ( 7) ["))["threads"][0]["pid"] == 7


def test_a_period_cuts_the_intervals():
    assert times(switch(0, 0, 0, "R", 1), switch(50, 0, 1, "S", 0), wake(70, 0, 1),
                 switch(90, 0, 0, "R", 1), arguments=("--time", "0.04,0.075")) == {
        "one": (10, 5, 20, 0)}


def test_a_reused_id_is_another_thread():
    later = NAMES | {1: "heir"}
    assert times(switch(0, 0, 0, "R", 1), switch(10, 0, 1, "Z", 0), switch(50, 0, 0, "R", 1, later),
                 switch(80, 0, 1, "X", 0, later)) == {"one": (10, 0, 0, 0), "heir": (30, 0, 0, 0)}


def test_a_loss_leaves_unknown_all_who_may_have_been_on_that_cpu():
    assert times(switch(0, 0, 0, "R", 2), switch(0, 1, 0, "R", 1), switch(10, 1, 1, "S", 0),
                 switch(40, 0, 2, "S", 0), "CPU:1 [LOST 2 EVENTS]\n", switch(80, 1, 1, "S", 0),
                 wake(90, 0, 2), wake(100, 0, 1)) == {
        "one": (10, 0, 20, 70), "two": (40, 10, 0, 50)}


def test_a_missing_switch_shows_without_being_told():
    assert times(switch(0, 0, 0, "R", 1), switch(10, 0, 1, "S", 0), switch(75, 0, 1, "S", 0)) == {
        "one": (10, 0, 0, 65)}


def test_a_wake_up_may_overtake_the_sleep():
    assert times(switch(0, 0, 0, "R", 1), wake(9, 1, 1), switch(10, 0, 1, "S", 0),
                 switch(30, 0, 0, "R", 1)) == {"one": (10, 20, 0, 0)}


def test_a_finding_does_not_say_slept_of_lost_time():
    camera = Camera()
    camera.steady(range(10))
    camera.switch_out(390, "S")
    camera.done(400, 0)
    camera.lines.append("CPU:0 [LOST 2 EVENTS]\n")
    camera.receive(465, 10)
    camera.switch_out(470, "S")
    camera.switch_in(480)
    camera.steady(range(11, 20), start_ms=481)
    result = report("--deadline", "20ms", "-", stdin=camera.text())
    assert named(result["threads"], "cam")["unknown_ns"] >= 65 * MS
    assert not any("slept" in finding["text"] for finding in result["findings"])


def test_threads_that_come_and_go_keep_the_heaviest():
    names = {0: "swapper"} | {tid: "brief" for tid in range(1, 6000)} | {5000: "heavy"}
    lines = [line for tid in range(1, 6000) for line in (
        switch(tid * 10, 0, 0, "R", tid, names),
        switch(tid * 10 + (9 if tid == 5000 else 1), 0, tid, "X", 0, names))]
    result = report("-", stdin="".join(lines).encode())
    assert result["threads"][0]["name"] == "heavy" and len(result["threads"]) < 5000
    assert f"{5999 - len(result['threads']):,} more threads ended" in result["notes"][0]["text"]
    assert result["cpus"][0]["running_ns"] == 6007 * MS


def test_a_phones_trace_agrees_with_perfettos_reader():
    packed = shared("corpus/real/ftrace-text/trappy-surfaceflinger.txt.zst")
    text = subprocess.check_output(["zstd", "-dc", packed])
    threads = json.loads(run("report", "-f", "json", "-", stdin=text).stdout)["threads"]
    assert [(each["tid"], each["running_ns"]) for each in threads[:2]] == [
        (1165, pytest.approx(15.105 * MS, rel=0.01)), (105, pytest.approx(13.128 * MS, rel=0.01))]
