"""The HTML report, used in a browser as a person would use it."""

import re

import pytest
from pytest import approx

import long_trace
from browser import browser
from harness import DATA, EXAMPLES, named, report, run, shared
from made_traces import BEGIN, DLA0, MS, ONE_GHZ, Camera, ring_image, task
from mali_video import Log
from page_tables import assert_tables_equal
from schedules import NANOSLEEP, Schedule, Thread

STALL = EXAMPLES / "traces/stall3.dat"
DISK = EXAMPLES / "traces/gst-disk.mcap"
MUTEX = DATA / "capture/stacks.mcap"
DDR = DATA / "page/ddr-camera.mcap"
DISPLAY = DATA / "page/gst-missed-vblank.mcap"
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))
FRAMES = 22  # pixels below a stream's name, past its drops
WHOLE = "#tab=details"  # an address that opens no finding


@pytest.fixture(scope="module")
def do():
    with browser() as command:
        yield command


@pytest.fixture
def show(do, tmp_path):
    def open_report(*arguments, address="", scheme="light", **options):
        run("report", "-f", "html", "-o", tmp_path / "page.html", *arguments, **options)
        return do("open", tmp_path / "page.html", address, scheme)

    return open_report


def length(page):
    return page.view[1] - page.view[0]


def is_red(colour):
    return colour[0] > colour[1] + 100 and colour[0] > colour[2] + 80


def button(name):
    return f'[data-name="{name}"]'


def test_a_finding_opens_on_its_chain(do, show):
    (finding,), page = report(MUTEX)["findings"], show(MUTEX)
    waiter, holder = (f"{link['thread']} ({link['tid']})" for link in finding["chain"])
    assert page.verdict.startswith(run("report", MUTEX).stdout.splitlines()[0])
    assert finding["text"].split(". ")[0] in page.findings and finding["advice"] in page.findings
    assert page.rows == ["video0", waiter, holder] and length(page) < 1000 * MS
    assert page.content.startswith(f"{holder} slept") and "save_settings" in page.content
    middle = sum(page.view) / 2
    assert is_red(do("colour", middle, "video0").result)
    # The guilty stretch is tinted, and the same sleep before it is not.
    assert do("colour", middle, waiter, 7).result != do("colour", middle, holder, 7).result
    assert "pthread_mutex_lock" in do("click", button("link 0")).content
    assert do("press", "j").content == page.content
    assert f"woken by {holder}" in do("pick", middle, waiter).content
    assert do("press", "[").content.startswith(f"{holder}: running")
    assert do("press", "]").content.startswith(f"{waiter}: sleeping")


def test_stepping_through_instances_and_findings(do, show, tmp_path):
    show(STALL, address="#finding-1")
    for gap in report(STALL)["frame_streams"][0]["gaps"]:
        page = do("press", ".")
        assert f"{gap['missing']} frames dropped at" in page.findings
        assert page.view[0] < gap["time_ns"] < page.view[1] and length(page) < 1000 * MS
    assert "2 of 3" in do("click", button("instance -1")).findings
    schedule = Schedule()
    faults = {20: lambda ms: schedule.give_way(ms, (Thread("hog", 200, 49), 300)),
              50: lambda ms: schedule.block(ms, 90, NANOSLEEP)}
    schedule.play(lambda ms, frame: faults.get(frame, float)(ms) + 1)
    (tmp_path / "trace.txt").write_bytes(schedule.text())
    assert show(tmp_path / "trace.txt").rows == ["video0", "cam (100)", "hog (200)", "CPU 0"]
    assert do("press", "n").rows == ["video0", "cam (100)"]
    assert "Cameras" in do("click", button("finding 1")).rows


def test_evidence_beside_the_chain_has_its_rows(do, show):
    page = show(DATA / "capture/kernel_log.mcap")
    assert page.rows == ["video0", "kernel_log"]
    assert "Rx fifo overflow" in do("pick", 1350 * MS, "kernel_log").content
    schedule = Schedule()
    schedule.play(lambda ms, frame: schedule.block(ms, 300) if frame == 20 else ms)
    for ms, mhz in (5, 800), (900, 200), (1200, 800):
        schedule.add(ms, "devfreq_frequency", f"dev_name=dmc freq={mhz}000000 prev_freq=0 load=50")
    show("-", stdin=schedule.text(without=["irq", "sched_waking"]))
    page = do("press", "N")
    assert "coincides" in page.findings and page.rows == ["video0", "Frequency"]


def test_a_low_clock_is_charted_below_the_chain(show):
    page = show(shared("vectors/faults/screen/display-gpu-clock-low/trace.txt"))
    assert "the clock made the difference" in page.findings and page.rows[-1] == "Frequency"


