"""The recorder is root, and what other users' programs map, and how they are named, is theirs."""

import os
import shutil
import signal
import stat
import struct
import subprocess
import sys
import threading

import pytest

import mcap
from harness import PROGRAM, REPO, dump, report, run
from live import finish, running
from profiled import FLAGS, build_plugin, need_stacks

MIB = 1 << 20
NAME = f"odd{os.urandom(4).hex()}"
FUNCTION = "plugin_run"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    need_stacks()
    folder = tmp_path_factory.mktemp("built")
    subprocess.run(["gcc", *FLAGS, "-o", folder / "awkward", REPO / "tests/stacks/awkward.c"],
                   check=True)
    build_plugin(folder / "plugin.so")
    return folder


@pytest.fixture(scope="module")
def awkward(built):
    """The command of a program that seems to be called from FUNCTION in each of the files."""
    symbols = subprocess.check_output(["nm", "-P", built / "plugin.so"], text=True)
    offset = symbols.split(f"{FUNCTION} T ")[1].split()[0]
    return lambda *files, name=NAME, ms=40: [built / "awkward", str(ms), name, offset, *files]


def callers(take):
    """What was found above main(), in the deepest of the program's stacks."""
    stacks = [each["fields"]["stack"] for each in dump(take)
              if each["event"] == "sampled_stack" and each["thread"] == NAME]
    return max((stack.split(" < ")[2:] for stack in stacks if stack.startswith("spin_below")),
               key=len)


def notes(take):
    return " ".join(note["text"] for note in report(take)["notes"])


def device(path):
    os.mknod(path, stat.S_IFCHR | 0o600, os.stat("/dev/zero").st_rdev)
    return path


def with_names_of(size, library, path):
    """A sparse copy, whose symbols' names claim that size."""
    data = bytearray(library.read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3c)
    (symbols,) = [at for at in range(table, table + 64 * count, 64) if data[at + 4] == 2]
    struct.pack_into("<Q", data, table + 64 * data[symbols + 40] + 32, size)
    path.write_bytes(data)
    os.truncate(path, size + MIB)
    return path


def test_files_that_change_before_the_recorder_comes_to_them(built, awkward, tmp_path):
    def in_its_place(make):
        return lambda path: (path.rename(f"{path}.old"), make(path))

    os.mkfifo(tmp_path / "a fifo")
    device(tmp_path / "a device")
    changes = {
        "deleted": os.unlink, "emptied": lambda path: os.truncate(path, 0),
        "cut": lambda path: os.truncate(path, 5000),
        "replaced": in_its_place(lambda path: shutil.copy(built / "plugin.so", path)),
        "fifo": in_its_place(os.mkfifo), "device": in_its_place(device),
        "folder": in_its_place(os.mkdir), "loop": in_its_place(lambda path: path.symlink_to(path)),
        "to_fifo": in_its_place(lambda path: path.symlink_to("a fifo")),
        "to_device": in_its_place(lambda path: path.symlink_to("a device")),
    }
    files = [shutil.copy(built / "plugin.so", tmp_path / name) for name in [*changes, "intact"]]
    with running("record", "-g", "-o", tmp_path / "take.mcap") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        subprocess.run(awkward(*files), check=True)
        for name, change in changes.items():
            change(tmp_path / name)
        recorder.send_signal(signal.SIGCONT)
        recorder.terminate()
        finish(recorder)
    assert callers(tmp_path / "take.mcap") == [*(f"[{name}]" for name in changes), FUNCTION]


def test_files_that_change_under_a_program_that_still_runs(built, awkward, tmp_path):
    """It keeps the file that it mapped, whatever has that name now."""
    if os.statvfs(tmp_path).f_flag & os.ST_NODEV:
        pytest.skip("needs a temporary folder that allows devices")
    zero = device(tmp_path / "zero")
    files = [shutil.copy(built / "plugin.so", tmp_path / name) for name in ("gone", "cut", "a\nb")]
    huge = with_names_of(1 << 40, built / "plugin.so", tmp_path / "huge")
    with subprocess.Popen(awkward(files[0], files[1], zero, huge, files[2], ms=30_000),
                          stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        os.replace(device(tmp_path / "another"), files[0])
        os.truncate(files[1], 100)
        run("record", "-g", "--duration", "0.5", "-o", tmp_path / "take.mcap")
        program.kill()
    assert callers(tmp_path / "take.mcap") == [FUNCTION, "[cut]", "[zero]", "[huge]", FUNCTION]
    assert "past the limits" in notes(tmp_path / "take.mcap")


def test_a_file_that_shrinks_while_it_is_read(built, awkward, tmp_path):
    files = [with_names_of(4 * MIB, built / "plugin.so", tmp_path / str(n)) for n in range(20)]
    done = threading.Event()

    def shrink_and_grow():
        """With its old time, or the recorder would see at once that it has changed."""
        while not done.is_set():
            for path in files:
                for size in (MIB, 5 * MIB):
                    os.truncate(path, size)
                    os.utime(path, (0, 0))

    shrinker = threading.Thread(target=shrink_and_grow)
    shrinker.start()
    try:
        run("record", "-g", "-o", tmp_path / "take.mcap", "--", *awkward(*files, ms=80))
    finally:
        done.set()
        shrinker.join()
    assert set(callers(tmp_path / "take.mcap")) <= {FUNCTION, *(f"[{n}]" for n in range(20))}


def test_many_large_files_in_one_stack_share_the_limit(built, awkward, tmp_path):
    files = [with_names_of(30 * MIB, built / "plugin.so", tmp_path / str(n)) for n in range(60)]
    # A child's peak starts from its parent's, so the parent must be small.
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    peak_kib = subprocess.check_output(
        [sys.executable, "-c", measure, PROGRAM, "record", "-g", "-o", tmp_path / "take.mcap", "--",
         *awkward(*files)],
        env={**os.environ, "ASAN_OPTIONS": f"{os.environ['ASAN_OPTIONS']}:quarantine_size_mb=4"})
    assert int(peak_kib) * 1024 < 500 * MIB
    assert callers(tmp_path / "take.mcap").count(FUNCTION) <= 4
    assert "past the limits" in notes(tmp_path / "take.mcap")


def test_a_capture_holds_nothing_of_a_stack(built, awkward, tmp_path):
    """The kernel's walk does give the secret to the recorder, as the next caller."""
    take = tmp_path / "take.mcap"
    run("record", "-g", "-e", "sched:sched_switch", "-o", take, "--", *awkward(built / "plugin.so"))
    assert callers(take) == [FUNCTION]
    contents = mcap.unpacked(take.read_bytes())
    assert FUNCTION.encode() in contents and b"SECRE" not in contents


def test_odd_names_of_threads(awkward, tmp_path):
    names = {b"a\nb": "a\nb", b"\033[2J\a": "\033[2J\a", b"\xff\xc3": "\ufffd\ufffd",
             b'"\\,;%s%n': '"\\,;%s%n', b") [1] <b>-2": ") [1] <b>-2",
             "é".encode() * 8: "é" * 7 + "\ufffd"}
    take = tmp_path / "take.mcap"
    with running("record", "-g", "-e", "sched:sched_switch", "-o", take) as recorder:
        for name in [*names, b""]:
            subprocess.run(awkward(name=name, ms=15), check=True)
        recorder.terminate()
        finish(recorder)
    assert set(names.values()) <= {thread["name"] for thread in report(take)["threads"]}
    for command in (["report"], ["dump"], ["export", "-f", "folded"]):
        text = run(*command, take, binary=True).stdout.decode()
        assert text.replace("\n", "").isprintable() and "a\nb" not in text
