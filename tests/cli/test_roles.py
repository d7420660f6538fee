"""Tracepoints whose roles board files declare: GPU jobs as tasks, and counters."""

import re
import struct

import pytest

import mcap
from descriptions import findings
from harness import REPO, named, report, run, shared, write
from made_traces import MS, trace_line

FIELD = re.compile(r"(\w+);\s+offset:(\d+);\s+size:(\d+)")


def traced(events, *arguments):
    """The report on (ms, event, text[, thread]) tuples."""
    lines = [trace_line(ms * MS, *rest) for ms, *rest in events]
    return report("-", *arguments, stdin=("# tracer: nop\n" + "".join(lines)).encode())


def job(fence, ring, dev="fb000000.gpu"):
    return f"dev={dev}, fence={fence}, ring={ring}, job count:0, hw job count:1, client_id:4"


def old_job(number, fence, ring):
    return (f"entity=00000000c0ffee00, id={number}, fence={fence}, ring={ring}, job count:0, "
            "hw job count:0")


def summary(result, name):
    engine = named(result["engines"], name)
    return engine["tasks"], engine["completed"], engine["busy_ns"] / MS


def test_the_text_leaves_columns_out_before_it_splits_a_name():
    ring = "a_ring_whose_name_is_so_long_that_it_takes_half_a_page"
    lines = [trace_line(0, "drm_sched_job_queue", job("5:1", ring)),
             trace_line(2 * MS, "drm_sched_job_run", job("5:1", ring)),
             trace_line(6 * MS, "drm_sched_job_done", "fence=5:1 signaled")]
    text = run("report", "-", stdin=("# tracer: nop\n" + "".join(lines)).encode()).stdout
    heading, row = text.partition("\nTasks\n")[2].splitlines()[:2]
    assert row.split()[0] == ring and len(row) <= 100
    assert heading.split()[2:] == ["Wait", "Run", "p95", "max"]


def test_scheduler_from_6_17():
    result = traced([
        (0, "drm_sched_job_queue", job("5:1", "v3d_bin"), "game-42"),
        (1, "drm_sched_job_queue", job("7:1", "v3d_render"), "game-42"),
        (1, "drm_sched_job_add_dep", "fence=7:1 depends on fence=5:1"),
        (1, "drm_sched_job_unschedulable", "fence=7:1 depends on unsignalled fence=5:1"),
        (2, "drm_sched_job_run", job("5:1", "v3d_bin")),
        (3, "drm_sched_job_run", job("5:2", "v3d_bin")),
        (6, "drm_sched_job_done", "fence=5:1 signaled"),
        (7, "drm_sched_job_run", job("7:1", "v3d_render")),
        (8, "drm_sched_job_done", "fence=5:2 signaled"),
        (9, "drm_sched_job_run", job("9:1", "v3d_bin", dev="second.gpu")),
        (10, "drm_sched_job_done", "fence=9:1 signaled"),
        (11, "drm_sched_job_done", "fence=99:1 signaled"),
        (17, "drm_sched_job_done", "fence=7:1 signaled"),
    ])
    assert summary(result, "v3d_bin") == (2, 2, 6)
    assert summary(result, "v3d_bin (second.gpu)") == (1, 1, 1)
    render = named(result["engines"], "v3d_render")
    assert render["waits_on"] == [{"engine": "v3d_bin", "tasks": 1}]
    assert render["wait_ns"]["max"] == 6 * MS
    assert [(each["pid"], each["busy_ns"]) for each in render["processes"]] == [(42, 10 * MS)]


def test_scheduler_before_6_17_reuses_addresses():
    a, b = "0000000012e45678", "00000000deadbeef"
    result = traced([
        (0, "drm_sched_job", old_job(1, a, "gp")),
        (1, "drm_sched_job", old_job(1, b, "pp")),
        (1, "drm_sched_job_wait_dep", f"job ring=pp, id=1, depends fence={a}, context=3, seq=8"),
        (2, "drm_run_job", old_job(1, a, "gp")),
        (4, "drm_sched_process_job", f"fence={a} signaled"),
        (5, "drm_run_job", old_job(1, b, "pp")),
        (6, "drm_sched_job", old_job(2, a, "pp")),
        (8, "drm_sched_process_job", f"fence={b} signaled"),
        (9, "drm_run_job", old_job(2, a, "pp")),
        (10, "drm_sched_process_job", f"fence={a} signaled"),
    ])
    assert summary(result, "gp") == (1, 1, 2)
    assert summary(result, "pp") == (2, 2, 4)
    assert named(result["engines"], "pp")["waits_on"] == [{"engine": "gp", "tasks": 1}]