def test_a_damaged_frame_opens_among_its_neighbours(do, show):
    page = show(shared("vectors/faults/frames/camera-error-buffers/trace.txt"))
    assert 200 * MS < length(page) < 400 * MS and "damaged" in page.key
    assert is_red(do("colour", sum(page.view) / 2 + MS / 2, "video0").result)


def test_a_healthy_frame_beside_a_bad_one(do, show):
    page = show(DISK)
    now, healthy = (float(ms) for ms in re.findall(r"blocked ([\d.]+) ms", page.content))
    assert healthy < 0.8 * now
    do("click", button("compare"))
    shift = float(re.search(r"beside=([-\d.]+)", do("address").result)[1]) * 1e9
    period = ",".join(f"{(edge + shift) / 1e9:.6f}" for edge in page.view)
    stream = named(report("--time", period, DISK)["frame_streams"], "video0")
    assert stream["frames"] > 3 and (stream["dropped"], stream["late"]) == (0, [])
    # The same point of the left pane, and of the right.
    assert [is_red(do("colour", page.view[0] + share * length(page), "video0", 7).result)
            for share in (0.35, 0.85)] == [True, False]


def test_the_healthy_side_of_a_hang_is_not_the_hang(do, show):
    show(shared("vectors/faults/frames/camera-app-hangs/hung.txt"))
    page = do("press", "c")
    assert [is_red(do("colour", page.view[0] + share * length(page), "video0", 7).result)
            for share in (0.45, 0.95)] == [True, False]


def test_rows_fold_and_pin(do, show):
    page = show(DISPLAY, address=WHOLE)
    assert {"Cameras", "Pipelines", "kmssink0", "Displays", "crtc0"} <= set(page.rows)
    do("search", "v4l2src0:src (")
    page = do("press", "Escape", "p")
    assert page.rows[0] == page.chosen == "v4l2src0:src (176)"
    assert do("search", "CPU 0").rows[0] == "v4l2src0:src (176)"
    assert "CPU 0" not in do("press", "Escape", "ArrowUp", "x").rows
    assert "CPU 0" in do("click", '[data-row="CPUs"] .fold').rows


def test_drops_show_among_late_frames(do, show):
    stream = named(report(DISK)["frame_streams"], "video0")
    show(DISK, address=WHOLE)
    assert all(is_red(do("colour", gap["time_ns"] + 30 * MS, "video0").result)
               for gap in stream["gaps"]) and len(stream["late"]) > 20


def test_a_display_is_not_blamed_for_frames_dropped_upstream(do, show):
    assert named(report(DISPLAY)["frame_streams"], "crtc0")["dropped"] == 0
    show(DISPLAY)
    do("press", "o")
    assert do("hover", 3500 * MS, "crtc0").tooltip.startswith("crtc0: 1 frame dropped upstream")
    assert not is_red(do("colour", 3580 * MS, "crtc0").result)


def test_flame_graphs(do, show):
    profile = report(DISK)["profile"]
    show(DISK)
    do("press", "g")
    assert do("texts", ".flames button").result[0] == f"all: {profile['samples']} samples, 100.0%"
    part = report("--time", "2,3", DISK)["profile"]["samples"]
    do("go", "tab=flame&range=2,3")
    assert do("texts", ".flames button").result[0] == f"all: {part} samples, 100.0%"
    show(MUTEX)
    do("click", button("flames"))
    calls = do("texts", ".flames button").result
    assert calls[1].startswith("settings: ") and any("save_settings" in call for call in calls)


def test_a_function_leads_to_its_place_in_the_flame_graph(do, show):
    show(shared("corpus/real/perf-data/simpleperf-arm64-bitmaps.data"), address="#tab=functions")
    name = do("texts", "td .link").result[0]
    do("click", "td .link")
    assert any(call.startswith(name) for call in do("texts", '.found[tabindex="0"]').result)
    # Far down the stack, the graph still says what it shows.
    assert do("clipped").result == []


def test_ddr_is_one_chart_and_one_ranking(do, show):
    masters = [row["name"] for row in report(DDR)["masters"] if not row["aggregate"]]
    page = show(DDR)
    assert page.verdict.startswith("The heaviest memory traffic was") and "GPU 3D" in masters
    assert page.rows == ["Memory traffic", "By master", "Reads and writes", "All zero or unknown"]
    assert sorted(do("texts", ".legend .cut").result) == sorted(masters)
    assert do("texts", "td:first-child").result == [*masters, "All (DDR)"]
    assert len(do("texts", ".whisker").result) == len(masters)
    assert re.search(r"GPU 3D ≈ [45]\d\d MB/s", do("hover", 4000 * MS, "By master", 50).tooltip)
    do("click", button("masters 2"))
    assert do("texts", "td:first-child").result[:2] == ["All (DDR)", "ISP 1"]
    assert do("click", "tr:nth-child(2) td:last-child .link").chosen == "By master"


