"""How every command opens the file that it writes."""

import os
import resource
import shutil
import stat
import subprocess

import pytest

import mcap
from harness import DATA, EXAMPLES, PROGRAM, need_mount_namespace, report, run, write
from live import data_losses, finish, made_up_board, running, wait_for

CAPTURE = DATA / "capture/version1.mcap"
TRACE = EXAMPLES / "traces/stall3.dat"
BOARD_FILE = DATA / "promises/board1.json"
PROVIDER = EXAMPLES / "pipeline/camera.json"
MEASURE = ["--root", "board", "--duration", "20ms"]
# Each is followed by the file's name.
RESULTS = {
    "report": ["report", TRACE, "-o"], "dump": ["dump", TRACE, "-o"],
    "diff": ["diff", TRACE, TRACE, "-o"], "export": ["export", TRACE, "-o"],
    "stat": ["stat", *MEASURE, "-o"], "stat -I": ["stat", "-I", "10", *MEASURE, "-o"],
    "top": ["top", *MEASURE, "-o"], "doctor": ["doctor", *MEASURE, "-o"],
    "list": ["list", "--root", "board", "-o"], "gen": ["gen", PROVIDER, "-o"],
    "plan": ["plan", "--board", "adreno-a7xx", "-e", "SP.*_CYCLES", "-o"],
}
BUNDLE = {"bundle": ["doctor", *MEASURE, "--bundle"]}
CAPTURES = {"record": ["record", *MEASURE, "-o"],
            "flight": ["record", *MEASURE, "--last", "1s", "-o"],
            "export mcap": ["export", "-f", "mcap", TRACE, "-o"]}
STRANGER, CALLER = 4321, 1234

as_root = pytest.mark.skipif(os.geteuid(), reason="needs root, to make other users' files")


def each(commands):
    return pytest.mark.parametrize("command", commands.values(), ids=commands)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    made_up_board(tmp_path / "board")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDO_UID", raising=False)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def access(path):
    return stat.S_IMODE(path.stat().st_mode), path.stat().st_uid, path.stat().st_gid


@each(RESULTS | BUNDLE | {"check": ["check", BOARD_FILE, "-o"]})
def test_a_capture_is_not_overwritten(command, folder):
    shutil.copy(CAPTURE, "out")
    assert "out holds a capture" in run(*command, "out", status=1).stderr
    assert contents(folder) == {"out": CAPTURE.read_bytes()}


def test_nor_is_another_tools_trace(folder):
    shutil.copy(TRACE, "out")
    assert "or a trace" in run("report", "-o", "out", CAPTURE, status=1).stderr
    assert contents(folder) == {"out": TRACE.read_bytes()}


@each({name: RESULTS[name] for name in ("report", "stat -I")})
def test_a_log_is_kept(command, folder):
    log = write(folder / "out", "RAM 1/2MB (lfb 1x4MB) CPU [1%@102]\n").read_bytes()
    assert "kept as out.old" in run(*command, "out").stderr
    assert contents(folder)["out.old"] == log != contents(folder)["out"]


@pytest.mark.parametrize("form", ["text", "jsonl"])
def test_a_dump_that_quotes_a_log_is_not_taken_for_one(form, folder):
    for _ in range(2):
        run("dump", "-f", form, "-o", "out", DATA / "capture/tegrastats.mcap")
    assert list(contents(folder)) == ["out"]


@each(RESULTS | BUNDLE)
def test_earlier_results_are_replaced(command, folder):
    write(folder / "out", "earlier\n" * 10**5)
    for _ in range(2):
        run(*command, "out")
    assert list(contents(folder)) == ["out"] and b"earlier\n" not in contents(folder)["out"]


def test_a_replaced_file_keeps_its_mode_and_its_link(folder):
    write(folder / "target", "earlier").chmod(0o640)
    (folder / "out").symlink_to("target")
    run("report", "-o", "out", TRACE)
    assert (folder / "out").is_symlink() and access(folder / "target")[0] == 0o640
    assert (folder / "target").read_text() == run("report", TRACE).stdout


