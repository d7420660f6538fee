"""JetPack 6's tracepoints, in traces made up from the drivers' formats."""

from harness import dump, named, report
from made_traces import DLA0, MS, PVA0, VIC, trace_dat, trace_line

DLA1, VI = 0xF4, 0x30


def ticks(ms):
    return 7_000_000_000 + round(ms * 31250)


def line(ms, event, body, **where):
    return trace_line(round(ms * MS), event, body, **where)


def submit(ms, engine, job, fences=0, **where):
    extra = "stream_id=3 prog_id=4 " if engine == PVA0 else ""
    return line(ms, "job_submit", f"15340000.engine class={engine:02x} id={job} fences={fences} "
                f"{extra}ts={ticks(ms)}", **where)


def fence(ms, kind, job, syncpoint, value, **where):
    return line(ms, f"job_{kind}fence", f"job_id={job} syncpt_id={syncpoint} threshold={value}",
                **where)


def timestamps(job, begin, end):
    return line(end + 0.5, "job_timestamps", f"job_id={job} begin={ticks(begin)} end={ticks(end)}",
                thread="kworker/0:1-9")


def engines_of(*lines):
    return report("-", stdin="".join(lines).encode())["engines"]


def runs_of(*lines):
    return {engine["name"]: (engine["tasks"], engine["busy_ns"]) for engine in engines_of(*lines)}


def test_times_come_from_the_fields_and_fences_link_engines():
    lines = [submit(0, VIC, 5, 1), fence(0, "post", 5, 12, 99),
             submit(1, DLA0, 1 << 16, 1), fence(1, "pre", 1 << 16, 12, 99),
             timestamps(5, 2, 6), timestamps(1 << 16, 7, 17)]
    dla, vic = engines_of(*lines)
    assert (vic["name"], vic["wait_ns"]["max"], vic["busy_ns"]) == ("VIC", 2 * MS, 4 * MS)
    assert (dla["wait_ns"]["max"], dla["busy_ns"]) == (6 * MS, 10 * MS)
    assert dla["waits_on"] == [{"engine": "VIC", "tasks": 1}]
    assert dla["processes"][0]["pid"] == 100
    assert [found["begin_ns"] for found in dump("--tasks", "-", stdin="".join(lines).encode())] == \
        [2 * MS, 7 * MS]


def test_class_is_hexadecimal_even_without_letters():
    assert list(runs_of(submit(0, 0x21, 1), submit(1, 0x07, 2))) == ["NVENC", "NVJPG1"]


def test_fences_may_come_before_the_submit_or_after_the_end():
    engines = engines_of(submit(0, DLA0, 1), fence(1, "pre", 2, 8, 1), submit(1, PVA0, 2, 1),
                         timestamps(1, 1, 2), fence(2.5, "post", 1, 8, 1, thread="kworker/0:1-9"),
                         timestamps(2, 3, 4))
    assert named(engines, "PVA0")["waits_on"] == [{"engine": "DLA0", "tasks": 1}]


def test_ids_may_repeat():
    assert runs_of(submit(0, DLA0, 1), timestamps(1, 1, 2), submit(3, DLA0, 1),
                   timestamps(1, 4, 7)) == {"DLA0": (2, 4 * MS)}


def test_an_untimed_job_of_another_driver_does_not_take_the_times():
    assert runs_of(submit(0, VIC, 1), submit(5, DLA0, 1), timestamps(1, 6, 8)) == \
        {"VIC": (1, None), "DLA0": (1, 2 * MS)}


def test_two_dlas_with_one_id():
    assert runs_of(submit(0, DLA0, 1), submit(1, DLA1, 1), timestamps(1, 2, 5),
                   timestamps(1, 3, 9)) == {"DLA0": (1, 3 * MS), "DLA1": (1, 6 * MS)}
    # The first to end began before the other was submitted, or while the other's engine was busy.
    assert runs_of(submit(0, DLA0, 9), submit(1, DLA0, 1), submit(2, DLA1, 1), timestamps(9, 0, 4),
                   timestamps(1, 3, 5), timestamps(1, 4, 10)) == \
        {"DLA0": (2, 10 * MS), "DLA1": (1, 2 * MS)}


