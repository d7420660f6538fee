"""What a new user mistypes is understood or refused, and never taken for something else."""

import os
import resource
import shutil
import subprocess

import pytest

import mcap
from harness import EXAMPLES, PROGRAM, report, run, write
from live import made_up_board

TRACE = EXAMPLES / "traces/stall3.dat"
MEASURE = ["--root", "board", "--duration", "20ms"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    made_up_board(tmp_path / "board")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("line", ["report --deadline 20", "serve --deadline 0.02",
                                  "record --trigger late --deadline 33", "top --period 2",
                                  "dump --log-interval 100"])
def test_a_time_that_could_be_in_either_unit_needs_one(line):
    assert f"needs a unit, as in {line.split()[-1]}ms" in run(*line.split(), status=2).stderr


def test_spellings_of_a_time():
    expected = report("--deadline", "20ms", TRACE)
    for spelling in "0.02s", "20 ms", "20msec", "20000us", "20000\u00b5s":
        assert report("--deadline", spelling, TRACE) == expected
    assert "not a length of time" in run("report", "--deadline", "20MB", status=2).stderr


@pytest.mark.parametrize("size, status", [
    ("16MB", 0), ("16MiB", 0), ("16m", 0), ("16 mb", 0), ("4kB", 0), ("0.25G", 0), ("8192B", 0),
    ("536MB", 0), ("536MiB", 2), ("16", 2), ("16Mx", 2), ("M", 2)])
def test_spellings_of_a_size(size, status):
    errors = run("stat", *MEASURE, "--buffer", size, status=status).stderr
    assert ("not a size" in errors) == bool(status)


@pytest.mark.parametrize("command, name, start", [
    (["stat", *MEASURE], "x.prom", "# HELP"), (["stat", *MEASURE], "x.CSV", "time_ns,"),
    (["report", TRACE], "x.htm", "<!doctype"), (["dump", TRACE], "x.ndjson", "{"),
    (["report", "-f", "json", TRACE], "x.csv", "{"), (["report", "-f", "json", TRACE], "x.1", "{"),
])
def test_a_suffix_chooses_the_format(command, name, start, folder):
    run(*command, "-o", name)
    assert (folder / name).read_text().lower().startswith(start.lower())


@pytest.mark.parametrize("line", [
    "report -o x.csv", "report -o x.prom", "report -o x.pdf", "report -o x.json.gz",
    "export -o x.json", "export -o x.txt", "dump -o x.json", "diff -o x.html", "stat -o x.htm",
    "stat -o x.mcap", "record -o x.json", "top -o x.csv", "doctor --bundle x.tar.gz",
])
def test_a_suffix_that_the_command_cannot_honour(line, folder):
    name = line.split()[-1]
    assert f"{name} is a name for" in run(*line.split(), status=2).stderr
    assert not (folder / name).exists()


@pytest.mark.parametrize("line, remedy", [
    ("record out.mcap", "-o out.mcap"), ("record /tmp/out.mcap", "-o /tmp/out.mcap"),
    ("stat out.json", "-o out.json"), ("stat trace.dat", "socscope report trace.dat"),
    ("stat ./executable", "socscope report ./executable"), ("stat 5s", "--duration 5s"),
    ("serve 9100", "--listen 9100"), ("serve 127.0.0.1:9100", "--listen 127.0.0.1:9100"),
    ("serve :9100", "--listen :9100"), ("serve localhost:9100", "--listen localhost:9100"),
])
def test_an_operand_that_has_lost_its_option(line, remedy, folder):
    shutil.copy(TRACE, "trace.dat")
    shutil.copy(TRACE, "executable")
    (folder / "executable").chmod(0o755)
    assert remedy in run(*line.split(), status=2).stderr
    assert not list(folder.glob("*.mcap"))


def test_a_program_may_have_such_a_name(folder):
    write(folder / "7.json", "#!/bin/sh\nexit 7\n").chmod(0o755)
    run("stat", "--root", "board", "./7.json", status=7)
    run("stat", "--root", "board", "7.json", env={"PATH": str(folder)}, status=7)
    assert "cannot run" in run("stat", "--root", "board", "--", "8.json", status=127).stderr


@pytest.mark.parametrize("word", ["help", "--help", "-h"])
def test_help_on_a_command(word):
    assert run(word, "report").stdout == run("report", "--help").stdout
    assert "did you mean 'report'" in run(word, "reprot", status=2).stderr


@pytest.mark.parametrize("budget, status", [
    ("duration_ns > 5ms", 0), ("duration_ns < 5 ms", 3), ("duration_ns<1min", 0),
    ("duration_ns > 1.5e3us & duration_ns < 1h", 0), ("thermal.soc.max < 50C", 0),
    ("thermal.soc > 45000mC", 3), ("thermal.soc % 2 > 0", 0), ("45 % thermal.soc < 1", 0),
    ("ram.memory > 1.02GB & ram.memory < 1GiB", 0), ("ram.memory > 1024MB", 3),
    ("ram.memory < 2G", 0),
])
def test_a_budget_may_have_units(budget, status, folder):
    write(folder / "board/proc/meminfo", "MemTotal: 4000000 kB\nMemAvailable: 3000000 kB\n")
    errors = run("stat", *MEASURE, "--duration", "200ms", "--budget", budget, status=status).stderr
    assert (f"'{budget}' is exceeded" in errors) == bool(status)


def test_rates_and_shares_in_a_budget():
    log = b"".join(b"%d.000000000,1000,,cs,1000000000,100.00,,\n" % second for second in (1, 2))
    run("report", "--budget", "cs > 0.9k/s & cs < 1100/s", "-", stdin=log)
    log = b"RAM 1/2MB (lfb 1x4MB) CPU [1%@102] GR3D_FREQ 40%@600\n" * 3
    run("report", "--budget", "gpu.load < 50% & (gpu.load.max > 30 %)", "-", stdin=log)


@pytest.mark.parametrize("budget, cause", [
    ("dropped < 5ms", "dropped is a plain number"), ("duration_ns < 5MB", "duration_ns is in ns"),
    ("5ms < duraton_ns", "did you mean 'duration_ns'"), ("5ms < 6ms", "no figure to compare"),
])
def test_a_unit_that_does_not_suit_the_figure(budget, cause):
    assert cause in run("report", "--budget", budget, TRACE, status=3).stderr


def test_running_out_of_memory_says_so(folder):
    def limit():
        if b"__asan_init" not in PROGRAM.read_bytes():  # which maps terabytes
            resource.setrlimit(resource.RLIMIT_AS, (40 << 20, 40 << 20))

    options = os.environ["ASAN_OPTIONS"] + ":allocator_may_return_null=1:max_allocation_size_mb=40"
    large = mcap.capture(mcap.chunk(mcap.zstd_of_zeros(60 << 20), "zstd", size=60 << 20))
    write(folder / "out", "earlier")
    result = subprocess.run([PROGRAM, "dump", "-o", "out", "-"], input=large, capture_output=True,
                            env={"ASAN_OPTIONS": options}, preexec_fn=limit)
    assert result.returncode == 1 and b"socscope: out of memory" in result.stderr
    assert (folder / "out").read_text() == "earlier"
