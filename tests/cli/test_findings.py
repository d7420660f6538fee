import json

import pytest

from harness import DATA, EXAMPLES, report, run, shared
from made_traces import DLA0, MS, ONE_GHZ, PVA0, Camera, ring_image, task, trace_line

PIPELINE = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


def findings(result, kind):
    return [finding for finding in result["findings"] if finding["kind"] == kind]


def evidence(finding, name):
    return [item["value"] for item in finding["evidence"] if item["name"] == name]


def stalled_camera(meanwhile):
    """The client holds both buffers from 441 to 640 ms, and calls `meanwhile` for the time."""
    camera = Camera()
    camera.steady(range(10))
    camera.done(400, 0)
    camera.receive(401, 10, 0)
    camera.done(440, 1, owned=0)
    camera.receive(441, 11, 1)
    meanwhile(camera)
    camera.requeue(640, 0)
    camera.requeue(640, 1)
    camera.steady(range(17, 60), start_ms=680)
    return camera


def test_stall3_is_one_finding_about_the_sleeping_client():
    result = report(EXAMPLES / "traces/stall3.dat")
    (finding,) = findings(result, "dropped_frames")
    assert finding == result["findings"][0]
    assert "cam (177) slept" in finding["text"] and "held every buffer" in finding["text"]
    assert evidence(finding, "starved") == pytest.approx([101 * MS, 251 * MS, 501 * MS], abs=MS)
    assert evidence(finding, "dropped") == [25]


def test_healthy_traces_yield_none():
    assert report(DATA / "v4l2/holdonly.report.txt")["findings"] == []
    assert report(shared("vectors/v4l2/nodrop.dat"))["findings"] == []


def sleeps(camera):
    camera.switch_out(442, "S")
    camera.switch_in(639)


def is_preempted(camera):
    camera.switch_out(442, "R+")
    camera.switch_in(639)


def is_woken_but_gets_no_cpu(camera):
    camera.switch_out(442, "S")
    camera.add(450, "sched_wakeup", "comm=cam pid=100 prio=120 target_cpu=000", thread="hog-200")
    camera.switch_in(639)


def waits_on_a_fence(camera):
    camera.add(442, "dma_fence_wait_start", "driver=gpu timeline=t context=1 seqno=1")
    sleeps(camera)
    camera.add(639, "dma_fence_wait_end", "driver=gpu timeline=t context=1 seqno=1")


def computes(camera):
    camera.switch_out(442, "R")
    camera.switch_in(443)


@pytest.mark.parametrize("meanwhile, kind, words", [
    (sleeps, "unknown", "slept"), (is_preempted, "preempted", "was preempted for 197 ms by hog"),
    (is_woken_but_gets_no_cpu, "preempted", "was preempted for 189 ms by hog"),
    (waits_on_a_fence, "engine", "waited 197 ms for a fence"),
    (computes, "cpu", "was busy on the CPU"), (lambda camera: None, "unknown", "fell behind"),
])
def test_what_the_holder_did(meanwhile, kind, words):
    (finding,) = report("-", stdin=stalled_camera(meanwhile).text())["findings"]
    assert f"dropped 5 frames, because cam (100) {words}" in finding["text"]
    assert finding["cause"]["kind"] == kind
    assert finding["time_ns"] == 440 * MS


def test_late_frames_follow_the_period_or_the_deadline():
    camera = Camera()
    camera.steady(range(10))
    camera.switch_out(390, "R")
    camera.done(400, 0)
    camera.switch_in(429)
    camera.receive(430, 10)
    assert report("-", stdin=camera.text())["findings"] == []
    result = report("--deadline", "20ms", "-", stdin=camera.text())
    assert result["frame_streams"][0]["late"] == [
        {"sequence": 10, "time_ns": 430 * MS, "latency_ns": 30 * MS}]
    assert "cam (100) was preempted" in findings(result, "late_frames")[0]["text"]


def test_the_dla_makes_the_tegra_pipeline_late():
    result = report(*PIPELINE)
    (finding,) = result["findings"]
    (path,) = result["critical_paths"]
    assert finding["text"].startswith("DLA0 makes frames late")
    assert [stage["engine"] for stage in path["stages"]] == ["VIC", "PVA0", "DLA0"]
    assert path["limit"] == "DLA0"
    assert report("--deadline", "100ms", *PIPELINE)["findings"] == []