def test_address_is_not_trusted_across_lost_events():
    text = (trace_line(0, "drm_run_job", old_job(1, "00000000deadbeef", "gp"))
            + "CPU:0 [LOST 90 EVENTS]\n"
            + trace_line(500 * MS, "drm_sched_process_job", "fence=00000000deadbeef signaled"))
    engine = named(report("-", stdin=f"# tracer: nop\n{text}".encode())["engines"], "gp")
    assert (engine["tasks"], engine["completed"]) == (1, 0)


def test_kgsl_uses_the_gpus_own_times_where_it_has_them():
    result = traced([
        (0, "adreno_cmdbatch_queued", "ctx=4 ctx_prio=8 ts=10 queued=1 flags=none", "game-42"),
        (1, "adreno_cmdbatch_submitted", "ctx=4 ctx_prio=8 ts=10 flags=none ticks=192000"),
        (9, "adreno_cmdbatch_retired", "ctx=4 ctx_prio=8 ts=10 inflight=0 recovery=none flags=none "
                                       "start=230400 retire=288000 rb_id=2, r/w=0/0"),
        (10, "adreno_cmdbatch_submitted", "ctx=5 ts=10 inflight=1"),
        (12, "adreno_cmdbatch_retired", "ctx=5 ts=10 inflight=0 recovery=none"),
    ])
    assert summary(result, "GPU") == (2, 2, 3 + 2)
    assert named(result["engines"], "GPU")["wait_ns"]["max"] == 3 * MS


def test_levels_hold_until_they_change():
    result = traced([
        (0, "devfreq_frequency", "dev_name=fb000000.gpu     freq=200000000    prev_freq=1  load=9"),
        (30, "devfreq_monitor", "dev_name=fb000000.gpu   freq=600000000  polling_ms=50  load=7 "),
        (35, "thermal_temperature", "thermal_zone=soc id=0 temp_prev=1 temp=2147483647"),
        (40, "cdev_update", "type=devfreq-gpu target=2"),
    ])
    clock = named(result["counters"], "devfreq.frequency")
    assert (clock["engine"], clock["mean"]) == ("GPU", pytest.approx(300e6))
    assert named(result["counters"], "devfreq.load")["mean"] == 7
    assert named(result["counters"], "cdev.throttle")["last"] == 2
    assert named(result["counters"], "zone.temperature")["mean"] is None


def test_real_thermal_trace():
    path = shared("corpus/linux/trappy/trace.txt")
    degrees = [int(each) / 1000 for each in re.findall(r" temp=(\d+)", path.read_text())]
    loads = [int(each) for each in re.findall(r"devfreq_get_power.* load=(\d+)", path.read_text())]
    counters = report(path)["counters"]
    zone = named(counters, "zone.temperature")
    assert (zone["min"], zone["max"], zone["last"]) == (min(degrees), max(degrees), degrees[-1])
    assert named(counters, "cdev.load")["mean"] == pytest.approx(sum(loads) / len(loads))
    assert named(report(path.with_suffix(".dat"))["counters"], "zone.temperature")["max"] > 50


