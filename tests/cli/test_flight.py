"""record --last"""

import signal
import time

import pytest

from harness import report, run
from live import data_losses, finish, made_up_board, running, wait_for


@pytest.fixture
def record(tmp_path):
    return ["record", "--root", made_up_board(tmp_path / "board"), "-o", tmp_path / "a.mcap"]


def notes(result):
    return " ".join(note["text"] for note in result["notes"])


def test_a_signal_writes_the_time_around_it(record, tmp_path):
    with running(*record, "--last", "400ms", "--after", "200ms", "--trigger", "signal") as process:
        time.sleep(2)
        assert not (tmp_path / "a.mcap").exists()
        signalled_ns = time.monotonic_ns()
        process.send_signal(signal.SIGUSR1)
        assert "SIGUSR1" in finish(process)[1]
    result = report(tmp_path / "a.mcap")
    assert 0.2e9 < signalled_ns - result["start_ns"] < 1e9
    assert result["start_ns"] + result["duration_ns"] >= signalled_ns + 0.2e9
    assert "when SIGUSR1 came" in notes(result)
    assert data_losses(result) == []


def test_the_command_outlives_the_trigger(record, tmp_path):
    path = tmp_path / "a.mcap"
    script = f"kill -USR1 $PPID; until [ -e {tmp_path}/go ]; do sleep 0.05; done; exit 5"
    with running(*record, "--last", "100ms", "--", "sh", "-c", script) as process:
        wait_for(lambda: path.exists() and path.read_bytes().endswith(b"MCAP0\r\n"))
        (tmp_path / "go").touch()
        finish(process, 5)


def test_with_no_trigger_the_end_is_one(record, tmp_path):
    run(*record, "--last", "200ms", "--duration", "1.5s")
    assert 0.2e9 <= report(tmp_path / "a.mcap")["duration_ns"] < 1e9


def test_a_trigger_that_never_fires_writes_nothing(record, tmp_path):
    errors = run(*record, "--trigger", "drop", "--duration", "200ms").stderr
    assert "no frames so far" in errors and "nothing was written" in errors
    assert not (tmp_path / "a.mcap").exists()


def test_a_small_ring_says_so(record, tmp_path):
    run(*record, "--last", "1h", "--ring", "4K", "--period", "1ms", "--duration", "3s")
    result = report(tmp_path / "a.mcap")
    assert result["duration_ns"] < 2.9e9
    assert "--ring" in notes(result)


def test_an_output_that_cannot_be_made_is_found_at_the_start(record, tmp_path):
    result = run(*record, "--last", "1s", "-o", tmp_path / "no" / "a.mcap", status=1)
    assert "cannot write" in result.stderr


def test_an_unknown_counter(record):
    result = run(*record, "--trigger", "no_such_thing > 1", "--duration", "100ms", status=1)
    assert "'no_such_thing'" in result.stderr


@pytest.mark.parametrize("arguments", [["--trigger", "dorp"], ["--trigger", "a >"],
                                       ["--after", "1s"]])
def test_wrong_usage(record, arguments):
    assert arguments[0] in run(*record, *arguments, status=2).stderr
