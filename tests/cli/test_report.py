"""What report and dump do whatever their input: options, messages, and the look of the text."""

import os
import pty
import re
import subprocess

import pytest

from harness import DATA, EXAMPLES, PROGRAM, dump, report, run
from made_traces import Camera

STALL3 = EXAMPLES / "traces/stall3.dat"
PIPELINE = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))


def on_terminal(*arguments, **environment):
    master, slave = pty.openpty()
    inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    subprocess.run([PROGRAM, *arguments], stdout=slave, check=True,
                   env={**inherited, "TERM": "xterm", **environment})
    output = os.read(master, 65536)
    os.close(master)
    os.close(slave)
    return output


def test_losses_with_one_reason_differ_by_their_source():
    text = run("report", DATA / "page/gst-missed-vblank.mcap").stdout
    assert re.findall(r"(\w+) +sampling deadlines", text) == [
        "perf", "files", "fdinfo", "kernel_log"]


def test_the_text_leads_with_the_verdict_and_fits_the_page():
    assert run("report", STALL3).stdout.startswith("video0 dropped 25 of 145 frames")
    lines = run("report", STALL3, DATA / "eventlib/mid_wrap.bin", *PIPELINE).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert [line for line in lines if line != line.rstrip()] == []


def test_colour_only_on_a_terminal_that_allows_it():
    assert b"\033[" in on_terminal("report", STALL3)
    assert b"\033" not in on_terminal("report", STALL3, NO_COLOR="1")
    assert "\033" not in run("report", STALL3).stdout


def test_an_option_is_worded_alike_on_every_command():
    wordings = {}
    for command in re.findall(r"^  (\w+) ", run("--help").stdout, re.M):
        options = run(command, "--help").stdout.partition("Options:")[2].partition("Examples:")[0]
        for name, wording in re.findall(r"^  (?:-\w,|   ) --([\w-]+)(.*)", options, re.M):
            wordings.setdefault(name, set()).add(wording)
    assert len(wordings.pop("format")) > 1  # it lists each command's own
    assert {name: found for name, found in wordings.items() if len(found) > 1} == {}


def test_names_from_inputs_stay_text():
    camera = Camera()
    camera.add(0, "dma_fence_wait_end", "driver=\033[2J context=1 seqno=1", thread='\x9b"</x>-5')
    text = camera.text().replace(b"x>", b"\xff>")
    for command in ("report", "dump"):
        output = run(command, "-", stdin=text).stdout
        assert "\\x1b[2J" in output and "\033" not in output and "\x9b" not in output
    assert report("-", stdin=text)["spans"][0]["process"] == '\x9b"</\ufffd>'


def test_time_selects_a_period_and_keeps_the_origin():
    whole, part = report(STALL3), report("--time", "2,3s", STALL3)
    assert part["frame_streams"][0]["gaps"] == whole["frame_streams"][0]["gaps"][1:2]
    assert (part["from_ns"], part["duration_ns"]) == (2e9, 1e9)
    assert all(record["time_ns"] <= 5e6 for record in dump("--time", ",5ms", STALL3))
    assert "after the end" in run("report", "--time", "30,31", STALL3).stdout


def test_pid_selects_a_thread():
    assert {record["tid"] for record in dump("--pid", 178, STALL3)} == {178}
    assert report("--pid", 178, STALL3)["frame_streams"] == []
    assert report("--pid", 177, STALL3)["frame_streams"][0]["dropped"] == 25


def test_inputs_with_no_known_link_stay_apart():
    result = report(STALL3, DATA / "v4l2/v6.dat", *PIPELINE[:2])
    assert [source["aligned"] for source in result["inputs"]] == [True, False, False, False]
    assert [(stream["name"], stream["dropped"]) for stream in result["frame_streams"]] == [
        ("video0", 25), ("video0 #2", 12)]
    assert ([engine["busy_percent"] for engine in result["engines"]]
            == [engine["busy_percent"] for engine in report(*PIPELINE[:2])["engines"]])


