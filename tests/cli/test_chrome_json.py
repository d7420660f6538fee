"""Reading traces in Chrome's JSON."""

import json

import pytest

from harness import as_text, named, report, run, shared
from made_traces import MS, trace_line


def event(phase, name, us, **rest):
    return {"ph": phase, "name": name, "ts": us, "pid": 1, "tid": 2, **rest}


EVENTS = [event("E", "", 9000), event("X", "inner", 2000, dur=1000.5, args={"a": {"ph": "B"}}),
          event("B", "outer", 1000), event("C", "queue", 1000, args={"value": 3, "bytes": "7"}),
          event("M", "process_name", 0, args={"name": "player"})]
LINES = [json.dumps(each) for each in EVENTS]
SPANS = {"outer": (1, 8 * MS), "inner": (1, 1_000_500)}


def read(content):
    return report("-", stdin=as_text(content).encode())


def totals(result):
    sums = {}
    for each in result["spans"]:
        count, total = sums.get(each["name"], (0, 0))
        sums[each["name"]] = (count + each["count"] - each["truncated"],
                              total + (each["total_ns"] or 0))
    return sums


@pytest.mark.parametrize("text", [
    json.dumps(EVENTS), json.dumps({"other": [{"ph": "X"}], "traceEvents": EVENTS}, indent=1),
    "[\n" + "".join(f"{line},\n" for line in LINES), "[" + ",".join(LINES) + ",{}]",
    '{"traceEvents":[' + ",".join(LINES) + ',],"displayTimeUnit":"ns"}', "\n".join(LINES),
    "\ufeffSaved trace:\r\n\r\n" + json.dumps(EVENTS, indent=1).replace("\n", "\r\n"),
], ids=["array", "object", "unfinished", "empty last", "last comma", "lines", "title"])
def test_each_form_reads_alike(text):
    result = read(text)
    assert totals(result) == SPANS and not result["losses"]
    assert {each["process"] for each in result["spans"]} == {"player"}
    assert {each["name"]: each["max"] for each in result["counters"]} == {
        "queue": 3, "queue.bytes": 7}
    assert result["duration_ns"] == 8 * MS


def test_damage_costs_only_its_event():
    result = read("[" + ",".join([*LINES[:3], '{"ph":"C","ts":5,"args":{"a":NaN,"b":{"c":1}}}',
                                  *LINES[3:]]) + "]")
    assert totals(result) == SPANS and len(result["counters"]) == 2
    assert "damaged, first at byte" in result["losses"][0]["reason"]


def test_damage_straight_after_a_brace():
    result = read("[" + ",".join([LINES[0], '{/"ph":"X"}', *LINES[1:]]) + "]")
    assert totals(result) == SPANS and "damaged" in result["losses"][0]["reason"]


@pytest.mark.parametrize("ending", [",}", "}\n```\n", "}\nroot@board:~# "])
def test_what_follows_the_events_costs_no_span(ending):
    assert totals(read(json.dumps({"traceEvents": EVENTS})[:-1] + ending)) == SPANS


def test_an_end_that_is_lost_outside_the_list_makes_no_wrong_span():
    outer, inner, lost, end = map(json.dumps, (event("B", "outer", 1), event("B", "inner", 2),
                                               event("E", "", 3), event("E", "", 4)))
    result = read(f"[{outer},{inner}]x{lost[1:]},{end}]")
    assert totals(result) == {"outer": (0, 0), "inner": (0, 0)}


def test_ids_with_a_point():
    assert read([{**each, "pid": 1.0, "tid": 2.0} for each in EVENTS]) == read(EVENTS)


def test_a_number_that_python_cannot_write_costs_no_span():
    result = read([event("X", "a", 1, dur=1, args={"loss": float("nan")})])
    assert totals(result) == {"a": (1, 1000)}


def test_a_lost_end_makes_no_wrong_span():
    lines = [json.dumps(each) for each in (event("B", "outer", 1), event("B", "inner", 2),
                                           event("E", "", 3), event("E", "", 9000))]
    lines[2] = lines[2].replace('"ts"', "ts")
    assert totals(read(f"[{','.join(lines)}]")) == {"outer": (0, 0), "inner": (0, 0)}


def test_a_cut_is_a_loss():
    result = read(json.dumps({"traceEvents": EVENTS})[:-30])
    assert totals(result) == SPANS
    assert [loss["reason"] for loss in result["losses"]] == ["the file is cut short"]


def test_times_keep_their_digits():
    result = read('[{"ph":"B","name":"a","ts":1700000000000000.001,"pid":1},'
                  '{"ph":"E","ts":"1700000000000000.0036","pid":1},'
                  '{"ph":"X","name":"b","ts":1.7e15,"dur":2e3,"pid":1}]')
    assert totals(result) == {"a": (1, 3), "b": (1, 2 * MS)}
    assert totals(read([event("X", "a", -5, dur=10)])) == {"a": (1, 10_000)}


def test_threads_may_be_named_or_share_an_id():
    owners = [{"pid": 1, "tid": 0}, {"pid": 2, "tid": 0}, {"pid": 1, "tid": "stream 7"},
              {"pid": "GPU", "tid": "copy"}]
    result = read([event(phase, str(number), us + number, **owner)
                   for number, owner in enumerate(owners) for phase, us in (("B", 0), ("E", 100))])
    assert totals(result) == {str(number): (1, 100_000) for number in range(4)}
    assert not any(each["asynchronous"] for each in result["spans"])
    assert [named(result["spans"], name)["pid"] for name in "0123"] == [1, 2, 1, None]


