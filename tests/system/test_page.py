"""The HTML report, used in Chromium as a person would use it."""

import re

import pytest
from pytest import approx

import long_trace
from browser import chromium
from harness import DATA, EXAMPLES, report, run
from made_traces import BEGIN, DLA0, MS, ONE_GHZ, Camera, ring_image, task
from mali_video import Log
from schedules import NANOSLEEP, Schedule, Thread

STALL = EXAMPLES / "traces/stall3.dat"
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))
RULER, FIRST_ROW = 10, 45  # pixels down the canvas
FIRST_FINDING = "#findings a >> nth=0"


@pytest.fixture(scope="module")
def do():
    with chromium() as command:
        yield command


@pytest.fixture
def show(do, tmp_path):
    def open_report(*arguments, scheme="light", **options):
        run("report", "-f", "html", "-o", tmp_path / "page.html", *arguments, **options)
        return do("open", tmp_path / "page.html", scheme)

    return open_report


def length(page):
    return page.view[1] - page.view[0]


def test_a_finding_leads_to_its_gap(do, show):
    finding = report(STALL)["findings"][0]
    whole = show(STALL)
    assert finding["text"] in whole.findings and "full detail" in whole.status
    page = do("click", FIRST_FINDING)
    assert page.view[0] < finding["time_ns"] < page.view[1] and length(page) < length(whole) / 3
    assert "15 frames dropped" in page.inspector and "starved 501 ms" in page.inspector
    red, green, _, _ = do("colour", finding["time_ns"] + 400 * MS, FIRST_ROW).result
    assert red > green + 20


def test_a_key_leads_to_the_next_finding(do, show, tmp_path):
    schedule = Schedule()
    faults = {20: lambda ms: schedule.give_way(ms, (Thread("hog", 200, 49), 300)),
              50: lambda ms: schedule.block(ms, 90, NANOSLEEP)}
    schedule.play(lambda ms, frame: faults.get(frame, float)(ms) + 1)
    (tmp_path / "trace.txt").write_bytes(schedule.text())
    show(tmp_path / "trace.txt")
    assert "cause kind preempted cause thread hog" in do("click", FIRST_FINDING).inspector
    assert "late after 40.0 ms" in do("press", "n").inspector


def test_zooming_and_moving(do, show):
    whole = show(STALL)
    do("hover", 2000 * MS, FIRST_ROW)
    do("wheel", -500)
    page = do("hover", 2000 * MS, FIRST_ROW)
    assert length(page) < length(whole) / 2
    assert (2000 * MS - page.view[0]) / length(page) == approx(
        (2000 * MS - whole.view[0]) / length(whole), abs=0.01)
    assert do("drag", 2000 * MS, 1500 * MS, FIRST_ROW).view[0] == approx(
        page.view[0] + 500 * MS, abs=10 * MS)
    assert length(do("click", "#zoom-in")) == approx(length(page) / 2)
    closer = do("press", "w")
    assert length(closer) < length(page) / 2 and do("press", "d").view[0] > closer.view[0]
    assert do("press", "0").view == approx(whole.view)


def test_hover_search_and_stepping(do, show):
    show(STALL)
    assert "7 frames dropped" in do("hover", 2200 * MS, FIRST_ROW).tooltip
    do("press", "/")
    assert do("type", "frame 11").matches == "2 found"  # 11 and 119; 110 to 118 were dropped
    assert "frame 11 " in do("press", "Enter").inspector
    assert do("press", "Escape").matches == ""
    assert "frame 12 " in do("press", "ArrowRight").inspector
    assert "fence wait (vgem)" in do("press", "ArrowDown").inspector


def test_a_range_has_the_figures_of_the_report(do, show):
    show(*TEGRA)
    assert "waited for PVA0, ISP" in do("click", FIRST_FINDING).inspector
    do("press", "0")
    measured = do("press", "r").inspector
    for engine in report(*TEGRA)["engines"]:
        busy = f", busy {engine['busy_percent']:.1f}%" if engine["busy_percent"] else " -"
        assert f"{engine['name']} 16 tasks{busy}" in measured
    show(STALL)
    assert re.search(r"video0 \d+ frames, 10 dropped, 1 late",
                     do("drag", 500 * MS, 3000 * MS, RULER).inspector)


