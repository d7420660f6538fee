"""top in a pipe, and in tmux as its terminal."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest

from cameras import BY_NAME, Board, steady
from harness import DATA, EXAMPLES, PROGRAM, named, report, run, shared
from live import wait_for
from watching import GPU_LOAD, overwrite, write_tree

STALLS = EXAMPLES / "traces/stall3.dat"


@pytest.fixture
def board(tmp_path):
    return write_tree(tmp_path / "board")


class Terminal:
    """A shell in a private tmux, which notes the terminal's modes before and after a command."""

    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", "socket", *arguments],
                              cwd=self.folder, check=True, capture_output=True,
                              encoding="utf-8").stdout

    def start(self, *arguments, before="", locale="C.UTF-8"):
        top = shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "-", str(PROGRAM), "top",
                          *map(str, arguments)])
        script = (f"export LC_ALL={locale}; ulimit -c 0; trap : INT QUIT; echo earlier; "
                  f"stty -g >before; {before} {top}; status=$?; stty -g >after; "
                  "echo status=$status; read line")
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern):
        try:
            wait_for(lambda: re.search(pattern, self.screen(), re.M))
        except AssertionError:
            pytest.fail(f"no {pattern} in\n{self.screen()}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def signal(self, number):
        os.kill(int((self.folder / "pid").read_text()), number)

    def is_taken_over(self):
        state = self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}")
        return {"100\n": True, "011\n": False}.get(state)

    def expect_restored(self, status=0):
        self.expect(rf"status={status}$")
        assert self.screen().startswith("earlier\n") and self.is_taken_over() is False
        assert (self.folder / "after").read_text() == (self.folder / "before").read_text()


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.tmux("kill-server")


def test_a_pipe_gets_plain_snapshots(board):
    text = run("top", "--root", board, "-n", 2, "--period", "200ms").stdout
    assert text.isascii() and "\033" not in text
    assert len(re.findall(r"^socscope  Made-up board", text, re.M)) == 2
    assert re.search(r"^GPU +\[#+ +\] +23\.0% +600 MHz", text, re.M)
    assert re.search(r"^NPU .* 45\.0% +1\.00 GHz +90 +7 +38 ", text, re.M)
    assert "soc-thermal 49.5 C" in text and "off-thermal -" in text
    assert "thermal.off-thermal: the sensor is off" in text


def test_an_engine_with_a_class_comes_before_those_without(tmp_path):
    write_tree(tmp_path, {"sys/a": "10\n", "sys/b": "20\n"})
    (tmp_path / "board.json").write_text(json.dumps({"socscope_board": 1, "files": [
        {"path": "/sys/a", "engine": "Alpha", "quantity": "load"},
        {"path": "/sys/b", "engine": "Beta", "quantity": "load", "engine_class": "memory"}]}))
    text = run("top", "--root", tmp_path, "--describe", tmp_path / "board.json", "-n", 1,
               "-I", 200).stdout
    assert re.findall(r"^(Alpha|Beta) ", text, re.M) == ["Beta", "Alpha"]


def test_a_clock_alone_is_no_load(tmp_path):
    write_tree(tmp_path, {"sys/class/devfreq/1000.gpu/cur_freq": "200000000\n"})
    text = run("top", "--root", tmp_path, "-n", 1, "-I", 200).stdout
    assert re.search(r"^GPU +- +200 MHz", text, re.M) and "only the clock is measured" in text


def test_a_process_has_one_row_with_all_its_memory(board):
    write_tree(board, {"proc/42/comm": "player\n", "proc/42/fdinfo/7": (
        "drm-driver:\tmsm\ndrm-client-id:\t1\ndrm-engine-a:\t5 ns\ndrm-engine-b:\t5 ns\n"
        "drm-resident-vram:\t2000000\ndrm-resident-gtt:\t3000000\n")})
    last = run("top", "--root", board, "-n", 3, "-I", 200).stdout.split("PROCESS")[-1]
    assert re.findall(r"^42 player .* (\S+%) +(\S+ MB) +GPU", last, re.M) == [("0.0%", "5.00 MB")]


def test_the_busiest_threads_are_those_of_the_report():
    busiest = report("--time", "0,3", STALLS)["threads"][0]
    panel = run("top", "--time", "0,3", "-I", 5000, STALLS).stdout.split("THREAD")[1]
    rows = re.findall(r"^(\d+) .*\] +(\S+)% +\S+%", panel, re.M)
    assert len(rows) == 10 and int(rows[0][0]) == busiest["tid"]
    assert float(rows[0][1]) == pytest.approx(busiest["running_ns"] / 3e7, abs=0.06)


def test_the_latest_cause_is_whole_on_a_full_screen(terminal):
    sentence = report("--time", ",1", STALLS)["findings"][0]["text"].split(". ")[0]
    terminal.start("--time", ",1", STALLS)
    terminal.expect(r"^THREAD ")
    terminal.expect(r"\s+".join(map(re.escape, sentence.split())))
    assert terminal.screen().splitlines()[23].startswith("q quit")


def test_a_closed_pipe_ends_it(board):
    top = shlex.join([str(PROGRAM), "top", "--root", str(board), "-I", "50"])
    subprocess.run(["bash", "-o", "pipefail", "-c", f"{top} | head -1"], check=True, timeout=30)


def test_a_camera_does_not_seem_to_stop_where_a_file_comes_in_large_pieces():
    text = run("top", shared("vectors/v4l2/stall3.trace.txt")).stdout
    assert min(map(float, re.findall(r"^video0 .* ([\d.]+) fps", text, re.M))) > 10