@pytest.mark.parametrize("line", [
    "export -o a - <a", "export -f mcap -o a - <a", "export -f mcap -o ./a a", "dump a >>a",
    "report -o link /dev/stdin <a", "list --describe d/b -o d/b", "list --describe - -o d/b <d/b",
    "list --describe d -f json -o d/c.json", "check d -f text -o d/c.json", "gen d/b -o d/b",
    "record --describe d/b -o d/b true", "doctor --describe d/b --bundle d/b",
])
def test_an_input_is_not_overwritten(line, folder):
    shutil.copy(TRACE, "a")
    (folder / "link").symlink_to("a")
    for name in "d/b", "d/c.json":
        write(folder / name, PROVIDER.read_text())
    before = contents(folder), contents(folder / "d")
    result = subprocess.run(f"{PROGRAM} {line}", shell=True, capture_output=True, text=True)
    assert result.returncode == 2 and "both an input and the output" in result.stderr
    assert (contents(folder), contents(folder / "d")) == before


def test_a_capture_is_not_added_to(folder):
    with open(shutil.copyfile(CAPTURE, "out"), "ab") as output:
        assert subprocess.run([PROGRAM, "report", TRACE], stdout=output).returncode == 1
    assert contents(folder) == {"out": CAPTURE.read_bytes()}


BREAKS_OFF = mcap.capture(mcap.stream(1, encoding="clocks/99"), mcap.chunk(mcap.message(1, 0, 5)))


@pytest.mark.parametrize("earlier", [{}, {"out": b"earlier"}], ids=["new", "earlier"])
@pytest.mark.parametrize("command", [
    ["record", *MEASURE, "./typo"], ["record", *MEASURE, "--last", "1s", "./typo"],
    ["record", *MEASURE, "-e", "typo"], ["stat", *MEASURE, "./typo"],
    ["stat", "-I", "10", *MEASURE, "-e", "typo"], ["top", "typo"], ["check", "typo"],
    ["report", "-f", "html", "typo"], ["export", "-f", "mcap", "typo"],
], ids=" ".join)
def test_a_run_that_never_starts_changes_nothing(command, earlier, folder):
    for name, data in earlier.items():
        (folder / name).write_bytes(data)
    run(command[0], "-o", "out", *command[1:], status=(1, 127))
    assert contents(folder) == earlier


@pytest.mark.parametrize("form", ["csv", "perfetto"])
def test_results_that_break_off_replace_nothing(form, folder):
    write(folder / "out", "earlier")
    run("export", "-f", form, "-o", "out", "-", stdin=BREAKS_OFF, status=1)
    assert contents(folder) == {"out": b"earlier"}


