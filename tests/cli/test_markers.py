"""Markers in kernel traces, systrace pages, and old and Android spellings of events."""

import pytest

from harness import named, report, run
from made_traces import MS, trace_dat, trace_line
from markers import CONTROLLER, OPENER, PROCESS_DUMP, marked, old_page, page
from schedules import CLIENT, IDLE, Schedule

SPANS = {"frame": (1, 8), "a|b": (1, 3), "layout": (1, 1), "fetch": (2, 2.5), "picture": (1, 3),
         "load": (1, 1), "blit": (1, 2), "swap": (1, 0.5), "never ends": (1, None)}


def of_text(text, *arguments):
    return report("-", *arguments, stdin=text.encode())


def spans_of(result):
    return {span["name"]: (span["count"], (mean := span["run_ns"] and span["run_ns"]["mean"])
                           and mean / MS) for span in result["spans"]}


@pytest.mark.parametrize("text", [
    marked(), marked("0"), marked("tracing_mark_write.llvm.42"),
    marked("print", "tracing_mark_write: "), marked("print", "ip=0xffff0123 buf="),
    old_page(marked("0")),
    page(PROCESS_DUMP, marked(), "# CGROUP DUMP\na=b\n", CONTROLLER * 5000,
         viewer=f"find('{OPENER.strip()}');" * 25000).replace("\n", "\r\n"),
], ids=["kernel", "old kernel", "LTO", "trace-cmd", "trace-cmd -R", "old page", "page"])
def test_every_form_gives_the_same_spans_and_counters(text):
    result = of_text(text)
    assert spans_of(result) == SPANS
    assert {span["pid"] for span in result["spans"]} == {10}
    (depth,) = result["counters"]
    assert (depth["name"], depth["labels"], depth["min"], depth["max"]) == (
        "depth", {"pid": "10"}, -1.5, 3)
    assert result["losses"] == [] and result["duration_ns"] == 22 * MS


def test_instants_and_free_text():
    rows = run("export", "-f", "csv", "-", stdin=marked().encode()).stdout.splitlines()
    instants = [row for row in rows if "instant" in row]
    assert len(instants) == 3
    assert all(name in row for name, row in zip(["tap", "flush", "C|10|is no counter"], instants))


def test_top_lists_spans_by_their_time():
    lines = run("top", "-n", "1", "-", stdin=marked().encode()).stdout.splitlines()
    first = next(at for at, line in enumerate(lines) if line.startswith("SPAN")) + 1
    assert all(words in lines[first] for words in ("10 frame", "36.4%", "8.00 ms"))


def test_a_page_names_processes_and_says_what_it_left_out():
    text = page(PROCESS_DUMP, '[{"ph": "X"}]', marked())
    result = of_text(text[:text.index("B|10|never")].rsplit("\n", 1)[0] + "\n")
    assert named(result["spans"], "frame")["process"] == "org.example.player"
    assert "cut short" in result["losses"][0]["reason"]
    assert any("JSON" in note["text"] for note in result["notes"])


def test_a_trace_longer_than_a_window_of_the_page():
    marks = [(ms, "ui-10", "E" if ms % 2 else "B|10|frame") for ms in range(10000)]
    result = of_text(old_page(marked(marks=marks)))
    assert spans_of(result) == {"frame": (5000, 1)} and result["losses"] == []


def test_names_with_numbers_do_not_use_up_all_names():
    marks = [(1, "ui-10", f"frame {number} (lduration=-1)") for number in range(20000)]
    result = of_text(marked(marks=marks))
    assert named(result["spans"], "frame #")["count"] == 20000
    assert any("# for numbers" in note["text"] for note in result["notes"])


def test_a_drivers_own_marker_events():
    def mark(**fields):
        return "dpu", "tracing_mark_write", {"pid": 5, **fields}

    result = report("-", stdin=trace_dat([
        mark(trace_begin=1), mark(type=ord("C"), value=7), mark(trace_begin=0)]))
    assert [(span["pid"], span["run_ns"]["mean"]) for span in result["spans"]] == [(5, 2000)]
    assert [counter["max"] for counter in result["counters"]] == [7]


def test_a_counter_of_no_process_is_one_whoever_writes_it():
    result = of_text(marked(marks=[(0, "a-1", "C|0|votes|1"), (1, "b-2", "C|-100|votes|2")]))
    assert [(each["min"], each["max"]) for each in result["counters"]] == [(1, 2)]


def test_old_and_android_clocks():
    result = of_text(trace_line(0, "clock_set_rate", "gfx3d_clk state=600000000 cpu_id=2")
                     + trace_line(MS, "power_frequency", "type=2 state=800000 cpu_id=1"))
    assert [(each["engine"], each["labels"], each["max"]) for each in result["counters"]] == [
        ("GPU", {"clock": "gfx3d_clk"}, 600e6), ("CPU", {"core": "1"}, 800e6)]


def test_old_scheduler_events():
    def switch(ms, out, state, into):
        return trace_line(ms * MS, "sched_switch", f"prev_comm=t prev_pid={out} prev_prio=120 "
                          f"prev_state={state} next_comm=t next_pid={into} next_prio=120")

    result = of_text(
        switch(0, 0, 0, 1) + switch(1, 1, 4096, 2) + switch(2, 2, 64, 1) + switch(3, 1, 1, 0)
        + trace_line(4 * MS, "sched_wakeup", "comm=t pid=1 prio=120 success=0 target_cpu=000")
        + trace_line(6 * MS, "sched_wakeup", "comm=t pid=1 prio=120 success=1 target_cpu=000")
        + switch(9, 0, 0, 1))
    assert {each["tid"]: (each["runnable_ns"], each["sleeping_ns"]) for each in result["threads"]
            } == {1: (4 * MS, 3 * MS), 2: (0, 0)}


@pytest.mark.parametrize("reason, delay, kind", [
    ("iowait=1 caller=__lock_page+0x10/0x80", 0.01, "storage"),
    ("iowait=0 caller=cma_alloc+0x10/0x80", -0.01, "memory")])
def test_androids_reason_for_a_sleep_gives_its_cause(reason, delay, kind):
    """Kernels differ in whether it comes before sched_waking."""
    schedule = Schedule()

    def work(ms, frame):
        if frame != 40:
            return ms + 3
        schedule.switch(ms, CLIENT, "D", IDLE)
        schedule.wake(ms + 300, CLIENT, context="h")
        schedule.add(ms + 300 + delay, "sched_blocked_reason", f"pid={CLIENT.tid} {reason}")
        schedule.switch(ms + 301, IDLE, "R", CLIENT)
        return ms + 302

    (finding,) = report("-", stdin=schedule.play(work).text())["findings"]
    assert finding["cause"]["kind"] == kind


def test_amdgpu_jobs_are_counted_once_beside_the_schedulers():
    job = "sched_job=9, timeline=gfx, context=5, seqno=1, ring_name=gfx, num_ibs=1"
    own = [trace_line(0, "amdgpu_cs_ioctl", job), trace_line(MS, "amdgpu_sched_run_job", job),
           trace_line(4 * MS, "dma_fence_signaled",
                      "driver=amd_sched timeline=gfx context=5 seqno=1")]
    both = own[:2] + [trace_line(MS, "drm_run_job", "entity=e, id=9, fence=f, ring=gfx, job count"),
                      trace_line(4 * MS, "drm_sched_process_job", "fence=f signaled"), own[2]]
    for lines in (own, both):
        (engine,) = of_text("".join(lines))["engines"]
        assert (engine["name"], engine["tasks"], engine["busy_ns"]) == ("gfx", 1, 3 * MS)