def test_a_long_text_trace_gives_a_picture_for_each_second():
    text = Board(BY_NAME["unicam"], steady(1800)).text()
    assert run("top", "-", stdin=text).stdout.count("STREAM") in (60, 61)


def test_a_replay_counts_the_drops_that_the_report_does():
    stream = named(report(STALLS)["frame_streams"], "video0")
    text = run("top", STALLS).stdout
    assert int(re.findall(r"^video0 .* (\d+)/\d+ ", text, re.M)[-1]) == stream["dropped"] > 0
    assert run("top", "-", stdin=STALLS.read_bytes()).stdout.count("STREAM") == text.count("STREAM")


@pytest.mark.parametrize("interval", [100, 1000])
def test_tasks_give_engines_and_processes(interval):
    text = run("top", "-I", interval, *sorted(EXAMPLES.glob("traces/tegra-synthetic/*.bin"))).stdout
    engine = named(report(*EXAMPLES.glob("traces/tegra-synthetic/*.bin"))["engines"], "DLA0")
    assert re.search(rf"^DLA0 .* {engine['busy_percent']:.1f}% ", text, re.M)
    assert re.search(r"^PROCESS .*\n\d+ .* DLA0 ", text, re.M)


def test_losses_are_shown():
    assert "1,023 lost" in run("top", DATA / "v4l2/overrun.trace.txt").stdout


def test_options_of_the_other_mode_are_refused():
    assert "need a FILE" in run("top", "--time", "1,2", status=2).stderr
    assert "'record'" in run("top", "-e", "cs", STALLS, status=2).stderr


def test_keys(terminal, board):
    terminal.start("--root", board, "--period", "200ms")
    terminal.expect(r"^GPU +■+·+ +23\.0% +600 MHz +▂▂")
    for key, pattern in [("h", "KEYS"), ("w", "the sensor is off"), ("Escape", "^ENGINE"),
                         ("c", r"core 0 .* 90\.0%"), ("s", r"(?s)^NPU.*^GPU.*by load"),
                         ("s", r"(?s)^GPU.*^NPU.*by name"), ("+", "every 500 ms"),
                         ("-", "every 200 ms"), ("a", r"^GPU +\[#"), ("p", "paused")]:
        terminal.press(key)
        terminal.expect(pattern)
    overwrite(board / GPU_LOAD, "71")
    run("stat", "--root", board, "--duration", "0.5")
    assert "23.0%" in terminal.screen()
    terminal.press("Space")
    terminal.expect(r"^GPU .* 71\.0%")
    terminal.press("q")
    terminal.expect_restored()


def test_it_fits_any_size_and_keeps_the_busy_rows(terminal, board):
    write_tree(board, {f"sys/class/devfreq/{n}.unit/cur_freq": "1000000\n" for n in range(40)})
    terminal.start("--root", board, "--period", "100ms")
    terminal.expect(r"(?s)\Asocscope.*ENGINE +\d+ more.*^NPU.*^HEAT.*^q quit[^\n]*\n\Z")
    terminal.press("NPage", "NPage")
    terminal.expect(r"^39\.unit")
    terminal.press("Escape")
    for columns, lines in [(1, 1), (10, 3), (40, 10), (150, 60)]:
        terminal.tmux("resize-window", "-x", str(columns), "-y", str(lines))
        terminal.expect(r"\Asoc" if columns > 1 else "")
    terminal.expect(r"(?s)\Asocscope[^\n]{130}.*^0\.unit.*^39\.unit")
    terminal.press("q")
    terminal.expect("status=0")


def test_ascii_without_a_utf8_locale_and_names_stay_text(terminal, board):
    (board / "sys/class/thermal/thermal_zone0/type").write_text("\033[2Jé\n")
    terminal.start("--root", board, "--period", "100ms", locale="C")
    terminal.expect(r"(?s)^GPU +\[#.*\\x1b\[2J\? 49\.5 C")
    assert terminal.screen().isascii()


@pytest.mark.parametrize("number, status", [
    (signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGQUIT, 0),
    (signal.SIGABRT, 134)])
@pytest.mark.parametrize("live", [True, False])
def test_a_signal_restores_the_terminal(terminal, board, live, number, status):
    terminal.start(*(["--root", board] if live else [STALLS]))
    terminal.expect("q quit")
    terminal.signal(number)
    terminal.expect_restored(status)


def test_suspending_gives_the_terminal_back(terminal, board):
    terminal.start("--root", board)
    terminal.expect("q quit")
    terminal.signal(signal.SIGTSTP)
    state = f"/proc/{int((terminal.folder / 'pid').read_text())}/stat"
    wait_for(lambda: terminal.is_taken_over() is False and ") T " in open(state).read())
    terminal.signal(signal.SIGCONT)
    terminal.expect("^GPU")
    terminal.press("q")
    terminal.expect_restored()


def test_a_replay_stays_on_its_last_picture(terminal):
    terminal.start(STALLS, "--time", ",0.5", "-I", 100)
    terminal.expect(r"(?s)ended.*^video0")
    terminal.press("q")
    terminal.expect_restored()


def test_keys_work_while_a_stream_is_silent(terminal, board, tmp_path):
    os.mkfifo(tmp_path / "stream")
    terminal.start("-", "-I", 200, before="<stream")
    with open(tmp_path / "stream", "wb") as stream, subprocess.Popen(
            [PROGRAM, "record", "--root", board, "-o", "-"], stdout=stream) as recorder:
        try:
            terminal.expect(r"^GPU .* 23\.0%")
            recorder.send_signal(signal.SIGSTOP)
            terminal.press("h")
            terminal.expect("KEYS")
            terminal.press("q")
            terminal.expect_restored()
        finally:
            recorder.kill()
