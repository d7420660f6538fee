"""The tracer in this machine's GStreamer, its loading, and logs of the stock latency tracer."""

import json
import os
import shutil
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import gstreamer
from gstreamer import FILE, LIVE, OUT, SLOW, Case
from harness import BUILD, PROGRAM, dump, named, report, run, stat
from live import data_losses, finish, made_up_board, running
from made_traces import MS
from ring_writers import application_ring

ACCOUNT = BUILD / "tests/guest/account"
PULLS = "can-activate-pull=true can-activate-push=false"
CASES = {
    **gstreamer.CASES,
    "times": Case(f"{LIVE} ! queue name=head ! ( {SLOW} ) ! identity name=quick ! {OUT}"),
    "pulled": Case(f"fakesrc name=file num-buffers=5 sizetype=fixed {PULLS} ! {OUT} {PULLS}"),
    "appsink": Case(f"{FILE} ! appsink name=out drop=true max-buffers=1 wait-on-eos=false"),
}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Makes roots that keep the rings, and GStreamer's list of plugins, from other programs."""
    registry = tmp_path_factory.mktemp("gstreamer") / "registry.bin"
    subprocess.run(["gst-inspect-1.0", "queue"], env={**os.environ, "GST_REGISTRY": str(registry)},
                   check=True, capture_output=True)

    def make(root):
        (made_up_board(root) / "dev/shm").mkdir(parents=True)
        return {"SOCSCOPE_EMIT_DIR": str(root / "dev/shm"), "GST_REGISTRY": str(registry)}

    return make


@pytest.fixture(scope="module")
def takes(board, tmp_path_factory):
    """Each case's account, report and capture. They mostly sleep, so several run at once."""
    folder = tmp_path_factory.mktemp("takes")

    def take(name):
        root, case = folder / name, CASES[name]
        done = run("record", "--root", root, "-o", root / "take.mcap", "--", ACCOUNT,
                   case.description, *case.actions.split(), env=board(root))
        assert list((root / "dev/shm").iterdir()) == []
        return json.loads(done.stdout), report(root / "take.mcap"), root / "take.mcap"

    with ThreadPoolExecutor(4) as pool:
        yield {name: pool.submit(take, name) for name in CASES}


@pytest.mark.parametrize("name", gstreamer.CASES)
def test_against_the_elements_own_account(name, takes):
    account, result, _ = takes[name].result()
    gstreamer.check(CASES[name], account, result)


def test_an_element_has_only_its_own_time(takes):
    _, result, capture = takes["times"].result()
    spans = {span["name"]: span for span in result["spans"]}
    assert set(spans) == {"pace (loop)", "capsfilter0", "head", "slow", "quick", "out"}
    assert spans["slow"]["count"] == 30 and spans["slow"]["run_ns"]["mean"] >= 25 * MS
    calls = [row["fields"] for row in dump(capture) if row["event"] == "call"]
    outer, inner = ([call for call in calls if call["element"] == name]
                    for name in ("quick", "out"))
    assert [call["nested_ns"] for call in outer] == [call["duration_ns"] for call in inner]
    assert spans["quick"]["run_ns"]["mean"] == pytest.approx(
        sum(call["duration_ns"] - call["nested_ns"] for call in outer) / 30, abs=1)


def test_latency_and_level_grow_in_a_queue(takes):
    result = takes["times"].result()[1]
    latency = named(result["frame_streams"], "out")["latency_ns"]
    level = named(result["counters"], "queue.level")
    assert (level["labels"], level["last"]) == ({"element": "head"}, 0)
    assert latency["max"] > latency["mean"] >= 25 * MS
    assert latency["max"] >= 25 * MS * level["max"] > 0
    assert result["findings"] == []


def test_only_a_deadline_makes_a_pipelines_frames_late(takes):
    result = report("--deadline", "20ms", takes["times"].result()[2])
    assert len(named(result["frame_streams"], "out")["late"]) == 30


def test_an_element_that_is_pulled_from_has_its_time(takes):
    assert named(takes["pulled"].result()[1]["spans"], "file")["count"] >= 5


