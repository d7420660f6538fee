"""A range of the HTML report has the figures of `report --time`, in every column."""

import random

import pytest
from pytest import approx

from browser import browser
from harness import DATA, EXAMPLES, named, report, run, shared
from page_tables import assert_tables_equal

STALL = EXAMPLES / "traces/stall3.dat"
DDR = DATA / "page/ddr-camera.mcap"
RATIO = DATA / "page/ratio.mcap"
TEGRA = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))
INPUTS = {
    "bursty DDR": [DDR],
    "a pipeline and a disk": [EXAMPLES / "traces/gst-disk.mcap"],
    "a pipeline and a display": [DATA / "page/gst-missed-vblank.mcap"],
    "engines": TEGRA,
    "inputs of two lengths": [STALL, *TEGRA],
    "a deadline": ["--deadline", "300us", STALL],
    "lost events": [DATA / "v4l2/overrun.trace.txt"],
    **{name: [DATA / f"capture/{name}.mcap"]
       for name in ("panfrost", "mali_video", "sleeping_files", "ttrace", "emit")},
}
RANGES = 4


@pytest.fixture(scope="module")
def do():
    with browser() as command:
        yield command


def open_page(do, folder, arguments):
    run("report", "-f", "html", "-o", folder / "page.html", *arguments)
    do("open", folder / "page.html")


def measure(do, period):
    assert "Approximate" not in do("go", f"range={period}").period
    return do("tables").result


@pytest.mark.parametrize("name", INPUTS)
def test_random_ranges(do, name, tmp_path):
    chance, length = random.Random(name), report(*INPUTS[name])["duration_ns"]
    open_page(do, tmp_path, INPUTS[name])
    for number in range(RANGES):
        width = int(length * chance.uniform(0.3, 1) / 3**number)
        begin = chance.randrange((length - width) // 2**number)
        period = f"{begin / 1e9:.9f},{(begin + width) / 1e9:.9f}"
        assert_tables_equal(measure(do, period), report("--time", period, *INPUTS[name]))


@pytest.mark.parametrize("path, period", [
    ("perfetto/pixel7pro-frame-timeline.perfetto-trace", "1.3,2.9"),
    ("perf-data/simpleperf-arm64-two-process.data", "0.01,0.04")])
def test_traces_of_real_devices(do, path, period, tmp_path):
    path = shared(f"corpus/real/{path}")
    open_page(do, tmp_path, [path])
    assert_tables_equal(measure(do, period), report("--time", period, path))


def test_a_plain_ratio_is_that_of_the_sums(do, tmp_path):
    open_page(do, tmp_path, [RATIO])
    assert_tables_equal(measure(do, "0.45,1.55"), report("--time", "0.45,1.55", RATIO))


def test_a_gap_counts_where_the_frame_after_it_came(do, tmp_path):
    open_page(do, tmp_path, [STALL])
    assert measure(do, "3.6,4.5")["streams"][0]["Dropped"] == 15
    assert measure(do, "3,3.6")["streams"][0]["Dropped"] == 0


def test_a_masters_peak_is_the_reports_at_that_time(do, tmp_path):
    open_page(do, tmp_path, [DDR])
    for row in measure(do, "1,5")["masters"][:3]:
        period = ",".join(f"{(row['At'] + edge) / 1e9:.9f}" for edge in (-1e7, 1e7))
        assert row["Total"] < row["Peak"] == approx(
            named(report("--time", period, DDR)["masters"], row["Master"])["total"])
