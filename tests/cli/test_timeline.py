"""The data of the HTML report, and the CSV export. tests/system has the page and Perfetto."""

import csv
import io
import json
import re
from collections import Counter

import pytest

import long_trace
from harness import DATA, EXAMPLES, report, run
from made_traces import MS, Camera
from mali_video import Log

STALL = EXAMPLES / "traces/stall3.dat"
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def page_data(*arguments, **options):
    return data_of(run("report", "-f", "html", *arguments, **options).stdout)


def rows(*arguments, **options):
    text = run("export", "-f", "csv", *arguments, **options).stdout
    found = list(csv.DictReader(io.StringIO(text), strict=True))
    assert all(None not in row and None not in row.values() for row in found)
    return found


def test_a_page_from_a_pipe_holds_every_event():
    data = page_data("-", stdin=STALL.read_bytes())
    assert data["windows"] is None and data["report"]["findings"] == report(STALL)["findings"]
    assert Counter(mark[3] for mark in data["marks"]) == {"frame": 120, "gap": 3, "span": 108}


def test_a_page_keeps_to_the_period():
    data = page_data("--time", "2,3", STALL)
    assert (data["from_ns"], data["to_ns"]) == (2000 * MS, 3000 * MS)
    assert [mark[5]["missing"] for mark in data["marks"] if mark[3] == "gap"] == [7]


def test_a_long_trace_is_whole_round_its_gaps_and_counted_elsewhere(tmp_path):
    long_trace.write(tmp_path / "long.txt", 25_000, {3000: 2, 20_000: 5})
    page = run("report", "-f", "html", tmp_path / "long.txt").stdout
    data = data_of(page)
    assert len(page.encode()) < 10**7
    (stream,) = [index for index, track in enumerate(data["tracks"]) if track["name"] == "video0"]
    buckets = data["tracks"][stream]["buckets"]
    assert (sum(buckets[0::4]), sum(buckets[2::4])) == (25_000, 7)
    kept = {mark[1] for mark in data["marks"] if mark[0] == stream}
    dropped = {3001, 3002, *range(20_003, 20_008)}
    ready = [number * long_trace.PERIOD_MS * MS for number in range(25_007)
             if number not in dropped]
    inside = {time for time in ready if any(begin < time < end for begin, end in data["windows"])}
    assert {ready[3000], ready[20_000]} <= inside <= kept and 5000 < len(kept) < 24_000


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