def test_a_healthy_path_is_split_into_stages_and_is_no_finding():
    records = [record for n, start in enumerate(range(100, 900, 100)) for record in
               task(PVA0, (1, n), start, start + 5, start + 45)
               + task(DLA0, (2, n), start, start + 55, start + 75, waits=[(1, n)])]
    result = report(*ONE_GHZ, "-", stdin=ring_image(records))
    (path,) = result["critical_paths"]
    assert [(stage["queue_ns"]["mean"], stage["run_ns"]["mean"]) for stage in path["stages"]] == [
        (5, 40), (10, 20)]
    assert (path["limit"], path["latency_ns"]["max"], path["period_ns"]) == ("PVA0", 75, 100)
    assert result["findings"] == []


def with_changes(*changes, options=()):
    """The stalled camera, whose gap is at 440 ms, among other events given as (ms, name, body)."""
    camera = stalled_camera(sleeps)
    for ms, event, body in changes:
        camera.add(ms, event, body, thread="kworker-9")
    lines = sorted(camera.lines, key=lambda line: float(line.split(":")[0].split()[-1]))
    return findings(report(*options, "-", stdin="".join(lines).encode()), "coincidence")


def clock(ms, mhz):
    return ms, "devfreq_frequency", f"dev_name=13000000.gpu freq={mhz}000000 prev_freq=0 load=50"


def test_a_clock_drop_at_a_gap_is_a_coincidence_and_no_cause():
    (finding,) = with_changes(clock(5, 800), clock(420, 200), clock(700, 800))
    assert "from 800 MHz to 200 MHz" in finding["text"] and "coincides with" in finding["text"]
    assert "because" not in finding["text"] and finding["time_ns"] == 420 * MS


def test_a_clock_drop_at_another_time_or_all_the_time_is_none():
    assert with_changes(clock(5, 800), clock(1500, 200), clock(1600, 800)) == []
    assert with_changes(*(clock(ms, 200 if ms % 100 else 800) for ms in range(0, 2300, 50))) == []


def test_throttling_coincides_for_as_long_as_it_lasts():
    (finding,) = with_changes((5, "cdev_update", "type=gpu-cooling target=2"))
    assert "Thermal throttling" in finding["text"]
    assert with_changes((5, "cdev_update", "type=gpu-cooling target=2"),
                        (100, "cdev_update", "type=gpu-cooling target=0")) == []


@pytest.mark.parametrize("rule, count", [
    ({"engine": "DDR"}, 1), ({"engine": "EMC"}, 0),
    ({"engine": "EMC", "engine_class": "memory"}, 1), ({"engine": "DDR", "engine_class": "gpu"}, 0),
])
def test_a_peak_of_load_coincides_only_if_it_is_the_memorys(rule, count, tmp_path):
    board = tmp_path / "board.json"
    board.write_text(json.dumps({"socscope_board": 1, "tracepoints": [
        {"event": "acme:acme_load", "role": "sample", "held": False, "quantity": "load",
         "value": "load", **rule}]}))
    loads = [(ms, "acme_load", f"load={90 if ms == 440 else 20}") for ms in range(0, 2300, 40)]
    assert len(with_changes(*loads, options=["--describe", board])) == count


def test_the_heaviest_master_is_found_by_reads_and_writes_together(tmp_path):
    rates = {"read.lcd": ("Display", 500), "read.gpu": ("GPU", 400), "write.gpu": ("GPU", 200)}
    board = tmp_path / "board.json"
    board.write_text(json.dumps({"socscope_board": 1, "tracepoints": [
        {"event": "acme:" + name.replace(".", "_"), "role": "sample", "name": name,
         "engine": engine, "quantity": "bandwidth", "kind": "amount", "value": "bytes"}
        for name, (engine, _) in rates.items()]}))
    text = trace_line(0, "tick", "n=1") + "".join(
        trace_line(1000 * MS, name.replace(".", "_"), f"bytes={rate}000000")
        for name, (_, rate) in rates.items())
    lines = run("report", "--describe", board, "-", stdin=text.encode()).stdout.splitlines()
    assert lines[0] == "The heaviest memory traffic was GPU's, 600 MB/s."
    assert [" ".join(line.split()) for line in lines[2:6]] == [
        "Memory traffic", "Master Read Write Total", "GPU 400 MB/s 200 MB/s 600 MB/s",
        "Display 500 MB/s - at least 500 MB/s"]
