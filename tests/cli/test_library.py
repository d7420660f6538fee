"""libsocscope, through the programs of examples/library/, against what the commands say."""

import re
import signal
import subprocess

import pytest

from harness import BUILD, DATA, EXAMPLES, dump, named, report, run
from live import made_up_board

PROGRAMS = BUILD / "examples/library"
STALL3 = EXAMPLES / "traces/stall3.dat"
RING = EXAMPLES / "traces/tegra-synthetic/vic.bin"


def example(name, *arguments, status=0, stdin=b""):
    result = subprocess.run([PROGRAMS / name, *arguments], input=stdin, capture_output=True,
                            timeout=60)
    assert result.returncode == status, result.stderr
    return (result.stderr if status else result.stdout).decode()


def printed(value):
    if isinstance(value, list):
        return "[" + " ".join(map(printed, value)) + "]"
    return "-" if value is None else re.sub(r"[^ -~]", "?", str(value))


def events(path, having):
    return [line for line in example("print_events", path).splitlines() if having in line]


def test_dropped_frames_are_those_of_the_report():
    gaps = named(report(STALL3)["frame_streams"], "video0")["gaps"]
    assert gaps and example("dropped_frames", "-", stdin=STALL3.read_bytes()).splitlines() == [
        f"video0: {gap['missing']} missing before frame "
        f"{gap['after_sequence'] + gap['missing'] + 1} ({gap['cause']})" for gap in gaps]


@pytest.mark.parametrize("path", [STALL3, RING])
def test_records_are_those_of_dump(path):
    lines, records = events(path, "common_raw_time="), dump(path)
    assert len(lines) == len(records) > 0
    for line, record in zip(lines, records):
        fields = "".join(f"{name}={printed(value)} " for name, value in record["fields"].items())
        assert line.startswith(f"{record['time_ns'] / 1e9:.9f} {record['event']} "
                               f"[{fields}common_raw_time={record['raw_time']}")


def test_tasks_are_those_of_dump():
    lines, tasks = events(RING, "waits_on="), dump("--tasks", RING)
    assert len(lines) == len(tasks) > 0
    for line, task in zip(lines, tasks):
        assert line.split()[1] == task["engine"]
        for key in ("id", "state", "pid", "submit_ns", "begin_ns", "end_ns"):
            assert re.search(rf"\b{key}={printed(task[key])} ", line)


def test_damage_is_a_loss_and_no_failure(tmp_path):
    whole = (DATA / "capture/version1.mcap").read_bytes()
    (tmp_path / "cut").write_bytes(whole[:len(whole) // 2])
    reasons = [loss["reason"] for loss in report(tmp_path / "cut")["losses"]]
    assert reasons and [line.split(" [input=")[0]
                        for line in events(tmp_path / "cut", " records=")] == reasons


def test_failures_name_their_cause(tmp_path):
    (tmp_path / "bad.json").write_text('{"socscope_board": 1,\n"items": 3}')
    assert "gone: No such file" in example("dropped_frames", STALL3, tmp_path / "gone", status=1)
    assert "unknown kind of file" in example("print_events", "-", stdin=b"hello\n", status=1)
    assert "bad.json:2" in example("print_events", RING, tmp_path / "bad.json", status=1)
    assert "no-such-counter" in example("measure_work", "no-such-counter", status=1)


def test_a_stopped_reader_sums_up_all_that_it_measured():
    if run("stat", "-e", "cpu-clock", "true", status=(0, 1)).returncode:
        pytest.skip("needs leave to count the whole system")
    totals = dict(map(str.split, example("measure_work").splitlines()))
    assert float(totals["cpu-clock"]) >= 0.19e9 and float(totals["cs"]) > 0


def test_intervals_follow_the_board_until_a_signal(tmp_path):
    zone = made_up_board(tmp_path) / "sys/class/thermal/thermal_zone0/temp"
    with subprocess.Popen([PROGRAMS / "watch_counters", tmp_path], stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            assert process.stdout.readline().endswith(" 45 C\n")
            with open(zone, "r+") as file:
                file.write("51500")
            assert any(process.stdout.readline().endswith(" 51.5 C\n") for _ in range(100))
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