def test_keys_reach_charts_and_fences(do, show):
    show(*TEGRA)
    page = do("press", "o", "ArrowRight", *["ArrowDown"] * 24)
    assert page.chosen == "vpu_perf_counter"
    assert "tag 1" in page.content and do("press", "ArrowRight").content != page.content
    show(*TEGRA)
    page = do("pick", 420 * MS, "DLA0")
    assert re.search(r"wait for fences 23.* wait for the engine .*waited for PVA0, ISP",
                     page.content)
    assert do("press", "[").chosen == "PVA0" and do("press", "]").chosen == "DLA0"


def test_zooming_moving_and_measuring(do, show):
    whole = show(STALL, address=WHOLE)
    assert "7 frames dropped" in do("hover", 2200 * MS, "video0").tooltip
    do("wheel", -500)
    page = do("hover", 2200 * MS, "video0")
    assert length(page) < length(whole) / 2
    assert (2200 * MS - page.view[0]) / length(page) == approx(
        (2200 * MS - whole.view[0]) / length(whole), abs=0.01)
    assert do("drag", 2200 * MS, 1700 * MS, "video0").view[0] == approx(
        page.view[0] + 500 * MS, abs=10 * MS)
    assert length(do("click", "#zoom-in")) == approx(length(page) / 2)
    closer = do("press", "w")
    assert length(closer) < length(page) / 2 and do("press", "d").view[0] > closer.view[0]
    assert do("press", "0").view == approx(whole.view)
    period = re.search(r"--time ([\d.,]+)", do("drag", 500 * MS, 3000 * MS).period)[1]
    assert [float(edge) for edge in period.split(",")] == approx([0.5, 3], abs=0.02)
    assert_tables_equal(do("tables").result, report("--time", period, STALL))


def test_search_brings_every_kind_of_name_into_sight(do, show):
    show(DISK)
    assert do("search", "page-faults").chosen == "page-faults"
    page = do("search", "jbd2")
    assert page.chosen.startswith("jbd2") and page.chosen in page.rows
    first, second = do("search", "frame 117"), do("press", "Enter")
    assert {first.chosen, second.chosen} == {"video0", "filesink0"}
    do("search", "wbt_wait")
    assert "wbt_wait" in do("texts", ".flames .found").result[0]
    assert do("search", "on all CPUs").matches == "1 of 1" and do("texts", "td.found").result
    assert do("search", "no such name").matches == "0 found"


def test_the_address_holds_the_view(do, show, tmp_path):
    show(DISPLAY)
    do("press", ",", "k", "c", "o", "w")
    do("search", "identity0")
    do("click", "#timeline")
    do("press", "ArrowRight", "p", *["ArrowDown"] * 12)
    sent = do("address")
    seen = do("open", tmp_path / "page.html", sent.result)
    assert sent.chosen and seen.view == approx(sent.view, abs=2)
    for part in "rows", "chosen", "findings", "content":
        assert getattr(seen, part) == getattr(sent, part)
    assert seen.matches.split()[0] == sent.matches.split()[-1]
    assert do("address").result == sent.result
    do("go", "finding=9&instance=-4&link=7&view=x,1&pick=1e9,0&pins=0,,&range=5,2&sort=a&tab=b")


def test_a_dropped_choice_stays_dropped(do, show, tmp_path):
    assert show(shared("vectors/faults/frames/camera-error-buffers/trace.txt")).chosen == "video0"
    do("press", "Escape")
    assert do("open", tmp_path / "page.html", do("address").result).chosen is None


def test_counters_follow_their_hints(do, show, tmp_path):
    log = Log()
    (tmp_path / "log").write_bytes(log.firmware() + b"".join(log.decode_frame() for _ in range(90)))
    (tmp_path / "events.xml").write_text(
        '<category name="Mali-V500"><event counter="ARM_Mali-V500_cnt7" title="Pictures" name="Out"'
        ' class="delta" display="accumulate" rendering_type="bar" color="0x00ff0000"/></category>')
    show("--describe", tmp_path / "events.xml", tmp_path / "log")
    do("search", "Pictures")
    assert re.match(r"Pictures at .* per \d", do("hover", 230 * MS, "Pictures").tooltip)


