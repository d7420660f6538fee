"""The profile in reports and exports, from made-up samples."""

import gzip

import pytest

from harness import EXAMPLES, report, run
from page_data import page_data
from profiled import an_object, capture, location, sample

NAMES = (an_object("/bin/app") + an_object("/lib/libz.so.1") + location("main", 0)
         + location("descend", 0) + location("", 1))
MAIN, DESCEND, NAMELESS = range(3)
# One sample to each microsecond, from 1 us on.
TAKE = capture(*(NAMES + sample(1000 * n, *stack) for n, stack in enumerate(
    [(DESCEND, DESCEND, MAIN)] * 3 + [(NAMELESS, DESCEND, MAIN)] * 2, 1)))
NO_SAMPLES = EXAMPLES / "traces/stall3.dat"


def test_the_json_has_every_function():
    profile = report("-", stdin=TAKE)["profile"]
    assert [tuple(row.values()) for row in profile.pop("functions")] == [
        ("descend", "app", 3, 5, 3e6, 5e6), (None, "libz.so.1", 2, 2, 2e6, 2e6),
        ("main", "app", 0, 5, 0, 5e6)]
    assert profile == {
        "event": "cpu-clock", "samples": 5, "weight": 5e6, "weight_unit": "ns",
        "objects": [{"name": "app", "samples": 3, "weight": 3e6},
                    {"name": "libz.so.1", "samples": 2, "weight": 2e6}],
        "threads": [{"pid": 7, "tid": 8, "name": "app", "samples": 5, "weight": 5e6}]}
    assert report(NO_SAMPLES)["profile"] is None


def test_the_text_and_the_page_name_the_hottest():
    lines = [" ".join(line.split()) for line in run("report", "-", stdin=TAKE).stdout.splitlines()]
    assert lines[0] == "The hottest function was descend, with 60.0% of the samples."
    assert "60.0% 100.0% 3 app descend" in lines and "40.0% 40.0% 2 libz.so.1 [libz.so.1]" in lines
    assert ["descend", "app", False] in page_data("-", stdin=TAKE)["functions"]


@pytest.mark.parametrize("options, samples, folded", [
    ((), 5, "app;main;descend;descend 3\napp;main;descend;[libz.so.1] 2\n"),
    (("--time", "3500ns,"), 2, "app;main;descend;[libz.so.1] 2\n"),
    (("--pid", 8, "--time", ",1500ns"), 1, "app;main;descend;descend 1\n"),
])
def test_a_part_is_the_same_in_the_report_and_folded(options, samples, folded):
    assert report(*options, "-", stdin=TAKE)["profile"]["samples"] == samples
    assert run("export", "-f", "folded", *options, "-", stdin=TAKE).stdout == folded


def test_the_suffix_chooses_the_format(tmp_path):
    for name in ("a.folded", "a.pprof", "a.PB.gz"):
        run("export", "-o", tmp_path / name, "-", stdin=TAKE)
    assert (tmp_path / "a.folded").read_text().startswith("app;main;")
    assert b"descend" in gzip.decompress((tmp_path / "a.pprof").read_bytes())
    assert (tmp_path / "a.PB.gz").read_bytes() == (tmp_path / "a.pprof").read_bytes()
    run("export", "-o", tmp_path / "a.gz", "-", stdin=TAKE, status=2)


@pytest.mark.parametrize("form", ["folded", "pprof"])
def test_no_samples_is_an_error_and_leaves_no_file(form, tmp_path):
    export = "export", "-f", form, "-o", tmp_path / "out"
    assert "record -g" in run(*export, NO_SAMPLES, status=1).stderr
    assert "within --time and --pid" in run(*export, "-p", 9, "-", stdin=TAKE, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_loss_is_told():
    damaged = capture(b"?", NAMES + sample(2000, MAIN))
    assert "data was lost" in run("export", "-f", "folded", "-", stdin=damaged).stderr
    assert run("export", "-f", "folded", "-", stdin=TAKE).stderr == ""
