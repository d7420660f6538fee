import collections
import json
import random

import pytest

from harness import DATA, EXAMPLES, dump, named, report, run, shared
from made_traces import Camera, trace_line

STALL3 = EXAMPLES / "traces/stall3.dat"
V6 = DATA / "v4l2/v6.dat"
HOLDONLY = DATA / "v4l2/holdonly.report.txt"
FORMS = {
    "nodrop": ["dat", "trace.txt", "report.txt"],
    "stall3": ["dat", "trace.txt", "report.txt", "report-plugins.txt"],
    "extra/holdonly": ["dat", "trace.txt", "report.txt"],
    "extra/overrun": ["dat", "trace.txt", "report.txt"],
    "extra/v6": ["dat", "report.txt"],
}


def gaps(result):
    return [(gap["after_sequence"], gap["missing"], gap["cause"])
            for stream in result["frame_streams"] for gap in stream["gaps"]]


def expected_gaps(expected):
    return [(gap["after_sequence"], gap["missing"], gap["cause"]) for gap in expected["gaps"]]


def counts(path):
    return collections.Counter(record["event"] for record in dump(path))


@pytest.mark.parametrize("case", FORMS)
def test_every_form_gives_the_clients_truth(case):
    expected = json.loads(shared(f"vectors/v4l2/{case}.expected.json").read_text())
    figures = []
    for form in FORMS[case]:
        path = shared(f"vectors/v4l2/{case}.{form}")
        result = report(path)
        stream = named(result["frame_streams"], "video0")
        assert counts(path) == expected["events"]
        assert stream["frames"] == (11 if "overrun" in case else expected["frames_received"])
        assert stream["dropped"] == expected["frames_dropped"]
        assert gaps(result) == expected_gaps(expected)
        assert sum(loss["records"] for loss in result["losses"]) == 1023 * ("overrun" in case)
        assert (sum(span["count"] for span in result["spans"])
                == expected["events"].get("dma_fence_wait_end", 0))
        figures.append([result["duration_ns"], stream["latency_ns"]["mean"],
                        *(gap["time_ns"] for gap in stream["gaps"]),
                        *(engine["run_ns"]["mean"] for engine in result["engines"])])
    for other in figures[1:]:
        assert other == pytest.approx(figures[0], abs=1000)  # text has whole microseconds


def test_traces_of_a_32_bit_and_of_an_old_kernel():
    assert counts(shared("corpus/linux/trappy/trace.dat")) == {
        "bprint": 501, "cdev_update": 18, "thermal_temperature": 6}
    assert dump(shared("corpus/linux/trappy/trace.dat"))[0]["fields"]["text"].endswith("load: 0")
    assert sum(counts(shared("corpus/linux/trappy/trace.txt")).values()) == 804


def test_codec_jobs_are_estimated_tasks_and_no_camera():
    result = report(shared("vectors/v4l2/nodrop.dat"))
    codec = named(result["engines"], "video2")
    assert (codec["tasks"], codec["completed"], codec["estimated"]) == (90, 90, True)
    assert 4e6 < codec["run_ns"]["p50"] < 12e6  # the driver takes at least 4 ms
    assert [stream["name"] for stream in result["frame_streams"]] == ["crtc0", "video0"]


def test_bundled_traces():
    result = report(STALL3)
    assert gaps(result) == [(23, 3, "no_buffer"), (61, 7, "no_buffer"), (103, 15, "no_buffer")]
    assert result["frame_streams"][0]["period_ns"] == pytest.approx(1e9 / 30, rel=0.002)
    expected = json.loads(V6.with_suffix(".expected.json").read_text())
    assert gaps(report(V6)) == expected_gaps(expected)


@pytest.mark.parametrize("path", [STALL3, V6, HOLDONLY])
def test_standard_input(path):
    assert report("-", stdin=path.read_bytes())["frame_streams"] == report(path)["frame_streams"]


@pytest.mark.parametrize("change", [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: b"\xef\xbb\xbf" + text.split(b"\n", 1)[1],
    lambda text: text.replace(b"\n", b"\n\n"),
    lambda text: text.rstrip(),
    lambda text: b"Camera run 3\nroot@board:~# trace-cmd report\n" + text + b"root@board:~# ",
    lambda text: b"".join(b"[2026-01-05 10:00:01.250] " + line for line in text.splitlines(True)),
    lambda text: b"".join(line.lstrip() for line in text.splitlines(True)),
], ids=["crlf", "bom", "blank lines", "no last newline", "title", "log prefix", "unindented"])
def test_text_as_people_save_it(change):
    original = HOLDONLY.read_bytes()
    assert report("-", stdin=change(original)) == report("-", stdin=original)


def test_sequence_numbers_wrap_and_restart():
    camera = Camera()
    camera.steady([2**32 - 2, 2**32 - 1, 0, 2, 3, 0, 1])
    assert gaps(report("-", stdin=camera.text())) == [(0, 1, "driver")]


def test_without_vb2_events_the_cause_is_unknown():
    camera = Camera()
    camera.steady([0, 1, 5])
    result = report("-", stdin="".join(x for x in camera.lines if "vb2" not in x).encode())
    assert gaps(result) == [(1, 3, "unknown")]
    assert result["frame_streams"][0]["latency_ns"]["max"] is None