def test_counters_add_up_and_follow_their_hints(do, show, tmp_path):
    log = Log()
    (tmp_path / "log").write_bytes(log.firmware() + b"".join(log.decode_frame() for _ in range(90)))
    show(tmp_path / "log")
    assert "ARM_Mali-V500_cnt7 90 frames" in do("press", "r").inspector
    (tmp_path / "events.xml").write_text(
        '<category name="Mali-V500"><event counter="ARM_Mali-V500_cnt7" title="Pictures" name="Out"'
        ' class="delta" display="accumulate" rendering_type="bar" color="0x00ff0000"/></category>')
    show("--describe", tmp_path / "events.xml", tmp_path / "log")
    tips = (do("hover", 230 * MS, down).tooltip or "" for down in range(130, 680, 60))
    assert any(re.match(r"Pictures at .* per \d", tip) for tip in tips)


def test_light_and_dark(do, show):
    show(STALL, scheme="dark")
    assert max(do("colour", 0, 25).result[:3]) < 80
    do("click", "#theme")
    assert min(do("colour", 0, 25).result[:3]) > 200


def test_what_is_uncertain_says_so(do, show, tmp_path):
    cut = [record for record in task(DLA0, (1, 2), 10 * MS, 11 * MS, 12 * MS) if record[1] != BEGIN]
    (tmp_path / "ring").write_bytes(ring_image(task(DLA0, (1, 1), 0, 0, 5 * MS) + cut))
    page = show(*ONE_GHZ, tmp_path / "ring", DATA / "v4l2/overrun.trace.txt")
    assert "Some data was lost" in page.verdict
    assert "Losses" in page.provenance and "unaligned" in page.provenance
    do("press", "/")
    assert do("type", "truncated").matches != "0 found"
    assert "its begin or its end was not seen" in do("press", "Enter").inspector


def test_names_stay_text(do, show, tmp_path):
    name, camera, path = "</script><b>", Camera(), tmp_path / "<img src=x><!--<script>"
    camera.steady([0, 1, 2, 6, 7], thread=f"{name}-100")
    for ms, event in (10, "start"), (30, "end"):
        camera.add(ms, f"dma_fence_wait_{event}", "driver=<i> timeline=t context=1 seqno=1",
                   thread=f"{name}-100")
    path.write_bytes(b"".join(sorted(camera.text().splitlines(True), key=lambda line: line[33:46])))
    page = show(path)
    assert path.name in page.subject and name in page.figures
    assert name in do("hover", 41 * MS, FIRST_ROW).tooltip
    assert name in do("press", "r").inspector
    assert do("count", "img, i, b:not(.card b, .evidence b)").result == 0


def test_a_long_trace_says_where_it_has_buckets(do, show, tmp_path):
    long_trace.write(tmp_path / "long.txt", 25_000, {20_000: 5})
    page = show(tmp_path / "long.txt")
    assert "full detail and buckets" in page.status and "summed up in buckets" in page.resolution
    assert "a bucket of" in do("hover", 1000 * MS, FIRST_ROW).tooltip
    measured = do("press", "r").inspector
    assert "Approximate" in measured and "video1 (estimated)" in measured
    frames = re.search(r"video0 ([\d,]+) frames, 5 dropped", measured)[1]
    assert int(frames.replace(",", "")) == approx(25_000, abs=10)
    page = do("click", FIRST_FINDING)
    assert page.status.endswith("· full detail") and "5 frames dropped" in page.inspector


def test_nothing_to_draw(do, show):
    camera = Camera()
    camera.switch_out(1, "S")
    assert "No frames" in show("-", stdin=camera.text()).verdict
    for key in "n", "r", "f", "w", "ArrowRight":
        do("press", key)
