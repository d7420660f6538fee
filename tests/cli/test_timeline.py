"""The data of the HTML report, and the CSV export. tests/system has the page and Perfetto."""

import csv
import io
from collections import Counter

import pytest
from pytest import approx

from harness import DATA, EXAMPLES, named, report, run
from made_traces import DLA0, MS, ONE_GHZ, PVA0, Camera, ring_image, task
from mali_video import Log
from page_data import page_data
from schedules import NANOSLEEP, Schedule

STALL = EXAMPLES / "traces/stall3.dat"
DDR = DATA / "page/ddr-camera.mcap"
DISPLAY = DATA / "page/gst-missed-vblank.mcap"
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


def rows(*arguments, **options):
    text = run("export", "-f", "csv", *arguments, **options).stdout
    found = list(csv.DictReader(io.StringIO(text), strict=True))
    assert all(None not in row and None not in row.values() for row in found)
    return found


def test_a_page_from_a_pipe_holds_every_event():
    data, expected = page_data("-", stdin=STALL.read_bytes()), report(STALL)
    assert data["windows"] is None and data["report"]["findings"] == expected["findings"]
    assert data["verdict"][0]["text"] == run("report", STALL).stdout.splitlines()[0]
    kinds = Counter(kind for _, kind, _, _ in data["marks"])
    assert (kinds["frame"], kinds["gap"], kinds["span"]) == (120, 3, 108)
    assert sum(end - begin for _, kind, begin, end in data["marks"] if kind == "running") == sum(
        thread["running_ns"] for thread in expected["threads"])


def test_a_page_keeps_to_the_period():
    data = page_data("--time", "2,3", STALL)
    assert (data["from_ns"], data["to_ns"]) == (2000 * MS, 3000 * MS)
    assert [begin // MS for _, kind, begin, _ in data["marks"] if kind == "gap"] == [2056]


def test_each_instance_has_its_own_chain_and_guilty_time():
    schedule, began = Schedule(), {}

    def work(ms, frame):
        began[frame] = ms
        return schedule.block(ms, {20: 300, 50: 400}[frame], NANOSLEEP) if frame in (20, 50) else ms

    (story,) = page_data("-", stdin=schedule.play(work).text())["stories"]
    for instance, frame, length in zip(story["instances"], (20, 50), (300, 400), strict=True):
        (link,) = instance["chain"]["links"]
        assert (link["kind"], link["subject"]) == ("sleep", "cam (100)")
        assert link["stretches"] == [approx([(began[frame] - 1 + ms) * MS for ms in (0, length)],
                                            abs=MS / 100)]
        assert 0 < instance["healthy_ns"] < (began[frame] - 200) * MS


def test_periods_of_rotated_counters_add_up():
    def totals(*arguments):
        return {row["name"]: row["total"] or 0 for row in report(*arguments, DDR)["counters"]}

    whole, early, late = totals(), totals("--time", ",0.74"), totals("--time", "0.74,")
    assert {name: early[name] + late[name] for name in whole} == approx(whole, rel=0.03)
    # The model's GPU reads 300 MB/s, in a fifth of each frame.
    assert early["imx8mp_ddr_read.3d"] == approx(0.74 * 300e6, rel=0.05)
    assert early["imx8mp_ddr_read.npu"] == 0


def test_a_drop_counts_once_in_any_period():
    whole = named(report(DISPLAY)["frame_streams"], "crtc0")
    flips = [int(row["time_ns"]) + int(row["duration_ns"]) for row in rows(DISPLAY)
             if (row["kind"], row["track"]) == ("gap", "crtc0")]
    parts = [named(report("--time", f"{flip - 1}ns,{flip + 30 * MS}ns", DISPLAY)["frame_streams"],
                   "crtc0") for flip in flips]
    assert [part["dropped"] for part in parts] == [whole["dropped"], 0] == [0, 0]
    assert sum(part["dropped_upstream"] for part in parts) == whole["dropped_upstream"] == 2


def test_a_tasks_wait_is_for_fences_or_for_the_engine():
    first = task(PVA0, (1, 1), 0, 0, 4 * MS)
    second = task(DLA0, (2, 1), MS, 10 * MS, 11 * MS, waits=[(1, 1)])
    engines = report(*ONE_GHZ, "-", stdin=ring_image(sorted(first + second)))["engines"]
    assert [named(engines, "DLA0")[wait]["mean"]
            for wait in ("wait_ns", "fence_wait_ns", "engine_wait_ns")] == [9 * MS, 3 * MS, 6 * MS]
    assert named(engines, "PVA0")["engine_wait_ns"]["mean"] is None


def test_csv_has_the_reports_tasks():
    tasks = [row for row in rows(*TEGRA) if row["kind"] == "task"]
    for engine in report(*TEGRA)["engines"]:
        own = [row for row in tasks if row["track"] == engine["name"]]
        assert len(own) == engine["tasks"]
        if engine["busy_ns"]:
            assert sum(int(row["duration_ns"]) for row in own) == engine["busy_ns"]
        else:
            assert {(row["duration_ns"], row["state"]) for row in own} == {("", "submit_only")}
    details = [dict(pair.split("=") for pair in row["details"].split(";")) for row in tasks]
    engine_of = {facts["task"]: row["track"] for facts, row in zip(details, tasks)}
    assert Counter(engine_of[awaited] for facts in details
                   for awaited in facts.get("waited_for", "").split()) == {
        "VIC": 16, "ISP": 16, "PVA0": 16}


def test_csv_amounts_add_up_to_the_reports():
    log = Log()
    stdin = log.firmware() + b"".join(log.decode_frame() for _ in range(30))
    assert sum(float(row["value"]) for row in rows("-", stdin=stdin)
               if (row["kind"], row["name"]) == ("amount", "ARM_Mali-V500_cnt7")) == 30


def test_csv_has_gaps_and_losses():
    assert [row["value"] for row in rows(STALL) if row["kind"] == "gap"] == ["3", "7", "15"]
    path = DATA / "v4l2/overrun.trace.txt"
    assert {row["name"] for row in rows(path) if row["kind"] == "loss"} == {
        loss["reason"] for loss in report(path)["losses"]} != set()


@pytest.mark.parametrize("name", ["=1+1", "+1", "@SUM(A1)", '=A("a,b")'])
def test_csv_names_are_no_formulas(name):
    camera = Camera()
    camera.steady([0], thread=f"{name}-100")
    assert [row["process"] for row in rows("-", stdin=camera.text())] == ["'" + name]


@pytest.mark.parametrize("command", ["report -f html", "export -f csv", "export -f perfetto"])
def test_a_full_disk_is_a_failure(command):
    assert "No space" in run(*command.split(), "-o", "/dev/full", *TEGRA, status=1).stderr
