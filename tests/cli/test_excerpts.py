"""--time on a long capture reads a part of it, and gives the figures that all of it would."""

import pytest

import long_trace
import mcap
from harness import named, report, run
from made_traces import trace_line

S = 1_000_000_000


def export(folder, stalls, extra=()):
    """Four minutes of a camera. `extra` has seconds, events and their fields."""
    long_trace.write(folder / "trace.txt", 12_000 - sum(stalls.values()), stalls)
    lines = (folder / "trace.txt").read_text().splitlines(keepends=True)
    lines += [trace_line(seconds * S, *rest) for seconds, *rest in extra]
    (folder / "trace.txt").write_text("".join(sorted(lines, key=lambda line: line[33:46])))
    run("export", "-o", folder / "run.mcap", folder / "trace.txt")
    return folder / "run.mcap"


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return export(tmp_path_factory.mktemp("long"), {20: 3, 6000: 5})


def is_excerpt(result):
    return any("--whole reads all" in note["text"] for note in result["notes"])


def figures(result):
    return {key: result[key] for key in result.keys() - {"notes", "event_kinds"}}


@pytest.mark.parametrize("period, dropped", [(",2", 3), ("120,121", 5), ("238,", 0)])
def test_a_part_gives_the_figures_of_the_whole(capture, period, dropped):
    part, whole = (report("--time", period, *more, capture) for more in ((), ("--whole",)))
    assert is_excerpt(part) and not is_excerpt(whole)
    assert figures(part) == figures(whole) and part["frame_streams"][0]["dropped"] == dropped
    assert 6 * part["event_kinds"][0]["count"] < whole["event_kinds"][0]["count"]


def test_damage_elsewhere_matters_only_to_strict(capture, tmp_path):
    data = bytearray(capture.read_bytes())
    data[list(mcap.records(data, mcap.CHUNK))[3].end - 9] ^= 1
    (tmp_path / "damaged.mcap").write_bytes(data)
    assert report("--time", "120,121", tmp_path / "damaged.mcap")["losses"] == []
    run("report", "--time", "120,121", "--strict", tmp_path / "damaged.mcap", status=1)


def test_a_cut_capture_needs_no_summary(capture, tmp_path):
    (tmp_path / "cut.mcap").write_bytes(capture.read_bytes()[:-100_000])
    result = report("--time", "120,121", tmp_path / "cut.mcap")
    assert is_excerpt(result) and result["frame_streams"][0]["dropped"] == 5
    assert "cut short" in result["losses"][0]["reason"]


def test_a_gap_that_began_long_before_is_read_whole(tmp_path):
    result = report("--time", "119,121", export(tmp_path, {4000: 2000}))
    assert not is_excerpt(result) and result["frame_streams"][0]["dropped"] == 2000


@pytest.mark.parametrize("extra, section, name", [
    ([(1, "tracing_mark_write", "C|100|depth|7")], "counters", "depth"),
    ([(119, "tracing_mark_write", "B|100|load"), (200, "tracing_mark_write", "E|100")],
     "spans", "load")])
def test_what_reaches_past_the_part_is_read_whole(tmp_path, extra, section, name):
    result = report("--time", "120,121", export(tmp_path, {}, extra))
    assert not is_excerpt(result) and named(result[section], name)
