"""Faults during a run. What was collected must open, and settings must end as they began."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from harness import BUILD, PROGRAM, dump, named, report, run
from live import data_losses, finish, made_up_board, running, wait_for
from mali_video import Driver
from served import PRELOAD, measuring

SECOND = 10**9
ZONE = "sys/class/thermal/thermal_zone0"
# Switches of two sources, and of two devices of one driver: what each is, and must become.
SWITCHES = {"proc/mpp_service/load_interval": ("0", "1000"),
            "sys/bus/platform/drivers/panthor/a.gpu/profiling": ("1", "3"),
            "sys/bus/platform/drivers/panthor/b.gpu/profiling": ("0", "3")}
OFF, ON = map(list, zip(*SWITCHES.values()))


@pytest.fixture
def board(tmp_path):
    root = made_up_board(tmp_path / "board")
    files = {"proc/device-tree/compatible": "rockchip,rk3588\0", "proc/mpp_service/load": "\n",
             "dev/dri/card0": "", **{path: off + "\n" for path, (off, _) in SWITCHES.items()}}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "run").mkdir()
    return root


def switches(board):
    return [(board / path).read_text().strip() for path in SWITCHES]


def assert_tidy(board):
    assert switches(board) == OFF
    assert list(board.glob("run/*")) == []


def recording(board, path, **options):
    return running("record", "--root", board, "--enable", "--period", "20ms", "-o", path, **options)


def wait_for_chunks(path, count=2):
    """Of two more, one was begun after this call."""
    before = path.read_bytes().count(b"zstd")
    wait_for(lambda: path.read_bytes().count(b"zstd") >= before + count)


def temperature(result):
    return named(result["counters"], "thermal.soc")


def test_a_file_that_cannot_grow(board, tmp_path):
    path = tmp_path / "a.mcap"
    with recording(board, path) as process:
        wait_for_chunks(path)
        assert switches(board) == ON
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (path.stat().st_size + 20,) * 2)
        assert "what it holds so far can be read" in finish(process, 1)[1]
    assert temperature(report(path))["mean"] == 45
    assert_tidy(board)


@pytest.mark.parametrize("command", [["record"], ["stat", "-I", 10], ["stat", "true"]])
def test_a_full_disk(board, command):
    result = run(command[0], "--root", board, "--enable", "-o", "/dev/full", *command[1:], status=1)
    assert "No space left" in result.stderr
    assert_tidy(board)


def test_a_closed_pipe_leaves_a_capture_that_opens(board):
    with recording(board, "-") as process:
        received = b""
        while received.count(b"zstd") < 4:
            received += process.stdout.read(65536) or pytest.fail("the recording ended")
        assert switches(board) == ON
        process.stdout.close()
        assert process.wait(30) == 0
    assert temperature(report("-", stdin=received))["mean"] == 45
    assert_tidy(board)


@pytest.mark.parametrize("command", [["stat", "-I", "10"], ["top", "--period", "10ms"]])
def test_a_closed_pipe_ends_a_live_view(board, command):
    with subprocess.Popen([PROGRAM, *command, "--root", board, "--enable", "--duration", "60s"],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(1)
        assert switches(board) == ON
        process.stdout.close()
        assert process.wait(30) == 0
    assert_tidy(board)


def test_a_command_that_cannot_run(board):
    run("stat", "--root", board, "--enable", "no-such-program", status=127)
    assert_tidy(board)


def test_stopped_and_continued(board, tmp_path):
    path = tmp_path / "a.mcap"
    with recording(board, path) as process:
        wait_for_chunks(path, 1)
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        (board / ZONE / "temp").write_text("55000\n")
        time.sleep(1.5)
        process.send_signal(signal.SIGCONT)
        wait_for_chunks(path)
        process.terminate()
        finish(process)
    result = report(path)
    assert (temperature(result)["min"], temperature(result)["last"]) == (45, 55)
    assert data_losses(result) == []
    assert sum(loss["records"] for loss in result["losses"] if loss["source"] == "files") >= 70
    assert_tidy(board)


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_the_last_of_two_recorders_puts_the_settings_back(board, tmp_path, first_to_end):
    paths = [tmp_path / "a.mcap", tmp_path / "b.mcap"]
    with recording(board, paths[0]) as first, recording(board, paths[1]) as second:
        for index, expected in ((first_to_end, ON), (1 - first_to_end, OFF)):
            (first, second)[index].terminate()
            finish((first, second)[index])
            assert switches(board) == expected
            assert temperature(report(paths[index]))["mean"] == 45
    assert_tidy(board)


def test_a_capture_that_is_being_written_is_left_alone(board, tmp_path):
    path = tmp_path / "out/a.mcap"
    path.parent.mkdir()
    with recording(board, path) as process:
        refusal = run("record", "--root", board, "-o", path, "--duration", "10ms", status=1).stderr
        assert f"another socscope is writing {path}" in refusal
        run("record", "--root", board, "-o", path, "--last", "1s", "--", "sh", "-c",
            "sleep 0.3; kill -USR1 $PPID; sleep 0.3")
        process.terminate()
        finish(process)
    spare, first = sorted(path.parent.iterdir())
    assert first == path and spare.name == "a.001.mcap"
    for capture in (first, spare):
        assert data_losses(report(capture)) == [] and temperature(report(capture))["max"] == 45


@pytest.mark.parametrize("name", ["SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU"])
def test_a_stray_signal_ends_the_run_cleanly(board, tmp_path, name):
    with recording(board, tmp_path / "a.mcap") as process:
        process.send_signal(signal.Signals[name])
        finish(process)
    assert_tidy(board)
    assert data_losses(report(tmp_path / "a.mcap")) == []


def test_a_crowd_of_recorders_that_come_and_go(board):
    def begin():
        return subprocess.Popen([PROGRAM, "stat", "--root", board, "--enable", "--", "cat",
                                 *(board / path for path in SWITCHES)], stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    for process in [begin() for _ in range(8)]:
        assert finish(process)[0].decode().startswith("".join(ON))
    assert_tidy(board)


def test_two_recorders_with_nowhere_to_leave_a_note(board, tmp_path):
    (board / "run").rmdir()
    with recording(board, tmp_path / "a.mcap"), recording(board, tmp_path / "b.mcap"):
        assert switches(board) == ON
    assert_tidy(board)


def kill_a_recorder(board):
    with recording(board, "/dev/null") as process:
        process.kill()
    assert switches(board) == ON


@pytest.mark.parametrize("command", [["stat", "--enable"], ["stat", "-e", "thermal.soc"], ["top"],
                                     ["record", "-o", "/dev/null"], ["doctor", "--enable"]],
                         ids=" ".join)
def test_the_next_run_tidies_up_after_a_killed_one(board, command):
    kill_a_recorder(board)
    errors = run(*command, "--root", board, "--duration", "20ms").stderr
    assert "put /proc/mpp_service/load_interval back to 0" in errors
    assert_tidy(board)


def test_so_it_does_where_run_cannot_be_written(board):
    (board / "run").rmdir()
    (board / "dev/shm").mkdir()
    kill_a_recorder(board)
    run("stat", "--root", board, "true")
    assert switches(board) == OFF and list(board.glob("dev/shm/*")) == []


def left_changed(board):
    result = run("doctor", "--root", board, "--duration", "20ms", "-f", "json")
    return json.loads(result.stdout)["settings_left_changed"]


def test_doctor_tells_of_what_a_killed_run_left(board):
    kill_a_recorder(board)
    text = run("doctor", "--root", board, "--duration", "20ms").stdout
    assert "/proc/mpp_service/load_interval is 1000, and was 0" in text
    assert {item["path"][1:]: (item["original"], item["value"])
            for item in left_changed(board)} == SWITCHES
    assert switches(board) == ON


def test_a_living_recorders_settings_are_left_alone(board):
    with recording(board, "/dev/null"):
        run("stat", "--root", board, "true")
        assert left_changed(board) == [] and switches(board) == ON


def test_a_setting_that_was_changed_since_the_kill_is_left_to_its_owner(board):
    kill_a_recorder(board)
    (board / "proc/mpp_service/load_interval").write_text("250")
    run("stat", "--root", board, "true")
    assert switches(board) == ["250", *OFF[1:]] and list(board.glob("run/*")) == []


def test_a_note_in_a_copied_tree_changes_nothing_outside_it(board, tmp_path):
    kill_a_recorder(board)
    switch = board / "proc/mpp_service/load_interval"
    switch.symlink_to(switch.rename(tmp_path / "outside"))
    run("stat", "--root", board, "true")
    assert switches(board) == [ON[0], *OFF[1:]]


def test_a_setting_that_was_good_enough_is_left_to_its_owner(board, tmp_path):
    switch = board / "proc/mpp_service/load_interval"
    switch.write_text("1000")
    with recording(board, tmp_path / "a.mcap"):
        switch.write_text("250")
    assert switch.read_text() == "250"


def test_two_recorders_share_malis_switches(tmp_path):
    (tmp_path / "run").mkdir()
    arguments = ("stat", "-e", "mali_video", "--enable", "-f", "json", "--root", tmp_path)
    env = {**os.environ, **PRELOAD}
    with Driver(tmp_path) as driver:
        before = driver.switches()
        with running(*arguments, env=env) as first, running(*arguments, env=env) as second:
            enabled = driver.switches()
            first.terminate()
            finish(first)
            assert driver.switches() == enabled != before
            driver.play_session(20)
            second.terminate()
            result = json.loads(finish(second)[0])
        assert driver.switches() == before
    assert named(result["counters"], "ARM_Mali-V500_cnt7")["total"] == 20


def test_devices_vanish(board, tmp_path):
    path, spared = tmp_path / "a.mcap", board / "proc/mpp_service/load_interval"
    with recording(board, path) as process:
        wait_for_chunks(path, 1)
        for folder in (ZONE, "sys/bus/platform/drivers/panthor", "dev/dri"):
            shutil.rmtree(board / folder)
        wait_for_chunks(path)
        process.terminate()
        finish(process)
    result = temperature(report(path))
    assert f"{ZONE}/temp vanished" in str(report(path)["notes"])
    assert (result["min"], result["max"]) == (45, 45)
    assert result["coverage"] < 0.9
    assert spared.read_text() == "0"
    assert list(board.glob("run/*")) == []


def test_a_device_that_returns_is_read_again(board):
    def next_readings():
        """None at all, if a busy machine made the read miss its interval."""
        counters = json.loads(process.stdout.readline())["counters"]
        return [counter["last"] for counter in counters if counter["name"] == "thermal.soc"]

    def wait_until_it_reads(value):
        wait_for(lambda: next_readings() == [value])

    with running("stat", "--root", board, "-I", 100, "-f", "json") as process:
        wait_until_it_reads(45)
        (board / ZONE).rename(board / "away")
        wait_until_it_reads(None)
        (board / "away").rename(board / ZONE)
        wait_until_it_reads(45)


@pytest.fixture
def step_clock(tmp_path, monkeypatch):
    """Sets the wall clock of the programs that the test runs, to that many seconds from true."""
    def step(seconds):
        (tmp_path / "next").symlink_to(str(seconds))
        (tmp_path / "next").replace(tmp_path / "clock")

    shim = BUILD / "tests/stepped_clock/stepped_clock.so"
    monkeypatch.setenv("STEPPED_CLOCK", str(tmp_path / "clock"))
    monkeypatch.setitem(PRELOAD, "LD_PRELOAD", f"{shim} {PRELOAD['LD_PRELOAD']}")
    return step


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_the_wall_clock_steps(board, tmp_path, step_clock, seconds):
    path, began_ns = tmp_path / "a.mcap", time.monotonic_ns()
    with recording(board, path, env={**os.environ, **PRELOAD}) as process:
        wait_for_chunks(path, 1)
        step_clock(seconds)
        wait_for_chunks(path)
        process.terminate()
        finish(process)
    result = report(path)
    assert SECOND < result["duration_ns"] < time.monotonic_ns() - began_ns
    assert temperature(result)["mean"] == 45
    assert data_losses(result) == []
    assert_tidy(board)


def log_frame(driver, seconds):
    """One frame, as logged while the wall clock is that many seconds from true."""
    driver.log.now_ns = time.time_ns() + seconds * SECOND
    driver.write(driver.log.decode_frame())
    time.sleep(0.01)  # its five records are a millisecond apart


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_malis_records_keep_their_places_across_a_step(tmp_path, step_clock, seconds):
    path = tmp_path / "a.mcap"
    with Driver(tmp_path) as driver:
        with measuring(driver, tmp_path, "record", "-e", "mali_video", "-o", path):
            with driver.lock:  # so that one read has records from both sides of the step
                log_frame(driver, 0)
                step_clock(seconds)
                log_frame(driver, seconds)
            driver.wait_until_drained()
            log_frame(driver, seconds)
    result, times = report(path), [record["time_ns"] for record in dump(path)]
    assert named(result["counters"], "ARM_Mali-V500_cnt7")["total"] == 3
    assert len(times) == 15
    assert 0 < min(times) and max(times) <= result["duration_ns"] < 600 * SECOND


def test_malis_past_is_dropped_though_the_clock_was_set_back_since(tmp_path):
    with Driver(tmp_path) as driver:
        log_frame(driver, 3600)
        with measuring(driver, tmp_path, "stat", "-e", "mali_video", "-f", "json") as outcome:
            log_frame(driver, 0)
    assert named(outcome.report["counters"], "ARM_Mali-V500_cnt7")["total"] == 1
