"""Captures: writing them, and reading what is left of them."""

import resource
import signal
import struct
import subprocess
import time

import pytest

import mcap
from harness import DATA, EXAMPLES, PROGRAM, named, report, run, shared
from live import (data_losses, finish, made_up_board, running, wait_for,
                  without_input_names)

SECOND = 10**9


@pytest.fixture
def board(tmp_path):
    return ["--root", made_up_board(tmp_path / "board")]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A capture of several chunks."""
    board = made_up_board(tmp_path_factory.mktemp("board"))
    data = run("record", "--root", board, "--duration", "1s", "-o", "-", binary=True).stdout
    assert len(mcap.records(data, mcap.CHUNK)) >= 4
    return data


def report_of(data, **options):
    return report("-", stdin=bytes(data), **options)


def test_record_then_report(board, tmp_path):
    run("record", *board, "--duration", "200ms", cwd=tmp_path)
    result = report(tmp_path / "socscope.mcap")
    assert result["duration_ns"] >= 199e6
    assert data_losses(result) == []


def test_a_command_does_not_write_into_a_piped_capture(board):
    result = run("record", *board, "-o", "-", "--", "echo", "hello", binary=True)
    assert "hello" in result.stderr
    assert data_losses(report_of(result.stdout)) == []


def test_an_existing_file_is_kept(board, tmp_path):
    path = tmp_path / "a.mcap"
    path.write_text("precious")
    run("record", *board, "-o", path, "-e", "no_such_thing", status=1)
    assert path.read_text() == "precious"
    run("record", *board, "-o", path, "true")
    assert (tmp_path / "a.mcap.old").read_text() == "precious"
    assert path.read_bytes().startswith(mcap.MAGIC)


def test_an_output_that_cannot_be_made_stops_before_the_command(board, tmp_path):
    result = run("record", *board, "-o", tmp_path / "no" / "a.mcap", "touch", tmp_path / "ran",
                 status=1)
    assert "No such file or directory" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_a_kill_leaves_all_but_the_last_second(board, tmp_path):
    path = tmp_path / "a.mcap"
    with running("record", *board, "-o", path) as process:
        wait_for(lambda: path.read_bytes().count(b"zstd") >= 3)
        killed_ns = time.monotonic_ns()
        process.kill()
    result = report(path)
    assert result["start_ns"] + result["duration_ns"] > killed_ns - SECOND
    assert ["cut short" in loss["reason"] for loss in data_losses(result)] == [True]


def test_a_full_disk_is_explained_and_leaves_a_readable_file(board, tmp_path, recorded):
    room = mcap.records(recorded, mcap.CHUNK)[0].end + 900
    with running("record", *board, "-o", tmp_path / "a.mcap",
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
                 ) as process:
        assert "a.mcap: File too large; what it holds so far can be read" in finish(process, 1)[1]
    assert report(tmp_path / "a.mcap")["duration_ns"] > 0
    assert "No space left" in run("record", *board, "-o", "/dev/full", status=1).stderr


def test_a_reader_that_leaves_ends_the_recording(board):
    with running("record", *board, "-o", "-") as process:
        process.stdout.close()
        assert process.wait(30) == 0


def test_a_pipe_is_read_as_it_arrives():
    """The unknown encoding fails at its first packet, while the pipe is still open."""
    whole = mcap.capture(mcap.stream(1, encoding="clocks/99"), mcap.chunk(mcap.message(1, 0, 5)))
    with subprocess.Popen([PROGRAM, "report", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                          bufsize=0) as process:
        process.stdin.write(whole[:mcap.records(whole)[-1].start])
        assert process.wait(30) == 1
        assert b"'clocks/99' is unknown" in process.stderr.read()


def test_signals_finish_the_file(board, tmp_path):
    with running("record", *board, "-o", tmp_path / "a.mcap") as process:
        process.send_signal(signal.SIGINT)
        finish(process)
    assert (tmp_path / "a.mcap").read_bytes().endswith(mcap.MAGIC)


@pytest.mark.parametrize("offset", [0, 1, 3, 25, 28, 33, 37, 42, 45, 53, 70, -2])
def test_a_corrupt_chunk_costs_only_itself(recorded, offset):
    chunk = mcap.records(recorded, mcap.CHUNK)[1]
    data = bytearray(recorded)
    data[(chunk.start if offset >= 0 else chunk.end) + offset] ^= 0x55
    result = report_of(data)
    (loss,) = data_losses(result)
    assert f"damaged, at byte {chunk.start}" in loss["reason"]
    assert loss["records"] == mcap.message_counts(recorded)[1]
    assert result["duration_ns"] == report_of(recorded)["duration_ns"]


def test_bytes_missing_from_a_chunk_cost_only_that_chunk(recorded):
    chunk = mcap.records(recorded, mcap.CHUNK)[1]
    (loss,) = data_losses(report_of(recorded[:chunk.start + 55] + recorded[chunk.end - 1:]))
    assert loss["records"] == mcap.message_counts(recorded)[1]


def test_the_first_chunk_does_not_take_the_definitions_with_it(recorded):
    data = bytearray(recorded)
    data[mcap.records(recorded, mcap.CHUNK)[0].end - 9] ^= 0x55
    (loss,) = data_losses(report_of(data))
    assert loss["records"] == mcap.message_counts(recorded)[0]


def test_damage_to_the_last_chunk_is_reported(recorded):
    data = bytearray(recorded)
    data[mcap.records(recorded, mcap.CHUNK)[-1].end - 9] ^= 0x55
    assert "damaged" in data_losses(report_of(data))[0]["reason"]
    run("report", "--strict", "-", stdin=bytes(data), status=1)


def test_damage_to_a_definition_is_reported(recorded):
    data = recorded.replace(b"snapshots", b"snapsh0ts", 1)
    assert "outside its chunks" in data_losses(report_of(data))[0]["reason"]


def test_a_chunk_that_unpacks_to_gigabytes():
    bomb = mcap.zstd_of_zeros(8 << 30)
    honest = mcap.capture(mcap.chunk(bomb, "zstd", size=8 << 30))
    assert "8192 MiB, past the limit of 64 MiB" in run("report", "-", stdin=honest, status=1).stderr
    lying = mcap.capture(mcap.stream(1), mcap.chunk(bomb, "zstd", size=1000),
                         mcap.chunk(mcap.message(1, 3, 5)))
    assert [loss["records"] for loss in report_of(lying)["losses"]] == [3]


def test_many_chunks_of_nothing_are_refused():
    empty = mcap.chunk(mcap.zstd_of_zeros(32 << 20), "zstd", size=32 << 20)
    result = run("report", "-", stdin=mcap.capture(empty * 1000), status=1, timeout=20)
    assert "too damaged" in result.stderr


def test_too_many_streams():
    data = mcap.capture(*(mcap.stream(number) for number in range(1, 3000)))
    assert "limit of 2048 streams" in run("report", "-", stdin=data, status=1).stderr


def test_other_mcap_files_are_refused():
    assert "'ros2'" in run("report", "-", stdin=mcap.capture(profile="ros2"), status=1).stderr
    assert "header" in run("report", "-", stdin=mcap.MAGIC, status=1).stderr


MESSAGES = mcap.message(1, 0, SECOND) + mcap.message(1, 1, 3 * SECOND)


@pytest.mark.parametrize("parts", [
    [mcap.chunk(mcap.stream(1) + MESSAGES)],
    [mcap.stream(1), MESSAGES],
    [mcap.stream(1), mcap.record(0x80, b"private"), mcap.chunk(MESSAGES)],
], ids=["definitions in chunks", "no chunks", "unknown record"])
def test_a_capture_as_other_tools_rewrite_it(parts):
    result = report_of(mcap.capture(*parts))
    assert (result["duration_ns"], result["losses"]) == (2 * SECOND, [])


def export(*paths):
    return run("export", "-f", "mcap", *paths, binary=True).stdout


def made_up_inputs(folder):
    """Two on one timebase, two on timebases of their own, one that is cut, and an empty one."""
    loss = mcap.message(1, 2, 3 * SECOND, b"\1" + struct.pack("<Q", 7) + b"gone")
    note = mcap.message(1, 3, 0, b"\x82remark")
    contents = [mcap.capture(mcap.stream(1, **metadata), mcap.chunk(MESSAGES + loss + note))
                for metadata in ({"timebase": "a"}, {}, {"timebase": "a"}, {"timebase": "#x"})]
    contents += [contents[1][:-60], mcap.capture()]
    for index, data in enumerate(contents):
        (folder / f"{index}.mcap").write_bytes(data)
    return sorted(folder.glob("*.mcap"))


def test_an_export_reports_as_its_inputs_do(tmp_path):
    paths = made_up_inputs(tmp_path)
    expected = without_input_names(report(*paths))
    assert [item["aligned"] for item in expected["inputs"]][:4] == [True, False, True, False]
    once = export(*paths)
    assert without_input_names(report_of(once)) == expected
    (tmp_path / "once").write_bytes(once)
    assert without_input_names(report_of(export(tmp_path / "once"))) == expected


def test_export_is_strict_on_request_and_takes_no_filter(tmp_path):
    path = made_up_inputs(tmp_path)[0]
    run("export", "-f", "mcap", "--strict", path, binary=True, status=1)
    assert "--time" in run("export", "-f", "mcap", "--time", "1,2", path, status=2).stderr


def assert_export_equals(*paths):
    data = export(*paths)
    assert without_input_names(report_of(data)) == without_input_names(report(*paths))
    assert run("dump", "-", stdin=data).stdout == run("dump", *paths).stdout


def test_an_export_of_foreign_files(tmp_path):
    traces = sorted(path for path in (EXAMPLES / "traces").rglob("*")
                    if path.suffix in (".dat", ".bin"))
    cut = tmp_path / "cut"
    cut.write_bytes(traces[0].read_bytes()[:-1000])
    assert_export_equals(*traces, cut, DATA / "capture" / "version1.mcap")


def test_an_export_of_rings_and_traces():
    assert_export_equals(*sorted(shared("vectors/eventlib").glob("*.bin")),
                         *sorted(shared("vectors/v4l2").rglob("*.dat")))


def test_a_cut_after_the_last_packet_is_reported(recorded):
    whole, summary = report_of(recorded), mcap.records(recorded)[-1].end
    for size in summary, summary + 4, (summary + len(recorded)) // 2, -37, -20, -8, -1:
        result = report_of(recorded[:size])
        assert ["cut short" in loss["reason"] for loss in data_losses(result)] == [True]
        assert result["counters"] == whole["counters"]
    run("report", "--strict", "-", stdin=recorded[:-1], status=1)


def test_a_finished_capture_is_reported_while_its_pipe_stays_open():
    with subprocess.Popen([PROGRAM, "report", "--strict", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, bufsize=0) as process:
        process.stdin.write(mcap.capture(mcap.stream(1), mcap.chunk(MESSAGES)))
        assert process.wait(30) == 0


def test_a_large_layout_is_packed():
    trace = EXAMPLES / "traces" / "stall3.dat"
    data = export(trace)
    assert b"+zstd" in data and len(data) < 3 * trace.stat().st_size
    assert_export_equals(trace)


@pytest.mark.parametrize("layout", [
    b"", b"not zstd", mcap.zstd_of_zeros(8 << 30),
    b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", 1 << 20) + b"\1\0\0",
    b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", 1 << 31) + b"\1\0\0",
], ids=["empty", "other bytes", "no stated size", "shorter than stated", "past the limit"])
def test_a_damaged_packed_layout_costs_only_its_stream(layout):
    result = report_of(mcap.capture(
        mcap.stream(2, encoding="clocks/1+zstd", layout=layout), mcap.stream(1),
        mcap.chunk(MESSAGES + mcap.message(2, 2, 4 * SECOND))))
    assert result["duration_ns"] == 2 * SECOND
    assert [loss["records"] for loss in result["losses"]] == [1]


def test_format_version_1_stays_readable():
    result = report(DATA / "capture" / "version1.mcap")
    video = named(result["frame_streams"], "video0")
    assert (video["frames"], video["dropped"], result["losses"]) == (100, 6, [])
