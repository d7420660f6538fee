"""The collector loop, through `stat`."""

import csv
import json
import os
import select
import signal
import time

import pytest

from harness import json_lines, run
from live import finish, made_up_board, running, wait_for


@pytest.fixture
def board(tmp_path):
    return ["--root", made_up_board(tmp_path / "board")]


def test_duration(board):
    result = run("stat", *board, "-a", "--duration", "200ms", "-f", "json")
    assert json.loads(result.stdout)["clock"] == "mono"
    assert 199e6 <= json.loads(result.stdout)["duration_ns"] < 5e9
    assert "the whole system" in result.stderr


def test_intervals_follow_each_other_and_do_not_drift(board):
    reports = json_lines(run("stat", *board, "-I", 20, "--duration", "1s", "-f", "json").stdout)
    ends = [item["from_ns"] + item["duration_ns"] for item in reports]
    assert 10 < len(reports) <= 50
    assert [item["from_ns"] for item in reports] == [0] + ends[:-1]
    assert min((end + 1e5) % 20e6 for end in ends[len(ends) // 2:]) < 2e6


def test_csv_has_one_heading_and_rows_of_its_width(board):
    text = run("stat", *board, "-I", 50, "--duration", "200ms", "-f", "csv").stdout
    heading, *rows = csv.reader(text.splitlines())
    assert heading[:4] == ["time_ns", "duration_ns", "source", "name"]
    assert all(len(row) == len(heading) and row[0].isdigit() for row in rows)


def test_csv_gives_a_note_once_and_a_bare_tree_has_none_about_perf(board):
    text = run("stat", *board, "-I", 20, "--duration", "200ms", "-f", "csv").stdout
    assert [row["source"] for row in csv.DictReader(text.splitlines())
            if row["kind"] == "note"] == ["clocks"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_it_with_a_report(board, number):
    with running("stat", *board, "-f", "json",
                 preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as process:
        process.send_signal(number)
        assert json.loads(finish(process)[0])["version"] == 1


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -PIPE $$", 141),
                                            ("ulimit -c 0; kill -XFSZ $$", 153)])
def test_a_command_gives_its_status(board, script, status):
    result = run("stat", *board, "-f", "json", "--", "sh", "-c", "echo hello; " + script,
                 status=status)
    assert json.loads(result.stdout)["version"] == 1
    assert "hello\n" in result.stderr


def test_a_command_keeps_standard_output_beside_text(board):
    assert run("stat", *board, "echo", "-n", "hello").stdout.startswith("hello")


def test_a_command_that_is_not_there(board):
    result = run("stat", *board, "--", "no-such-program", status=127)
    assert "cannot run no-such-program" in result.stderr


def test_duration_ends_the_command(board, tmp_path):
    pid = tmp_path / "pid"
    with running("stat", *board, "--duration", "1s", "--", "sh", "-c",
                 f"echo $$ >{pid}; exec sleep 60") as process:
        finish(process)
    assert not os.path.exists(f"/proc/{pid.read_text().strip()}")


def test_deadlines_missed_while_stopped_are_counted(board):
    with running("stat", *board, "--period", "10ms", "-f", "json") as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.5)
        process.terminate()
        losses = json.loads(finish(process)[0])["losses"]
    assert sum(loss["records"] for loss in losses if "deadlines" in loss["reason"]) >= 1


def test_a_slow_reader_loses_counted_data_and_does_not_stretch_the_run(board):
    with running("stat", *board, "-I", 1, "--buffer", "4K", "--duration", "2s",
                 "-f", "json") as process:
        select.select([process.stdout], [], [], 30)
        time.sleep(3)
        reports = json_lines(finish(process)[0].decode())
    dropped = [loss for item in reports for loss in item["losses"] if "keep up" in loss["reason"]]
    assert sum(loss["records"] for loss in dropped) > 0
    assert reports[-1]["from_ns"] + reports[-1]["duration_ns"] < 3e9


def test_a_second_signal_gives_up_on_a_stuck_reader(board):
    def signalled_to_its_end():
        process.terminate()
        return process.poll() is not None

    with running("stat", *board, "-I", 1, "-f", "json") as process:
        time.sleep(1)
        wait_for(signalled_to_its_end)
        assert process.returncode == 0


def test_a_reader_that_leaves_ends_it(board):
    with running("stat", *board, "-I", 10, "-f", "json") as process:
        process.stdout.close()
        assert process.wait(30) == 0


def test_an_unknown_name(board):
    assert "'no_such_thing'" in run("stat", *board, "-e", "no_such_thing", status=1).stderr


@pytest.mark.parametrize("option, value", [("-I", "0"), ("--period", "1us"), ("--buffer", "1"),
                                           ("-e", "{a"), ("--duration", "soon")])
def test_wrong_usage(option, value):
    assert value in run("stat", option, value, status=2).stderr