@pytest.mark.parametrize("contents, cause", [
    (b"", "empty"), (b"dear diary\n", "unknown kind"), ("# tracer".encode("utf-16"), "UTF-16"),
    (b"\x1f\x8b\x08", "gzip stream is cut short"), (b"\x7fELF\2\1\1\0", "ELF program"),
    (b'{"name": "app"}', "JSON, but no trace"), (b"<!DOCTYPE html>\n<p>404", "HTML page"),
    (b"03-01 10:11:12.345  901  933 I Camera: open\n", "logcat"),
    (b"app  901 [002]  44.000100:  250000 cycles:  ffff0 main+0x4 (/bin/app)\n", "perf script"),
])
def test_an_unknown_file_gets_one_line_that_says_what_it_is(tmp_path, contents, cause):
    (tmp_path / "odd.bin").write_bytes(contents)
    (line,) = run("report", tmp_path / "odd.bin", status=1).stderr.splitlines()
    assert "odd.bin" in line and cause in line


@pytest.mark.parametrize("arguments, status, words", [
    (["reprot"], 2, "did you mean 'report'"),
    (["report"], 2, "name a file"),
    (["report", "--strcit", STALL3], 2, "did you mean --strict"),
    (["report", "-f", "xml", STALL3], 2, "text|json"),
    (["report", "--time", "3,2", STALL3], 2, "ends before it begins"),
    (["report", "--source", "tea", STALL3], 2, "ftrace"),
    (["report", "no-such-file"], 1, "no-such-file: No such file"),
    (["report", DATA], 1, "Is a directory"),
    (["dump", "-o", "/dev/full", STALL3], 1, "No space left"),
])
def test_mistakes_are_named(arguments, status, words):
    assert words in run(*arguments, status=status).stderr


def test_the_output_never_replaces_an_input(tmp_path):
    copy = tmp_path / "trace.dat"
    copy.write_bytes(STALL3.read_bytes())
    run("report", "-o", copy, copy, status=2)
    assert copy.read_bytes() == STALL3.read_bytes()


def test_a_closed_pipe_ends_dump_quietly():
    with subprocess.Popen([PROGRAM, "dump", STALL3], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_progress_shows_on_a_terminal_when_reading_takes_long():
    camera = Camera()
    camera.steady(range(4000))
    text = camera.text()
    master, slave = pty.openpty()
    with subprocess.Popen([PROGRAM, "report", "-"], stdin=subprocess.PIPE, stderr=slave,
                          stdout=subprocess.DEVNULL) as process:
        process.stdin.write(text[:-300_000])
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.7)
        process.stdin.write(text[-300_000:])
    os.close(slave)
    assert b"Reading: " in os.read(master, 4096)
    os.close(master)


def test_every_command_has_help_with_examples():
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for command in (line.split()[0] for line in listing.splitlines()):
        text = run(command, "--help").stdout
        assert f"socscope {command}" in text.split("Examples:\n")[1]
        assert max(map(len, text.splitlines())) <= 100


def test_the_suffix_of_the_output_chooses_the_format(tmp_path):
    run("report", "-o", tmp_path / "run.json", STALL3)
    run("report", "-o", tmp_path / "text.json", "-f", "text", STALL3)
    assert (tmp_path / "run.json").read_text()[0] == "{" != (tmp_path / "text.json").read_text()[0]


def test_a_clock_rate_needs_its_unit_unless_it_is_large():
    run("report", "--clock-rate", "19.2", *PIPELINE, status=2)
    in_hertz = report("--clock-rate", 19200000, *PIPELINE)
    assert report("--clock-rate", "19.2MHz", *PIPELINE) == in_hertz


def test_dump_gives_samples_on_request_and_says_so(tmp_path):
    zone = tmp_path / "sys/class/thermal/thermal_zone0"
    zone.mkdir(parents=True)
    (zone / "type").write_text("soc\n")
    (zone / "temp").write_text("41500\n")
    run("record", "--root", tmp_path, "--duration", "150ms", "-o", tmp_path / "run.mcap")
    assert "--samples" in run("dump", tmp_path / "run.mcap").stderr
    assert dump("--samples", tmp_path / "run.mcap")[0]["fields"]["value"] == 41.5