def test_drops_that_gstreamer_does_not_tell_are_unknown(takes):
    result = takes["appsink"].result()[1]
    dropped = named(result["frame_streams"], "out")["dropped"]
    told = "dropped  " in subprocess.check_output(["gst-inspect-1.0", "appsink"], text=True)
    assert dropped == (29 if told else None)


def test_two_programs_with_the_same_names_stay_apart(board, tmp_path):
    script = ("for n in 20 30; do gst-launch-1.0 -q videotestsrc is-live=true num-buffers=$n ! "
              f"{gstreamer.VIDEO} ! {OUT} & done; wait")
    result = stat("--root", tmp_path, "--", "sh", "-c", script, env=board(tmp_path))
    # On a busy machine, one may have ended before the other starts.
    assert sorted(each["frames"] for each in result["frame_streams"]) in ([20, 30], [50])


def environment(board, root, *options, **before):
    variables = {"GST_TRACERS": "", "GST_PLUGIN_PATH": "", **board(root), **before}
    printed = run("record", "--root", root, "-o", root / "take.mcap", *options, "--", "env",
                  env=variables).stdout
    return dict(line.split("=", 1) for line in printed.splitlines() if line.startswith("GST_"))


@pytest.mark.parametrize("path", ["GST_PLUGIN_PATH", "GST_PLUGIN_PATH_1_0"])
def test_the_users_tracers_and_plugins_stay(path, board, tmp_path):
    found = environment(board, tmp_path, GST_TRACERS="latency(flags=element)", **{path: "/mine"})
    assert found["GST_TRACERS"] == "latency(flags=element);socscope"
    assert found[path].startswith(f"/mine:{tmp_path}/dev/shm/gst-socscope-")


@pytest.mark.parametrize("options", [["--no-gstreamer"], ["-e", "thermal.soc"]])
def test_the_tracer_can_be_left_out(options, board, tmp_path):
    found = environment(board, tmp_path, *options)
    assert (found["GST_TRACERS"], found["GST_PLUGIN_PATH"]) == ("", "")


def test_doctor_names_the_tracer_beside_the_program(board, tmp_path):
    board(tmp_path)
    shutil.copy(PROGRAM, tmp_path)
    shutil.copy(BUILD / "libgstsocscope.so", tmp_path)
    said = subprocess.run([tmp_path / "socscope", "doctor", "--root", tmp_path, "-f", "json",
                           "--duration", "10ms"], capture_output=True, text=True).stdout
    assert f"{tmp_path}/libgstsocscope.so" in said


PASS, DROP, STOP = 3, 4, 5
NO_TIME = 2**64 - 1


def of_made_up_ring(board, root, messages):
    """The report of (type, count, passed, dropped), or of (type, payload)."""
    board(root)
    with running("stat", "--root", root, "-f", "json") as process:
        ring = application_ring(root, "1", b"gstreamer.tracer/1")
        for kind, *values in messages:
            now = time.monotonic_ns()
            payload = values[0] if len(values) == 1 else struct.pack(
                "<4I5Q", 1, *values, 0, now, *[NO_TIME] * 3)
            ring.write(now, kind, payload + b"sink" + struct.pack("<I", 8))
        process.terminate()
        return json.loads(finish(process)[0])


@pytest.mark.parametrize("messages, frames, gaps", [
    pytest.param([(PASS, 1, 500, 70), (DROP, 1, 500, 71), (PASS, 1, 501, 71)], 2, [(569, 1)],
                 id="drops before the recording are not its own"),
    pytest.param([(PASS, 1, 1, 0), (PASS, 1, 9, 4)], 2, [(7, 4)], id="lost messages lose no drop"),
    pytest.param([(PASS, 1, 1, 0), (DROP, 2, 1, 2)], 1, [(0, 2)], id="drops at the very end"),
    pytest.param([(PASS, 1, 1, 0), (DROP, 1, 1, 2), (DROP, 1, 1, 1), (PASS, 1, 2, 2)], 2, [(0, 2)],
                 id="totals out of order"),
    pytest.param([(PASS, 1, 5, 2**32 - 1), (PASS, 1, 6, 1)], 2, [(3, 2)], id="totals wrap"),
])
def test_counting(messages, frames, gaps, board, tmp_path):
    stream = named(of_made_up_ring(board, tmp_path, messages)["frame_streams"], "sink")
    assert stream["frames"] == frames
    assert [(gap["after_sequence"], gap["missing"]) for gap in stream["gaps"]] == gaps