def test_cores_of_one_counter_can_be_told_apart(do, show):
    show(shared("vectors/mali-video/c_mvx_late_gap.bin"))
    do("search", "act0")
    # One bar of each core for every 500 ms.
    first, second, next_first = (
        do("colour", ms * MS, "ARM_Mali-V500_act0", 35).result for ms in (600, 900, 1100))
    assert first == next_first != second


def test_a_numbered_counter_says_what_it_counts(do, show):
    show(DATA / "capture/mali_video.mcap")
    do("search", "cnt7")
    assert do("texts", ".chosen .legend .cut").result == ["Frames encoded or decoded"]


@pytest.mark.parametrize("inputs", [[DISPLAY], [DDR], TEGRA], ids=["pipeline", "ddr", "engines"])
def test_nothing_is_clipped_or_covered(do, show, inputs):
    show(*inputs)
    do("press", "r")
    for number in range(len(do("texts", "#tabs button").result)):
        do("click", f"#tabs :nth-child({number + 1})")
        assert do("clipped").result == []


def test_light_and_dark(do, show):
    show(STALL, address=WHOLE, scheme="dark")
    assert max(do("colour", 500 * MS).result) < 80
    do("click", "#theme")
    assert min(do("colour", 500 * MS).result) > 200


def test_what_is_uncertain_says_so(do, show, tmp_path):
    cut = [record for record in task(DLA0, (1, 2), 10 * MS, 11 * MS, 12 * MS) if record[1] != BEGIN]
    (tmp_path / "ring").write_bytes(ring_image(task(DLA0, (1, 1), 0, 0, 5 * MS) + cut))
    page = show(*ONE_GHZ, tmp_path / "ring", DATA / "v4l2/overrun.trace.txt")
    assert "Some data was lost" in page.verdict
    content = do("click", button("inputs")).content
    assert "Losses" in content and "unaligned" in content
    assert "its begin or its end was not seen" in do("search", "truncated").content


def test_names_stay_text(do, show, tmp_path):
    name, camera, path = "</script><b>", Camera(), tmp_path / "<img src=x><!--<script>"
    camera.steady([0, 1, 2, 6, 7], thread=f"{name}-100")
    for ms, event in (10, "start"), (30, "end"):
        camera.add(ms, f"dma_fence_wait_{event}", "driver=<i> timeline=t context=1 seqno=1",
                   thread=f"{name}-100")
    path.write_bytes(b"".join(sorted(camera.text().splitlines(True), key=lambda line: line[33:46])))
    page = show(path, address=WHOLE)
    assert path.name in page.subject and f"{name} (100)" in page.rows
    assert name in do("hover", 40.5 * MS, "video0", FRAMES).tooltip
    assert name in do("click", button("spans")).content
    assert do("texts", "img, i, b").result == []


def test_a_long_trace_is_whole_round_its_gap_and_summed_up_elsewhere(do, show, tmp_path):
    long_trace.write(tmp_path / "long.txt", 7000, {6000: 5}, threads=True)
    page = show(tmp_path / "long.txt")
    assert "5 frames dropped" in page.findings and "cam (100)" in page.rows and not page.resolution
    assert "summed up" in do("press", "0").resolution
    assert "a bucket of" in do("hover", 40_000 * MS, "video0", FRAMES).tooltip
    assert "Approximate" in do("go", "range=10,130").period
    tables, exact = do("tables").result, report("--time", "10,130", tmp_path / "long.txt")
    assert tables["streams"][0]["Dropped"] == 5
    assert tables["streams"][0]["Received"] == approx(exact["frame_streams"][0]["frames"], abs=5)
    assert tables["threads"][0]["Running"] == approx(exact["threads"][0]["running_ns"], rel=0.01)
    assert "Approximate" not in do("go", "range=119.5,120.5").period
    assert_tables_equal(do("tables").result, report("--time", "119.5,120.5", tmp_path / "long.txt"))


def test_nothing_to_draw(do, show):
    camera = Camera()
    camera.switch_out(1, "S")
    assert "No frames" in show("-", stdin=camera.text()).verdict
    do("press", *"n.jcormfgwpx[", "ArrowRight", "ArrowDown")


def test_firefox(tmp_path):
    run("report", "-f", "html", "-o", tmp_path / "page.html", DISPLAY)
    with browser("firefox-esr") as firefox:
        page = firefox("open", tmp_path / "page.html")
        assert "stress-ng-cpu (188)" in page.rows and "had the CPU" in page.content
        assert is_red(firefox("colour", sum(page.view) / 2, "kmssink0").result)
        assert "needed CPU 0" in firefox("press", "k", "c").content
        assert firefox("clipped").result == []
        firefox("go", "range=2,4")
        assert_tables_equal(firefox("tables").result, report("--time", "2,4", DISPLAY))