def binary_trace(folder, system, events):
    """One ring page of (ms, event, fields), laid out by the kernel's own format files."""
    header = shared("vectors/v4l2/extra/formats/header_page").read_text()
    layout, body, last_ms = b"h" + mcap.sized("") + mcap.sized(header), b"", 0
    formats = {name: shared(f"{folder}/{system}/{name}/format").read_text()
               for _, name, _ in events}
    for number, name in enumerate(formats, 1):
        formats[name] = re.sub(r"ID: \d+", f"ID: {number}", formats[name])
        layout += b"f" + mcap.sized(system) + mcap.sized(formats[name])
    for ms, name, values in events:
        record = bytearray(112)
        values = {"common_type": list(formats).index(name) + 1, "common_pid": 42, **values}
        for field, offset, size in FIELD.findall(formats[name]):
            value, offset, size = values.get(field, 0), int(offset), int(size)
            if isinstance(value, str):
                record[96:96 + len(value)] = value.encode()
                value = (len(value) + 1) << 16 | 96
            record[offset:offset + size] = value.to_bytes(size, "little")
        body += struct.pack("<I", (ms - last_ms) * MS << 5 | len(record) // 4) + record
        last_ms = ms
    page = b"\0" + bytes(8) + struct.pack("<QQ", 0, len(body)) + body
    stream = mcap.stream(1, "ftrace", "ftrace.pages/1", layout)
    return report("-", stdin=mcap.capture(stream, mcap.message(1, 0, 0, page)))


def test_binary_events_in_the_kernels_formats():
    new = {"fence_context": 5, "fence_seqno": 2**40, "name": "ring0"}
    result = binary_trace("corpus/linux/perfetto/formats/synthetic/events", "gpu_scheduler", [
        (0, "drm_sched_job_queue", new), (1, "drm_sched_job_run", new),
        (4, "drm_sched_job_done", new)])
    assert summary(result, "ring0") == (1, 1, 3)

    old = {"fence": 0xffff800012345678, "id": 1, "name": "gp"}
    result = binary_trace("vectors/v4l2/extra/formats", "gpu_scheduler", [
        (0, "drm_sched_job", old), (1, "drm_run_job", old), (6, "drm_sched_process_job", old)])
    assert summary(result, "gp") == (1, 1, 5)

    result = binary_trace("vectors/v4l2/extra/formats", "devfreq", [
        (0, "devfreq_monitor", {"dev_name": "dmc", "freq": 5, "busy_time": 1, "total_time": 8}),
        (1, "devfreq_monitor", {"dev_name": "dmc", "freq": 5})])
    assert named(result["counters"], "devfreq.load")["mean"] == 12.5


def test_the_example_in_the_manual_works(tmp_path):
    examples = re.findall(r"```json\n(.*?)```", (REPO / "docs/adding-a-board.md").read_text(), re.S)
    description = write(tmp_path / "acme.json", examples[1])
    assert findings(description) == []
    result = traced([(0, "acme_job_start", "core=1 job=7"), (4, "acme_job_done", "job=7"),
                     (5, "acme_job_done", "no label")], "--describe", description)
    assert summary(result, "NPU1") == (1, 1, 4)
    assert "acme_job_done lacks a field" in result["losses"][0]["reason"]


@pytest.mark.parametrize("change, severity, text", [
    ({"event": "job_start"}, "error", "system:event"),
    ({"role": "start"}, "error", "start"),
    ({"key": None}, "error", "'key' is missing"),
    ({"role": "wait"}, "error", "'fence' or 'producer'"),
    ({"fence": "job"}, "error", "two fields"),
    ({"role": "end", "ticks": ["a", "b"]}, "error", "tick_rate"),
    ({"engine": None}, "warning", "no tasks"),
    ({"text": "id <id>"}, "warning", "<job>"),
])
def test_lint(tmp_path, change, severity, text):
    role = {"event": "a:b", "role": "begin", "family": "a", "key": "job", "engine": "A", **change}
    role = {key: value for key, value in role.items() if value}
    (finding,) = findings(write(tmp_path / "a.json", {"socscope_board": 1, "tracepoints": [role]}))
    assert finding[2] == severity and text in finding[3]


def test_gators_ftrace_counters(tmp_path):
    description = write(tmp_path / "events.xml", """<events><category name="Ftrace">
        <event counter="ftrace_a" title="t" name="a" class="incident" tracepoint="ext4/write_end"
               arg="len" regex="^write_end:.* len ([0-9]+) "/>
        <event counter="ftrace_b" title="t" name="b" class="delta" tracepoint="ext4/write_end"/>
        <event counter="ftrace_c" title="t" name="c" class="absolute"
               regex="^tracing_mark_write: ([0-9]+)$"/>
        <event counter="ftrace_d" title="t" name="d" class="absolute" units="Hz"
               tracepoint="power/cpu_frequency"/>
    </category></events>""")
    counters = traced([
        (0, "write_end", "dev 8,1 pos 0 len 4096 copied 4096"), (1, "tracing_mark_write", "12"),
        (2, "write_end", "dev 8,1 pos 0 len 100 copied 100"), (3, "tracing_mark_write", "hello"),
        (4, "cpu_frequency", "state=800000 cpu_id=2"),
    ], "--describe", description)["counters"]
    assert [named(counters, name)["total"] for name in ("ftrace_a", "ftrace_b")] == [4196, 2]
    assert [named(counters, name)["last"] for name in ("ftrace_c", "ftrace_d")] == [12, 800e6]
