"""flamegraph.pl and Go's pprof as the judges of the exported profiles."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import DATA, report, run
from profiled import capture, location, sample

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
RECORDED = DATA / "capture/stacks.mcap"


def boxes(*arguments, **options):
    """The flame graph's, as (name, samples)."""
    folded = run("export", "-f", "folded", *arguments, binary=True, **options).stdout
    drawn = subprocess.run(["perl", FLAMEGRAPH, "--minwidth", "0"], input=folded,
                           capture_output=True, check=True)
    assert drawn.stderr == b""
    titles = ElementTree.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}title")
    return [(name, int(count.replace(",", ""))) for name, count in (
        re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text).groups()
        for title in titles)]


def pprof(path, *arguments):
    result = subprocess.run(["go", "tool", "pprof", *arguments, path], capture_output=True,
                            text=True, check=True)
    assert result.stderr == ""
    return result.stdout


def pprof_functions(path):
    table = pprof(path, "-top", "-sample_index=samples", "-nodefraction=0", "-nodecount=0")
    return {name: (int(own), int(total)) for own, total, name in
            re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", table, re.M)}


def name_of(function):
    return function["name"] or f"[{(function['object'] or 'unknown').strip('[]')}]"


@pytest.fixture(scope="module")
def profile():
    return report(RECORDED)["profile"]


def test_the_flame_graph_has_the_reports_samples(profile):
    drawn = boxes(RECORDED)
    hottest = profile["functions"][0]
    assert ("all", profile["samples"]) in drawn
    assert sum(count for name, count in drawn
               if name == name_of(hottest)) == hottest["total_samples"]


def test_pprof_finds_the_reports_figures_for_every_function(profile, tmp_path):
    run("export", "-o", tmp_path / "run.pb.gz", RECORDED)
    found = pprof_functions(tmp_path / "run.pb.gz")
    names = [name_of(function) for function in profile["functions"]]
    assert set(found) == set(names)
    for name, function in zip(names, profile["functions"]):
        if names.count(name) == 1:  # pprof joins the namesakes of two libraries
            assert found[name] == (function["self_samples"], function["total_samples"]), name
    assert re.search(r"thread: Total", pprof(tmp_path / "run.pb.gz", "-tags"))
    assert "Type: cpu" in pprof(tmp_path / "run.pb.gz", "-top")


def test_odd_names_stay_names():
    take = capture(location("a&b;x\n 12") + sample(1000, 0))
    assert set(boxes("-", stdin=take)) == {("all", 1), ("app", 1), ("a&b:x\\x0a_12", 1)}


def test_readers_add_up_the_stacks_that_come_in_several_batches(tmp_path):
    names = b"".join(location(f"f{n}") for n in range(42))
    packets = [names + b"".join(sample(1000, a, b, c) for b in range(42) for c in range(42))
               for a in range(42)]
    take = capture(*packets, *packets)
    run("export", "-o", tmp_path / "run.pprof", "-", stdin=take)
    assert pprof_functions(tmp_path / "run.pprof") == {
        f"f{n}": (2 * 42 ** 2, 2 * (42 ** 3 - 41 ** 3)) for n in range(42)}
    assert ("all", 2 * 42 ** 3) in boxes("-", stdin=take)