def test_damage_and_limits_are_counted(board, tmp_path):
    result = of_made_up_ring(board, tmp_path, [
        (PASS, b"short"), (99, bytes(56)), (0, struct.pack("<3Q", 5, 4, 0)), (PASS, 1030, 1030, 0)])
    assert sorted(loss["records"] for loss in data_losses(result)) == [3, 6]
    assert named(result["frame_streams"], "sink")["frames"] == 1024


@pytest.fixture(scope="module")
def stock_log(board, tmp_path_factory):
    """As it comes: in colour, and with the other tracers' lines."""
    return subprocess.run(
        ["gst-launch-1.0", "-q", *f"fakesrc name=in num-buffers=5 ! {SLOW} ! {OUT}".split()],
        env={**os.environ, **board(tmp_path_factory.mktemp("log")), "GST_DEBUG": "GST_TRACER:7",
             "GST_TRACERS": "latency(flags=pipeline+element);stats", "GST_DEBUG_COLOR_MODE": "on"},
        check=True, capture_output=True).stderr


def times_in(log, record):
    return [int(line.split(b"time=(guint64)")[1].split(b",")[0]) for line in log.splitlines()
            if b" " + record + b", " in line and b"GST_TRACER" in line and b"%" not in line]


@pytest.mark.parametrize("saved", [
    lambda log: log,
    lambda log: b"\xef\xbb\xbf" + log.replace(b"\n", b"\r\n"),
    lambda log: b"".join(b"Jan 05 10:11:12 board player[7]: " + line
                         for line in log.splitlines(keepends=True)),
])
def test_a_log_of_the_stock_tracer(saved, stock_log):
    assert b"\033[" in stock_log
    result = report("-", stdin=saved(stock_log))
    slow, latency = named(result["spans"], "slow"), named(result["counters"], "pipeline.latency")
    assert slow["count"] == 5
    assert slow["run_ns"]["max"] == max(times_in(stock_log, b"element-latency"))
    assert latency["labels"] == {"from": "in", "to": "out"}
    assert latency["mean"] == pytest.approx(sum(times_in(stock_log, b"latency")) / 5)
    assert result["losses"] == []


HEADING = b"0:00:01.000000000  41 0x55d0 TRACE  GST_TRACER :0:: "


def test_odd_names_old_records_and_cut_lines():
    result = report("-", stdin=b"\n".join(HEADING + record for record in [
        rb'element-latency, element=(string)"a\,\ \303\251", src=(string)src, time=(guint64)7;',
        b"latency, src=(string)cam_src, sink=(string)out_sink, time=(guint64)9, ts=(guint64)99;",
        b"element-latency, element=(string)cut, src=(string)src, time=(guint64)32"]))
    assert [(span["name"], span["run_ns"]["mean"]) for span in result["spans"]] == [("a, é", 7)]
    assert named(result["counters"], "pipeline.latency")["labels"]["from"] == "cam_src"
    assert [loss["records"] for loss in result["losses"]] == [1]


def test_a_log_pasted_from_a_web_page():
    line = HEADING + b"element-latency, element=(string)a, src=(string)src, time=(guint64)7;\n"
    result = report("-", stdin=line + line.replace(b" ", "\xa0".encode()))
    assert named(result["spans"], "a")["count"] == 2


def test_a_log_of_other_tracers_says_what_to_run():
    said = run("report", "-", stdin=HEADING + b"buffer, ts=(guint64)1;\n", status=1).stderr
    assert "GST_TRACERS='latency(flags=pipeline+element)'" in said