@pytest.mark.parametrize("form", ["csv", "mcap"])
def test_a_disk_that_fills_up_costs_no_earlier_file(form, folder):
    write(folder / "out", "earlier")
    result = subprocess.run(
        [PROGRAM, "export", "-f", form, "-o", "out", TRACE], capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.returncode == 1 and b"File too large" in result.stderr
    assert contents(folder) == {"out": b"earlier"}


@pytest.mark.parametrize("path", ["board", "new/", "no/out", "/dev/full", "/proc/out", "x" * 300,
                                  "loop", ""], ids=lambda path: path[:9])
@pytest.mark.parametrize("command", [["stat"], ["record"], ["record", "--trigger", "signal"]],
                         ids=" ".join)
def test_an_output_is_checked_before_any_work(command, path, folder):
    (folder / "loop").symlink_to("loop")
    assert "cannot write" in run(*command, "-o", path, "touch", "ran", status=1).stderr
    assert contents(folder) == {}


def test_so_is_that_of_a_command_that_reads():
    assert "cannot write" in run("report", "-o", "no/out", "no-input", status=1).stderr


def test_a_capture_that_is_being_written_is_left_alone(folder):
    with running("record", "--root", "board", "-o", "out") as recorder:
        assert "another socscope" in run("report", "-o", "out", TRACE, status=1).stderr
        recorder.terminate()
        finish(recorder)
    assert data_losses(report("out")) == []


def test_a_capture_that_takes_the_name_meanwhile_is_left_alone(folder):
    result = run("stat", "--root", "board", "-o", "out", "cp", CAPTURE, "out", status=1)
    assert "holds a capture" in result.stderr
    assert contents(folder) == {"out": CAPTURE.read_bytes()}


def test_the_last_five_captures_are_kept(folder):
    made = []
    for _ in range(7):
        run(*CAPTURES["record"], "out")
        made.insert(0, (folder / "out").read_bytes())
    names = ["out", "out.old", "out.old.2", "out.old.3", "out.old.4", "out.old.5"]
    assert contents(folder) == dict(zip(names, made))


def test_a_recording_over_an_earlier_one_can_be_followed_and_killed(folder):
    shutil.copy(CAPTURE, "out")
    with running("record", "--root", "board", "-o", "out") as recorder:
        assert "another socscope" in run(*CAPTURES["record"], "out", status=1).stderr
        assert any(b"kept as out.old" in line for line in recorder.stderr)
        recorder.kill()
    assert report("out")["counters"][0]["name"] == "thermal.soc"
    assert sorted(contents(folder)) == ["out", "out.old"]


def test_intervals_can_be_followed_in_a_file_that_is_held_open(folder):
    with open(write(folder / "out", ""), "rb") as follower:
        with running("stat", "--root", "board", "-I", "10", "-f", "csv", "-o", "out"):
            wait_for(lambda: b"thermal.soc" in follower.read())


@each({name: (RESULTS | BUNDLE | CAPTURES)[name] for name in ("report", "bundle", *CAPTURES)})
def test_devices_and_pipes(command, folder):
    start = run(*command, "-", binary=True).stdout[:4]
    assert len(start) == 4 and run(*command, "/dev/stdout", binary=True).stdout[:4] == start
    run(*command, "/dev/null")
    os.mkfifo("fifo")
    with subprocess.Popen(["cp", "fifo", "copy"]):
        run(*command, "fifo")
    assert (folder / "copy").read_bytes()[:4] == start and (folder / "fifo").is_fifo()


def test_standard_output_by_name_is_kept_from_the_command_and_not_emptied(folder):
    result = run("record", "--root", "board", "-o", "/dev/stdout", "echo", "hello", binary=True)
    assert "hello" in result.stderr and data_losses(report("-", stdin=result.stdout)) == []
    with open(write(folder / "log", "earlier\n"), "a") as log:
        subprocess.run([PROGRAM, "report", "-o", "/dev/stdout", TRACE], stdout=log, check=True)
    assert (folder / "log").read_text() == "earlier\n" + run("report", TRACE).stdout


def test_a_bundle_and_the_diagnosis_need_a_file_each():
    assert "both name" in run("doctor", "-o", "out", "--bundle", "./out", status=2).stderr


@as_root
@pytest.mark.parametrize("path", ["link", "own-link", "folder-link/target", "folder-link/new/"])
@each({"report": RESULTS["report"], **BUNDLE, **CAPTURES})
def test_another_users_link_is_not_followed(command, path, folder):
    write(folder / "theirs/target", "precious")
    for name, target in ("link", "theirs/target"), ("folder-link", "theirs"):
        (folder / name).symlink_to(target)
        os.lchown(name, STRANGER, STRANGER)
    (folder / "own-link").symlink_to("link")
    assert "a link that another user" in run(*command, path, status=1).stderr
    assert os.listdir("theirs") == ["target"] and contents(folder / "theirs") == {
        "target": b"precious"}


@as_root
def test_a_pipe_that_another_user_left_in_a_public_folder(folder):
    folder.chmod(0o1777)
    os.mkfifo("out")
    os.chown("out", STRANGER, STRANGER)
    assert "another user's" in run(*CAPTURES["record"], "out", status=1).stderr


@as_root
def test_a_file_that_is_mounted_by_itself_is_written_in_place(folder):
    write(folder / "outside", "earlier\n" * 10**4)
    need_mount_namespace()
    subprocess.run(["unshare", "-m", "sh", "-c", "touch out && mount --bind outside out && "
                    f"{PROGRAM} report -o out {TRACE}"], check=True)
    assert (folder / "outside").read_text() == run("report", TRACE).stdout


@each(BUNDLE | CAPTURES)
def test_captures_and_bundles_are_private(command, folder):
    write(folder / "earlier", "").chmod(0o644)
    for name in "new", "earlier":
        run(*command, name)
        assert access(folder / name)[0] == 0o600


@as_root
@each(BUNDLE | CAPTURES)
def test_under_sudo_they_are_the_callers(command, folder):
    (folder / "link").symlink_to("out")
    os.lchown("link", CALLER, CALLER)
    run(*command, "link", env={"SUDO_UID": str(CALLER), "SUDO_GID": "77"})
    assert access(folder / "out") == (0o600, CALLER, 77)


@as_root
def test_so_is_a_bundle_in_a_directory(folder):
    run(*BUNDLE["bundle"], "out/", env={"SUDO_UID": str(CALLER), "SUDO_GID": "77"})
    assert {access(path) for path in [folder / "out", *folder.glob("out/**/*")]} == {
        (0o700, CALLER, 77), (0o600, CALLER, 77)}
