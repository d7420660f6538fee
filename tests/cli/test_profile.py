"""The profile in reports and exports, from made-up samples."""

import gzip

import pytest

from harness import EXAMPLES, report, run
from profiled import an_object, capture, location, sample

NAMES = (an_object("/bin/app") + an_object("/lib/libz.so.1") + location("main", 0)
         + location("descend", 0) + location("", 1))
MAIN, DESCEND, NAMELESS = range(3)
# One sample to each microsecond, from 1 us on.
TAKE = capture(*(NAMES + sample(1000 * n, *stack) for n, stack in enumerate(
    [(DESCEND, DESCEND, MAIN)] * 3 + [(NAMELESS, DESCEND, MAIN)] * 2, 1)))
NO_SAMPLES = EXAMPLES / "traces/stall3.dat"


def test_the_json_has_every_function():
    assert report("-", stdin=TAKE)["profile"] == {"samples": 5, "functions": [
        {"name": "descend", "object": "app", "self_samples": 3, "total_samples": 5},
        {"name": None, "object": "libz.so.1", "self_samples": 2, "total_samples": 2},
        {"name": "main", "object": "app", "self_samples": 0, "total_samples": 5}]}
    assert report(NO_SAMPLES)["profile"] is None


def test_the_text_and_the_page_name_the_hottest():
    lines = [" ".join(line.split()) for line in run("report", "-", stdin=TAKE).stdout.splitlines()]
    assert lines[0] == "The hottest function was descend, with 60.0% of the samples."
    assert "60.0% 100.0% 3 app descend" in lines and "40.0% 40.0% 2 libz.so.1 [libz.so.1]" in lines
    assert "Hottest functions" in run("report", "-f", "html", "-", stdin=TAKE).stdout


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