def test_pva_phases_at_both_profiling_levels():
    head = "syncpt_id=1 threshold=2 vpu_id=1 queue_id=0"
    stamps = " ".join(f"{name}_begin={ticks(begin)} {name}_end={ticks(end)}" for name, begin, end in
                      [("queue", 10, 11), ("prepare", 11, 13), ("vpu", 13, 16), ("post", 16, 20)])
    (pva,) = engines_of(
        submit(0, PVA0, 1),
        line(5, "pva_job_base_event", f"job_id=1 {head} vpu_begin={ticks(1)} vpu_end={ticks(4)} "),
        submit(10, PVA0, 2), line(21, "pva_job_ext_event", f"job_id=2 {head} {stamps}"))
    assert (pva["completed"], pva["busy_ns"]) == (2, 12 * MS)
    assert {phase["name"]: phase["run_ns"]["mean"] / MS for phase in pva["phases"]} == \
        {"queue": 1, "prepare": 2, "vpu1": 3, "post": 4}


def test_camera_tasks():
    def stamp(ms, event):
        return line(ms + 3, event, f"tstamp:{ticks(ms)} cch:0 syncpt_id:4 syncpt_thresh:7 "
                    f"class_id:{VI}", thread="kworker/0:1-9")

    camera = [line(1, "vi_task_submit", f"class_id:{VI} ch:0 syncpt_id:4 syncpt_thresh:7 pid:100 "
                   "tid:55"), stamp(2, "vi_frame_begin"), stamp(12, "vi_frame_end")]
    engines = engines_of(submit(0, DLA0, 1, 1), fence(0, "pre", 1, 4, 7), *camera)
    vi = named(engines, "VI")
    assert (vi["busy_ns"], vi["wait_ns"]["max"], vi["processes"][0]["pid"]) == (10 * MS, MS, 55)
    assert named(engines, "DLA0")["waits_on"] == [{"engine": "VI", "tasks": 1}]
    assert runs_of(*camera) == {"VI": (1, 10 * MS)}


def test_camera_tasks_of_a_reused_pid_stay_apart():
    def task(ms):
        return line(ms, "vi_task_submit", f"class_id:{VI} ch:0 syncpt_id:4 syncpt_thresh:{ms} "
                    "pid:55 tid:55", thread="cam-55")

    end = line(5, "sched_switch", "prev_comm=cam prev_pid=55 prev_prio=120 prev_state=X ==> "
               "next_comm=idle next_pid=0 next_prio=120", thread="cam-55")
    vi = named(engines_of(task(1), end, task(9)), "VI")
    assert [(each["pid"], each["tasks"]) for each in vi["processes"]] == [(55, 1), (55, 1)]


def test_a_job_without_its_submit_is_mentioned():
    result = report("-", stdin=timestamps(1, 2, 3).encode())
    assert not result["engines"]
    assert any("submit is not in the trace" in note["text"] for note in result["notes"])


def test_in_a_binary_trace_the_system_tells_jobs_of_one_id_apart():
    def submitted(system, engine):
        return system, "job_submit", dict(class_id=engine, job_id=1, num_fences=1,
                                          hw_timestamp=ticks(0))

    engines = report("-", stdin=trace_dat([
        submitted("tegra", VIC), submitted("nvdla_ftrace", DLA0), submitted("tegra_pva", PVA0),
        ("tegra", "job_postfence", dict(job_id=1, syncpt_id=3, threshold=4)),
        ("nvdla_ftrace", "job_prefence", dict(job_id=1, syncpt_id=3, threshold=4)),
        ("tegra", "job_timestamps", dict(job_id=1, begin=ticks(1), end=ticks(2))),
        ("nvdla_ftrace", "job_timestamps", dict(job_id=1, begin=ticks(2), end=ticks(4))),
        ("tegra_pva", "pva_job_base_event", dict(vpu_begin_timestamp=ticks(1),
                                                 vpu_end_timestamp=ticks(4), job_id=1, vpu_id=0)),
    ]))["engines"]
    assert {engine["name"]: engine["busy_ns"] / MS for engine in engines} == \
        {"VIC": 1, "DLA0": 2, "PVA0": 3}
    assert named(engines, "DLA0")["waits_on"] == [{"engine": "VIC", "tasks": 1}]
