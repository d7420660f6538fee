"""record --last"""

import contextlib
import signal
import time

import pytest

from harness import report, run
from live import data_losses, finish, made_up_board, running, wait_for
from watching import overwrite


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
                                       ["--after", "1s"], ["--repeat"], ["--max-disk", "1M"],
                                       ["--repeat", "--last", "1s", "-o", "-"]])
def test_wrong_usage(record, arguments):
    assert arguments[0] in run(*record, *arguments, status=2).stderr


def captures(folder):
    return sorted(path.name for path in folder.glob("*.mcap*"))


def test_no_recording_replaces_an_earlier_one(record, tmp_path):
    made = {}
    for name in "a.mcap", "a.001.mcap", "a.002.mcap":
        errors = run(*record, "--last", "1s", "--duration", "20ms").stderr
        assert f"wrote {tmp_path / name}" in errors
        assert errors.endswith("a trigger fired, when the run ended\n")
        made[name] = (tmp_path / name).read_bytes()
    assert {name: (tmp_path / name).read_bytes() for name in captures(tmp_path)} == made


def test_recorders_that_fire_together_get_a_file_each(record, tmp_path):
    with contextlib.ExitStack() as stack:
        recorders = [stack.enter_context(running(*record, "--last", "100ms")) for _ in range(4)]
        for recorder in recorders:
            recorder.send_signal(signal.SIGUSR1)
        for recorder in recorders:
            finish(recorder)
    assert [data_losses(report(tmp_path / name)) for name in captures(tmp_path)] == [[]] * 4


def wait_for_capture(process):
    """Returns whether one was finished before the recorder ended."""
    return any(b"wrote" in line for line in process.stderr)


def test_it_goes_on_after_each_trigger_and_a_lasting_one_fires_once(record, tmp_path):
    sensor = tmp_path / "board/sys/class/thermal/thermal_zone0/temp"
    with running(*record, "--trigger", "thermal.soc > 50", "--after", "50ms",
                 "--repeat") as process:
        for heat in "60000", "70000":
            overwrite(sensor, heat)
            assert wait_for_capture(process)
            time.sleep(0.5)
            overwrite(sensor, "45000")
            time.sleep(1)
        process.terminate()
        assert "2 triggers fired" in finish(process)[1]
    assert captures(tmp_path) == ["a.001.mcap", "a.002.mcap"]
    second = report(tmp_path / "a.002.mcap")
    assert "thermal.soc is 70" in notes(second) and "is 60" not in notes(second)
    assert (second["counters"][0]["min"], data_losses(second)) == (45, [])


def test_the_disk_limit_ends_it_and_holds_for_the_next_run_too(record, tmp_path):
    arguments = [*record, "--last", "100ms", "--repeat", "--max-disk"]
    with running(*arguments, "20kB") as process:
        process.send_signal(signal.SIGUSR1)
        while wait_for_capture(process):
            process.send_signal(signal.SIGUSR1)
        process.wait(30)
    sizes = [(tmp_path / name).stat().st_size for name in captures(tmp_path)]
    assert len(sizes) > 1 and 20000 - max(sizes) < sum(sizes) <= 20000
    assert "move them away" in run(*arguments, "10kB", status=1).stderr


def test_one_large_capture_does_not_pass_the_disk_limit(record, tmp_path):
    result = run(*record, "--last", "2s", "--period", "1ms", "--duration", "2s", "--repeat",
                 "--max-disk", "4K", status=1)
    assert "cut short by --max-disk" in result.stderr
    assert (tmp_path / "a.001.mcap").stat().st_size <= 4096
