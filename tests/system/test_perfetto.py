"""The Perfetto export, decoded by protoc and put together by Perfetto's rules."""

import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

from pytest import approx

from harness import DATA, EXAMPLES, named, report, run
from made_traces import DLA0, ONE_GHZ, PVA0, VIC, ring_image, task
from mali_video import Log

HERE = Path(__file__).parent
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


def parse(lines):
    """protoc's text as nested dictionaries of lists."""
    message = defaultdict(list)
    for line in map(str.strip, lines):
        if line == "}":
            break
        name, _, value = line.partition(" ")
        assert not name[0].isdigit(), f"unknown field {name}"
        message[name.rstrip(":")].append(parse(lines) if value == "{" else value.strip('"'))
    return message


def load(*arguments):
    exported = run("export", "-f", "perfetto", *arguments, binary=True).stdout
    decoded = subprocess.run(["protoc", "--decode=Trace", "perfetto.proto"], cwd=HERE, check=True,
                             input=exported, capture_output=True)
    packets = parse(iter(decoded.stdout.decode().splitlines()))["packet"]
    assert packets[0]["flags"] == ["1"] and all(packet["sequence"] == ["1"] for packet in packets)
    trace = SimpleNamespace(slices=[], values=defaultdict(list), tracks={
        track["uuid"][0]: track for packet in packets for track in packet["track"]})
    trace.kernel_events = [(bundle["cpu"][0], event) for packet in packets
                           for bundle in packet["bundle"] for event in bundle["event"]]
    trace.packets = packets
    stacks = defaultdict(list)
    timed = [(int(packet["timestamp"][0]), packet["event"][0]) for packet in packets
             if packet["event"]]
    for time, event in sorted(timed, key=lambda pair: pair[0]):
        (kind,), (uuid,) = event["type"], event["track"]
        track = trace.tracks[uuid]["name"][0]
        if kind == "COUNTER":
            trace.values[track].append((time, float(event["value"][0])))
        elif kind == "END":
            stacks[uuid].pop().end = time
        else:
            trace.slices.append(SimpleNamespace(
                track=track, begin=time, end=time, name=event["name"][0],
                category=event["category"][0], event=event,
                facts={fact["name"][0]: (fact["number"] + fact["text"])[0]
                       for fact in event["annotation"]}))
            if kind == "BEGIN":
                stacks[uuid].append(trace.slices[-1])
    assert not any(stacks.values())
    return trace


def slices(trace, category):
    return [found for found in trace.slices if found.category == category]


def arrows(trace):
    started, found = {}, []
    for each in trace.slices:
        found += [(started.pop(flow), each) for flow in each.event["terminating_flow"]]
        started.update(dict.fromkeys(each.event["flow"], each))
    assert not started
    return found


def test_tasks_durations_and_flows_are_the_reports():
    trace, engines = load(*TEGRA), report(*TEGRA)["engines"]
    for engine in engines:
        runs = [each.end - each.begin for each in slices(trace, "task")
                if each.track == engine["name"]]
        assert len(runs) == engine["tasks"] == 16
        assert (sum(runs), max(runs)) == (engine["busy_ns"] or 0, engine["run_ns"]["max"] or 0)
    assert Counter((start.track, end.track) for start, end in arrows(trace)) == {
        (awaited["engine"], engine["name"]): awaited["tasks"]
        for engine in engines for awaited in engine["waits_on"]}
    assert Counter(each.name for each in slices(trace, "phase")) == {
        "queue": 16, "prepare": 16, "vpu0": 11, "vpu1": 5, "post": 16}
    assert {each.name for each in trace.slices if each.track == "VIC"} == {"VIC (submit_only)"}


def test_frames_gaps_and_spans():
    path = EXAMPLES / "traces/stall3.dat"
    trace, expected = load(path), report(path)
    assert (len(slices(trace, "frame")), len(slices(trace, "span"))) == (120, 108)
    assert [(gap.begin - expected["start_ns"], int(gap.facts["missing"]))
            for gap in slices(trace, "gap")] == [
        (gap["time_ns"], gap["missing"]) for gap in expected["frame_streams"][0]["gaps"]]