def test_asynchronous_spans_pair_by_id_across_threads():
    result = read([event("b", "load", 0, id="0x1"), event("b", "load", 10, id2={"local": 2}),
                   event("e", "load", 30, id="0x1", tid=3),
                   event("e", "load", 110, id2={"local": 2}),
                   event("S", "old", 0, id=1), event("e", "", 7, id=1),
                   event("b", "far", 0, id2={"global": 1}),
                   event("e", "far", 5, id2={"global": 1}, pid=9)])
    assert totals(result) == {"load": (2, 130_000), "old": (1, 7000), "far": (1, 5000)}
    assert named(result["spans"], "load")["run_ns"]["max"] == 100_000
    assert all(each["asynchronous"] for each in result["spans"])


def test_samples_may_come_before_their_frames():
    profile = read({
        "traceEvents": [], "samples": [{"ts": 1, "tid": 5, "sf": leaf} for leaf in "221"],
        "stackFrames": {"2": {"name": "leaf", "parent": 1}, "1": {"name": "main"}}})["profile"]
    assert [(each["name"], each["self_samples"], each["total_samples"])
            for each in profile["functions"]] == [("leaf", 2, 2), ("main", 1, 3)]


@pytest.mark.parametrize("count", [64, 33000])
def test_names_that_differ_only_in_a_rare_number_are_one(count):
    result = read([event("X", f"layer {us % 16}", us, dur=1) for us in range(80)]
                  + [event("X", f"frame {us}", 99 + us, dur=1 + us % 2) for us in range(count)])
    assert totals(result) == {"frame #": (count, 1500 * count),
                              **{f"layer {number}": (5, 5000) for number in range(16)}}
    assert named(result["spans"], "frame #")["run_ns"]["p95"] == pytest.approx(2000, rel=0.01)
    assert not result["losses"]


def test_instants_alone_are_told_of():
    trace = json.dumps([event("i", "a", 1)]).encode()
    assert "marked 1 instant" in run("report", "-", stdin=trace).stdout


def test_an_empty_report_says_why():
    trace = {"traceEvents": [event("s", "flow", 1, id=1)], "systemTraceEvents": "no trace"}
    text = " ".join(run("report", "-", stdin=json.dumps(trace).encode()).stdout.split())
    assert "flow events (1)" in text and "a part was left out" in text and "Next time" in text


@pytest.mark.parametrize("events", [[], [event("X", "a", 100_000_000, dur=5000)]])
def test_a_kernel_trace_inside_shares_the_timeline(events):
    switch = "prev_comm=a prev_pid={} prev_prio=1 prev_state=S ==> next_comm=b next_pid={}"
    text = "#\n" * 400_000 + "".join(
        trace_line(ms * MS, "sched_switch", switch.format(out, into), f"a-{out}")
        for ms, out, into in ((1, 0, 2), (9, 2, 0)))
    result = read({"systemTraceEvents": text, "traceEvents": events})
    assert result["threads"][0]["running_ns"] == 8 * MS and len(result["spans"]) == len(events)
    assert result["duration_ns"] == (9 if events else 8) * MS
    assert all(each["aligned"] for each in result["inputs"])


def test_time_inside_a_span_of_the_same_name_does_not_lead():
    trace = [event("X", "all", 0, dur=100),
             *(event("X", "inc", us, dur=90 - us) for us in range(3))]
    text = run("report", "-", stdin=json.dumps(trace).encode()).stdout
    assert "went to all: 100 us" in text and "*267 us" in text


def test_dump_says_what_lists_the_spans():
    trace = json.dumps([event("X", "draw", 1, dur=5)]).encode()
    assert "'socscope export -f csv'" in run("dump", "-", stdin=trace).stderr
    assert ",draw," in run("export", "-f", "csv", "-", stdin=trace).stdout


def test_deep_nesting_is_refused():
    assert "nesting is past the limit" in run(
        "report", "-", stdin=b'[{"ph":"X","args":' + b"[" * 3000, status=1).stderr


@pytest.mark.parametrize("name, expected", [
    ("big-trace.json.zst", {"GpuScheduler:ProcessCommands": (96, 425.855),
                            "RenderWidget::DoDeferredUpdate": (145, 370.56)}),
    # Trace processor gives RasterTask 1013 ms: it misplaces ends that tie with a complete event.
    ("x-events.json.zst", {"Picture::Raster": (120, 161.575), "RasterTask": (64, 165.57),
                           "ThreadProxy::BeginFrameOnMainThread": (17, 119.393)}),
    ("android-sampling.json.gz", {"MessageLoop::RunTask": (7840, 2901.166),
                                  "RasterTask": (146, 786.54),
                                  "Looper.dispatchMessage": (1035, 636.231)}),
])
def test_real_traces(name, expected):
    result = report(shared(f"corpus/real/chrome-json/catapult-{name}"))
    assert not result["losses"]
    for span, (count, ms) in expected.items():
        assert totals(result)[span] == pytest.approx((count, ms * MS), rel=0.005)
