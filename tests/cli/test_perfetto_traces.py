"""Reading Perfetto's traces."""

import gzip

import pytest

from harness import DATA, EXAMPLES, dump, named, report, run, shared
from perfetto_traces import (BEGIN, BOOTTIME, COUNTER, END, MONOTONIC, MS, a_bit_of_everything,
                             bundles, compressed, event, field, frame, snapshot, span, thread,
                             trace, with_distinct_times)
from schedules import Schedule, Thread

MAIN = thread(1, 100, 100, "app")


def read(*packets, options=()):
    return report(*options, "-", stdin=trace(*packets))


def totals(result):
    return {each["name"]: (each["count"], each["total_ns"]) for each in result["spans"]}


def reasons(result):
    return " ".join(loss["reason"] for loss in result["losses"])


def with_a_hog():
    schedule = Schedule()
    return schedule.play(lambda ms, number: schedule.give_way(ms + 2, (Thread("hog", 200, 50), 300))
                         if number == 50 else ms + 2).text()


def test_each_kind_of_packet():
    result = report("-", stdin=gzip.compress(a_bit_of_everything()))
    assert totals(result) == {"draw": (1, 4 * MS), "step": (1, MS), "old": (1, MS // 2)}
    assert {each["process"] for each in result["spans"]} == {"app"}
    assert [(each["pid"], each["tid"], each["running_ns"]) for each in result["threads"]] == [
        (100, 100, 8 * MS), (100, 101, 3 * MS)]
    assert {(each["name"], each["unit"]): each["max"] for each in result["counters"]} == {
        ("level", "items"): 3, ("power.GPU", "W"): 0.5, ("cpufreq.frequency", "Hz"): 1.2e9,
        ("zone.temperature", "C"): 45, ("memory.available", "bytes"): 2 << 20,
        ("battery.current", "A"): -0.25, ("Read", "bytes/s"): 2.5e6}
    assert named(result["engines"], "3D")["busy_ns"] == 3 * MS
    assert named(result["profile"]["functions"], "main")["object"] == "app"
    assert not named(result["event_kinds"], "acme")["used"] and not result["losses"]


@pytest.mark.parametrize("modern", [True, False], ids=["compact, described", "plain, generic"])
def test_kernel_events_give_what_their_text_gives(modern):
    text = with_a_hog()
    expected = report("-", stdin=with_distinct_times(text))
    result = report("-", stdin=compressed(trace(*bundles(text, modern))))
    assert result["findings"][0]["cause"]["thread"] == "hog"
    for key in ("threads", "frame_streams"):
        assert result[key] == expected[key]
    assert result["findings"][0]["chain"] == expected["findings"][0]["chain"]


@pytest.mark.parametrize("mark", [lambda packet: packet.update({42: 1}),
                                  lambda packet: packet[1].update({3: 1})],
                         ids=["by Perfetto", "by the kernel"])
def test_lost_bundles_are_no_dropped_frames(mark):
    packets = list(bundles(Schedule().play(lambda ms, number: ms + 2).text()))
    assert read(*packets)["frame_streams"][0]["dropped"] == 0
    mark(packets[0])
    assert not read(*packets)["losses"]
    mark(packets[4])
    result = read(*packets[:3], *packets[4:])
    assert result["losses"] and result["frame_streams"][0]["dropped"] is None


@pytest.mark.parametrize("release, threads", [("4.9.1", 2), ("5.10.2", 1)])
def test_state_64_ends_a_thread_only_in_old_kernels(release, threads):
    switches = [{1: ms * MS, 2: out, 4: {1: "a", 2: out, 4: state, 5: "a", 6: into}}
                for ms, (out, state, into) in enumerate([(0, 0, 7), (7, 64, 0)] * 2)]
    assert len(read({45: {1: {3: release}}}, {1: {2: switches}})["threads"]) == threads


def test_a_load_leaves_out_the_time_in_which_a_ring_lacks_a_cpu():
    def job(ms, number):
        return [{1: at * MS, 2: 1, kind: fields} for at, kind, fields in (
            (ms, 412, {2: number, 6: "gfx"}), (ms + 5, 413, {1: number}))]

    idle = {1: {1: 0, 2: [{1: ms * MS, 2: 1, 13: {1: 0}} for ms in (0, 100)]}}
    jobs = {1: {1: 1, 2: [each for ms in range(60, 100, 10) for each in job(ms, ms)]}}
    assert named(read(idle, jobs)["engines"], "gfx")["busy_percent"] == 20
    assert named(read(idle, jobs, {35: {1: {3: 9}}})["engines"], "gfx")["busy_percent"] == 50


def test_slices_nest_by_track_in_any_order():
    lanes = [{60: {1: uuid, 2: "lane", 5: 9}} for uuid in (2, 3)]
    result = read(*reversed([*span(1, 9, 1, "outer"), *span(2, 1, 1, "inner")]),
                  *span(1, 3, 2, "first"), *lanes, *span(2, 5, 3, "second"),
                  event(20, BEGIN, 1, "open"), MAIN, {60: {1: 9, 3: {1: 100, 6: "player"}}})
    assert totals(result) == {"outer": (1, 9 * MS), "inner": (1, MS), "first": (1, 3 * MS),
                              "second": (1, 5 * MS), "open": (1, None)}
    assert {each["name"] for each in result["spans"] if each["asynchronous"]} == {"first", "second"}
    assert {(each["pid"], each["process"]) for each in result["spans"]} == {(100, "player")}


def test_clocks_are_converted_through_snapshots():
    stepping = {6: {1: [{1: 64, 2: 1000, 3: 1, 4: 1000}, {1: MONOTONIC, 2: 10 * MS}]}}
    result = read(snapshot({BOOTTIME: 500 * MS, MONOTONIC: 0}), MAIN,
                  {13: 1, 59: {58: 64, 11: {11: 1}}}, stepping,
                  {8: 1000, 11: {9: BEGIN, 23: "a"}}, {8: 2000, 11: {9: END}},
                  {**event(20, BEGIN, 1, "b"), 58: MONOTONIC}, {**event(525, END, 1), 58: BOOTTIME},
                  {**event(1, BEGIN, 1, "c"), 58: 99999})
    assert totals(result) == {"a": (1, 2 * MS), "b": (1, 5 * MS)}
    assert (result["clock"], result["start_ns"]) == ("boot", 511 * MS)
    assert "no snapshot links" in reasons(result)


def test_after_a_drop_nothing_is_made_of_what_leans_on_it():
    def reset(name):
        return {13: 1, 12: {2: {1: 1, 2: name}}, 59: {11: {11: 1}}}

    def leaning(ms, kind):
        return {8: ms * MS, 13: 2, 11: {9: kind, 10: 1}}

    result = read({**MAIN, 42: 1}, reset("before"), leaning(1, BEGIN),
                  {**leaning(5, BEGIN), 42: 1}, leaning(6, END),
                  reset("after"), leaning(7, END), leaning(8, BEGIN), leaning(9, END))
    assert totals(result) == {"before": (1, None), "after": (1, MS)}
    assert [loss["records"] for loss in result["losses"]] == [None, 2]


def test_a_counter_may_be_scaled_and_given_in_steps():
    result = read({60: {1: 1, 2: "heap", 8: {3: 3, 4: 1024, 5: 1}}},
                  *(event(ms, COUNTER, 1, value=step) for ms, step in ((3, -1), (1, 2), (2, 3))))
    heap = named(result["counters"], "heap")
    assert (heap["unit"], heap["max"], heap["last"]) == ("bytes", 5120, 4096)


def test_the_compositor_says_which_frames_were_late():
    outcomes = {10: (30, 64, 2), 20: (9, 64 | 128, 2), 30: (40, 128, 2), 40: (5, 1024, 4),
                45: (5, 16, 2)}
    packets = [each for number in range(50)
               for each in frame(number + 1, 50 * number, *outcomes.get(number, (5,)))]
    packets += frame(99, 2250, 20, jank=16, present=2, pid=50, layer=None)
    packets += [MAIN, *span(501, 28, 1, "doFrame"), *span(502, 20, 1, "inflate")]
    result = read(*packets)
    assert [(each["name"], each["kind"], each["frames"], len(each["late"]), each["dropped"])
            for each in result["frame_streams"]] == [
        ("com.app (100)", "display", 49, 2, 1), ("SurfaceFlinger (50)", "display", 1, 1, 0)]
    assert {each["cause"]["kind"] for each in result["findings"] if each["cause"]} <= {"unknown"}
    text = " ".join(run("report", "-", stdin=trace(*packets[:80], *packets[-5:])).stdout.split())
    assert "missed the deadline of 2 of its 40 frames" in text
    assert "app (100) spent 20.0 ms in its span inflate" in text
    (late,) = read(*packets, options=("--deadline", "35ms"))["frame_streams"][0]["late"]
    assert late["sequence"] == 31


def test_a_late_android_frame_gets_its_cause():
    schedule, packets = Schedule(), []
    schedule.switch(0, Thread("swapper", 0), "R", schedule.client)
    ms = 0
    for number in range(60):
        begin = ms = schedule.block(ms, 16 - ms % 16)
        ms = schedule.give_way(ms + 2, (Thread("hog", 200, 50), 40)) if number == 40 else ms + 4
        packets += frame(number + 1, 100_000 + begin, ms - begin, 64 if number == 40 else 1)
    (finding,) = read(*bundles(schedule.text()), *packets)["findings"]
    assert (finding["cause"]["kind"], finding["cause"]["thread"]) == ("preempted", "hog")


def test_a_frame_that_was_handed_on_is_not_the_main_threads():
    schedule, packets, idle = Schedule(), [], Thread("swapper", 0)
    renderer = Thread("RenderThread", 101)
    schedule.switch(0, idle, "R", schedule.client)
    for cpu, ms, out, into in ((1, 0, idle, renderer), (1, 1, renderer, idle)):
        schedule.switch(ms, out, "S", into, cpu)
    ms = 1
    for number in range(60):
        begin, late = schedule.block(ms, 16 - ms % 16), number == 40
        end = begin + (42 if late else 4)
        schedule.wake(begin + 2, renderer)
        schedule.switch(begin + 2.01, idle, "R", renderer, 1)
        schedule.switch(end + 0.01, renderer, "S", idle, 1)
        packets += frame(number + 1, 100_000 + begin, end - begin, 64 if late else 1)
        ms = end + 1  # the main thread is busy with other things for as long
    (finding,) = read(*bundles(schedule.text()), *packets)["findings"]
    assert (finding["cause"]["kind"], finding["cause"]["thread"]) == ("cpu", "RenderThread")


def test_a_suspend_is_nobodys_running_time():
    events = [{1: MS, 2: 0, 4: {1: "a", 2: 0, 4: 0, 5: "b", 6: 7}},
              {1: 3 * MS, 2: 7, 113: {1: "machine_suspend", 3: 1}},
              {1: 9000 * MS, 2: 7, 4: {1: "b", 2: 7, 4: 1, 5: "a", 6: 0}}]
    assert read({1: {2: events}})["threads"][0]["running_ns"] == 2 * MS


def test_an_id_that_two_processes_had_belongs_to_neither():
    marks = [{1: ms * MS, 2: 7, 3: {2: text}} for ms, text in ((1, "B|200|b"), (2, "E|200"))]
    trees = [{2: {2: {1: 7, 3: pid}}} for pid in (100, 200)]
    assert read(*trees, {1: {2: marks}})["spans"][0]["pid"] == 200


def test_damage_and_cuts_are_losses_and_the_rest_is_read():
    head, tail = (trace(MAIN, *(each for ms in range(first, first + 9)
                                for each in span(ms, 0.5, 1, "a"))) for first in (1, 11))
    for data, count, words in ((head + b"\xff" * 99 + tail, 18, "damaged"),
                               (head + field(1, {50: b"no zlib"}) + tail, 18, "damaged"),
                               (head + compressed(compressed(tail)), 9, "damaged"),
                               (head + tail[:30], 9, "cut short")):
        result = report("-", stdin=data)
        assert totals(result) == {"a": (count, count * MS // 2)} and words in reasons(result)


def test_an_empty_report_says_what_there_was_and_what_to_record():
    packets = [{1: {2: [{1: MS, 2: 1, 50: {1: 1}}] * 3}}, {8: MS, 39: {}}]
    text = " ".join(run("report", "-", stdin=trace(*packets)).stdout.split())
    assert "no use for: binder_transaction (3), Android's log (1)." in text
    assert "Next time, enable linux.ftrace" in text


def test_dump_shows_kernel_events_with_their_fields():
    (record,) = dump("-", stdin=trace({1: {1: 2, 2: {1: MS, 2: 9, 11: {1: 600_000, 2: 1}}}}))
    assert (record["event"], record["cpu"]) == ("cpu_frequency", 2)
    assert record["fields"] == {"state": 600_000, "cpu_id": 1}


@pytest.mark.parametrize("inputs", [
    [EXAMPLES / "traces/gst-disk.mcap"], [DATA / "capture/emit.mcap"],
    sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))], ids=["pipeline", "emit", "tegra"])
def test_an_export_reads_back_the_same(inputs):
    before = report(*inputs)
    after = report("-", stdin=run("export", "-f", "perfetto", *inputs, binary=True).stdout)

    def rows(result, key, *ignored):
        return sorted(([value for name, value in row.items() if name not in ignored]
                       for row in result[key]), key=str)

    assert before["engines"] or before["threads"]
    assert after["duration_ns"] == before["duration_ns"]
    for key, *ignored in (("engines", "source", "waits_on"), ("spans", "source"),
                          ("critical_paths",), ("threads", "sleeping_ns", "runnable_ns")):
        assert rows(after, key, *ignored) == rows(before, key, *ignored)
    # The kernel's trace ends a little before the capture, which the export does not say.
    for old, new in zip(before["threads"], after["threads"]):
        for key in ("sleeping_ns", "runnable_ns"):
            assert new[key] == pytest.approx(old[key], abs=2 * MS)


def test_a_real_frame_timeline():
    path = shared("corpus/real/perfetto/pixel7pro-frame-timeline.perfetto-trace")
    assert "missed the deadline of 16 of" in run("report", path).stdout.splitlines()[0]
    result = report(path)
    streams = result["frame_streams"]
    assert sum(len(each["late"]) for each in streams) == 17
    assert max(each["fps"] for each in streams) < 121
    assert max(each["latency_ns"]["max"] for each in streams) == 75_374_308
    assert sum(each["frames"] for each in streams) == pytest.approx(1869, abs=1)
    for name, count, ms in (("AndroidOwner:measureAndLayout", 684, 531.082),
                            ("Compose:recompose", 438, 478.859),
                            ("Recomposer:recompose", 338, 427.785)):
        assert totals(result)[name] == (count, pytest.approx(ms * MS, rel=1e-5))
    assert not result["losses"]


def test_real_power_rails():
    result = report(shared("corpus/real/perfetto/pixel7a-power-rails.perfetto-trace"))
    assert len(result["counters"]) == 24
    for rail, first, last in (("L15M_VDD_SLC_M", 75872281, 76539288),
                              ("S6S_LLDO2", 2159523545, 2160710840)):
        assert named(result["counters"], f"power.{rail}")["mean"] == pytest.approx(
            (last - first) / 1e6 / 29.985, rel=0.005)