def test_scheduling_gives_the_reports_thread_times():
    path = DATA / "capture/named_camera.mcap"
    since, times, wakers = {}, Counter(), Counter()

    def enter(tid, state, time):
        before, begin = since.get(tid, (None, time))
        times[int(tid), before] += time - begin
        since[tid] = state, time

    for _, event in sorted(load(path).kernel_events, key=lambda pair: int(pair[1]["timestamp"][0])):
        time = int(event["timestamp"][0])
        for waking in event["waking"]:
            enter(waking["pid"][0], "runnable_ns", time)
            wakers[waking["comm"][0], event["pid"][0]] += 1
        for switch in event["switch"]:
            state = "runnable_ns" if switch["prev_state"] == ["0"] else "sleeping_ns"
            enter(switch["prev_pid"][0], state, time)
            enter(switch["next_pid"][0], "running_ns", time)
    threads = report(path)["threads"]
    assert {each["tid"]: times[each["tid"], "running_ns"] for each in threads} == {
        each["tid"]: each["running_ns"] for each in threads}
    camera, sensor = named(threads, "camera"), named(threads, "vivid-000-vid-c")
    assert times[camera["tid"], "runnable_ns"] == camera["runnable_ns"] > 0
    assert wakers["camera", str(sensor["tid"])] > 0


def test_tasks_that_overlap_keep_their_durations(tmp_path):
    choose, records, expected = random.Random(1), [], {}
    for number in range(1, 400):
        begin = choose.randrange(1, 60) * 1000
        expected[number] = choose.randrange(40) * 1000
        records += task(DLA0, (1, number), 0, begin, begin + expected[number])
    (tmp_path / "ring").write_bytes(ring_image(sorted(records, key=lambda record: record[:2])))
    assert {int(each.facts["fence_value"]): each.end - each.begin
            for each in slices(load(*ONE_GHZ, tmp_path / "ring"), "task")} == expected


def test_each_consumer_has_its_own_arrow_in_a_long_run(tmp_path):
    records, count = [], 3000  # more tasks than the export holds back
    for number in range(1, count + 1):
        at = number * 10**6
        records += task(VIC, (1, number), at, at + 1, at + 100)
        for engine in PVA0, DLA0:
            records += task(engine, (engine, number), at, at + 200, at + 300, waits=[(1, number)])
    (tmp_path / "ring").write_bytes(ring_image(sorted(records, key=lambda record: record[0])))
    found = arrows(load(*ONE_GHZ, tmp_path / "ring"))
    assert Counter((start.track, end.track, end.begin - start.begin) for start, end in found) == {
        ("VIC", "PVA0", 199): count, ("VIC", "DLA0", 199): count}


def test_an_amount_is_a_rate_with_its_unit(tmp_path):
    log, name = Log(), "ARM_Mali-V500_cnt7"
    (tmp_path / "log").write_bytes(log.firmware() + b"".join(log.decode_frame() for _ in range(90)))
    trace, expected = load(tmp_path / "log"), report(tmp_path / "log")
    (track,) = [track for track in trace.tracks.values() if track["name"] == [name]]
    assert track["counter"][0]["unit"] == ["frames/s"]
    times, rates = zip(*trace.values[name])
    ends = *times[1:], expected["start_ns"] + expected["duration_ns"]
    assert sum(rate * (end - time) / 1e9 for time, end, rate in zip(times, ends, rates)) == approx(
        named(expected["counters"], name)["total"])


def test_losses_and_unaligned_inputs_show():
    trace = load(TEGRA[0], DATA / "v4l2/overrun.trace.txt")
    assert slices(trace, "loss")
    assert ["Frames (unaligned, #2)"] in [track["name"] for track in trace.tracks.values()]


def test_stack_samples_are_those_of_the_folded_export():
    take = DATA / "capture/stacks.mcap"
    packets = load(take).packets
    names, frames, stacks = ({entry["id"][0]: entry for packet in packets
                              for interned in packet["interned"] for entry in interned[kind]}
                             for kind in ("name", "frame", "stack"))
    found, expected = Counter(), Counter()
    for sample in (sample for packet in packets for sample in packet["sample"]):
        found[";".join(names[frames[frame]["name"][0]]["text"][0]
                       for frame in stacks[sample["stack"][0]]["frame"])] += 1
    for line in run("export", "-f", "folded", take).stdout.splitlines():
        calls, _, count = line.partition(";")[2].rpartition(" ")
        expected[calls] += int(count)
    assert found == expected and len(found) > 5