@pytest.mark.parametrize("marker", [
    "CPU:1 [55 EVENTS DROPPED]", "CPU:1 [EVENTS DROPPED]", "CPU:1 [LOST 55 EVENTS]",
    "##### CPU 1 buffer started ####",
])
def test_a_loss_told_after_the_jump_still_excuses_it(marker):
    camera = Camera()
    camera.steady([0, 1, 7, 8])
    camera.lines.append(marker + "\n")
    camera.steady([9, 10, 12], start_ms=160, cpu=1)
    assert gaps(report("-", stdin=camera.text())) == [(10, 1, "driver")]


def test_strict_fails_on_loss_but_still_reports():
    overrun = DATA / "v4l2/overrun.trace.txt"
    assert report("--strict", overrun, status=1)["losses"][0]["records"] == 1023
    assert "1,023 records lost" in run("dump", "--strict", overrun, status=1).stderr
    run("report", "--strict", STALL3)


@pytest.mark.parametrize("path", [STALL3, V6, HOLDONLY], ids=lambda path: path.name)
def test_a_cut_file_gives_what_is_left_and_a_loss(path):
    data, whole = path.read_bytes(), report(path)
    frames = []
    for size in sorted([len(data) // 2, len(data) * 9 // 10, len(data) - 3000]):
        result = report("-", stdin=data[:size])
        assert result["losses"]
        assert {gap[:2] for gap in gaps(result)} <= {gap[:2] for gap in gaps(whole)}
        frames.append(sum(stream["frames"] for stream in result["frame_streams"]))
    assert frames == sorted(frames) and frames[-1] > whole["frame_streams"][0]["frames"] // 2


def test_version_7_without_its_table_of_cpus():
    data = STALL3.read_bytes()
    result = report("-", stdin=data[:-200])
    assert gaps(result) == gaps(report(STALL3)) and result["losses"]


def test_a_damaged_block_costs_only_itself():
    data = bytearray(STALL3.read_bytes())
    block = data.rindex(b"\x28\xb5\x2f\xfd", 0, len(data) - 9000)
    data[block - 8:block + 40] = b"\xff" * 48
    result = report("-", stdin=bytes(data))
    assert result["losses"] and 60 < result["frame_streams"][0]["frames"] < 120
    assert set(gaps(result)) <= set(gaps(report(STALL3)))


@pytest.mark.parametrize("path", [STALL3, V6, HOLDONLY], ids=lambda path: path.name)
def test_random_damage_is_survived(path):
    rng = random.Random(1)
    for attempt in range(20):
        data = bytearray(path.read_bytes())
        for _ in range(rng.choice([1, 10, 200])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        run(("report", "dump")[attempt % 2], "-", stdin=bytes(data), status=(0, 1))


def test_thread_group_ids_and_tick_clocks():
    line = b"  my app-12   (     10) [001] d..1.  5000: foo: a=1 b=-2 c=0x10 d=two words\n"
    (record,) = dump("--pid", 10, "--clock-rate", "1kHz", "-", stdin=line)
    assert (record["thread"], record["tid"], record["raw_time"]) == ("my app", 12, 5000)
    assert record["fields"] == {"a": 1, "b": -2, "c": 16, "d": "two words"}
    later = line.replace(b"5000", b"5250")
    assert report("--clock-rate", "1kHz", "-", stdin=line + later)["duration_ns"] == 250e6
    assert "--clock-rate" in report("-", stdin=line)["notes"][0]["text"]


def test_an_endless_line_is_refused():
    text = trace_line(0, "foo", "a=1") + "x" * 2**20
    assert "limit of 256 KiB" in run("report", "-", stdin=text.encode(), status=1).stderr


def test_a_hole_that_only_the_header_betrays_is_no_drop():
    camera = Camera()
    camera.steady(range(20))
    header = f"# entries-in-buffer/entries-written: {len(camera.lines)}/{len(camera.lines)}\n"
    result = report("-", stdin="".join([header, *camera.lines[:20], *camera.lines[36:]]).encode())
    assert (gaps(result), result["losses"][0]["records"]) == ([], 16)


@pytest.mark.parametrize("odd", [2, 2_000_000_000])
def test_one_impossible_frame_number_is_a_loss_and_no_drop(odd):
    camera = Camera()
    camera.steady([18, 19, odd, 21, 22])
    result = report("-", stdin=camera.text())
    assert gaps(result) == [] and result["losses"]
    assert result["frame_streams"][0]["period_ns"] == 40e6


def test_two_traces_in_one_file_are_pointed_out():
    (loss,) = report("-", stdin=HOLDONLY.read_bytes() * 2)["losses"]
    assert "several traces" in loss["reason"]


def test_vb2_events_alone_get_a_hint():
    camera = Camera()
    camera.steady(range(3))
    result = report("-", stdin="".join(x for x in camera.lines if "v4l2" not in x).encode())
    assert "v4l2:v4l2_dqbuf" in result["notes"][0]["text"]
