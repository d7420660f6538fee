"""Stacks of real programs on this machine, and made-up packets of them."""

import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, dump, named, need_mount_namespace, report, run, tree
from live import finish, made_up_board, running, wait_for
from profiled import (an_object, build_plugin, build_workload, capture, evidence, leaves, location,
                      need_stacks, sample, stacks_of)

HOT = "codec::encode<char>"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    need_stacks()
    folder = tmp_path_factory.mktemp("built")
    build_workload(folder / "workload")
    build_plugin(folder / "encode.so")
    build_plugin(folder / "decode.so", "decode", "-Wl,--build-id=0x0123456789")
    subprocess.run(["strip", "-o", "stripped.so", "encode.so"], cwd=folder, check=True)
    return folder


@pytest.fixture
def app(built, tmp_path):
    """The workload, under a name that no other thread on this machine has."""
    return Path(shutil.copy(built / "workload", tmp_path / f"app{os.urandom(4).hex()}"))


def record(app, *command, options=("-g",)):
    run("record", *options, "-o", app.parent / "take.mcap", "--", *command)
    return app.parent / "take.mcap"


def cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[13])


def compute_for(process, ticks):
    until = cpu_ticks(process.pid) + ticks
    wait_for(lambda: cpu_ticks(process.pid) >= until)


@pytest.fixture
def busy(app):
    with subprocess.Popen([app, "100000"]) as process:
        compute_for(process, 1)
        yield process
        process.kill()


def test_only_the_reading_of_symbols_gives_way_to_the_program(busy, tmp_path):
    own = os.getpriority(os.PRIO_PROCESS, 0)
    with running("record", "-g", "-o", tmp_path / "take.mcap") as process:
        wait_for(lambda: min(own + 5, 19) in (os.getpriority(os.PRIO_PROCESS, int(tid))
                                              for tid in os.listdir(f"/proc/{process.pid}/task")))
        assert os.getpriority(os.PRIO_PROCESS, process.pid) == own


def test_samples_name_the_functions_and_their_callers_with_the_program_gone(app):
    take = record(app, app, 600)
    app.unlink()
    stacks = stacks_of(app.name, take)
    found = leaves(stacks)
    assert found["heavy"] > found["light"] > 0
    assert found["heavy"] + found["light"] > 0.8 * len(stacks)
    assert sum("main" in stack for stack in stacks) > 0.8 * len(stacks)


def test_a_process_that_was_there_before_and_whose_file_is_deleted(app, busy):
    app.unlink()
    with running("record", "-g", "-o", app.parent / "take.mcap") as recorder:
        compute_for(busy, 20)
        recorder.terminate()
        finish(recorder)
    take = app.parent / "take.mcap"
    assert {each["tid"] for each in dump(take) if each.get("thread") == app.name} == {busy.pid}
    hottest = report("-p", busy.pid, take)["profile"]["functions"][0]
    assert (hottest["name"], hottest["object"]) == ("heavy", app.name)


def test_processes_that_live_for_milliseconds(app):
    take = record(app, "sh", "-c", f"for i in $(seq 30); do {app} 8; done")
    found = leaves(stacks_of(app.name, take))
    assert found["heavy"] > 30 and not found[f"[{app.name}]"] > 0.1 * found["heavy"]


def test_a_library_that_is_loaded_late_has_demangled_names(app, built):
    assert leaves(stacks_of(app.name, record(app, app, 200, built / "encode.so")))[HOT] > 50


def test_a_program_in_another_mount_namespace(app, built, tmp_path):
    """This namespace has another library at the same path."""
    need_mount_namespace()
    folder = tmp_path / "private"
    folder.mkdir()
    shutil.copy(built / "decode.so", folder / "plugin.so")
    script = (f"mount -t tmpfs none {folder} && cp {built}/encode.so {folder}/plugin.so && "
              f"exec {app} 800 {folder}/plugin.so")
    found = leaves(stacks_of(app.name, record(app, "unshare", "-m", "sh", "-c", script)))
    assert found[HOT] > 200 and not any("decode" in name for name in found)


def test_a_file_that_is_rewritten_never_lends_its_names_to_the_earlier_run(app, built, tmp_path):
    plugin = tmp_path / "plugin.so"
    second = shutil.copy(app, tmp_path / f"{app.name}b")
    take = record(app, "sh", "-c", f"cp {built}/encode.so {plugin}; {app} 30 {plugin}; sleep 0.02;"
                  f"cp {built}/decode.so {plugin}; {second} 300 {plugin}")
    first = leaves(stacks_of(app.name, take))
    assert first[HOT] + first["[plugin.so]"] and not first["codec::decode<char>"]
    later = leaves(stacks_of(f"{app.name}b", take))
    assert later["codec::decode<char>"] > 100 and not later[HOT]


def test_a_stripped_library_gives_its_name_until_symfs_has_the_same_build(app, built, tmp_path):
    plugin = Path(shutil.copy(built / "stripped.so", tmp_path / "plugin.so"))
    take = record(app, app, 200, plugin)
    found = leaves(stacks_of(app.name, take))
    assert found["[plugin.so]"] > 50 and not found["before"]

    symfs = tmp_path / "symfs"
    copy = symfs / plugin.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(built / "decode.so", copy)
    assert leaves(stacks_of(app.name, take, "--symfs", symfs)) == found
    assert "--symfs named no function" in run("dump", "--symfs", symfs, take).stderr
    subprocess.run(["objcopy", "--only-keep-debug", built / "encode.so", f"{copy}.debug"],
                   check=True)
    assert leaves(stacks_of(app.name, take, "--symfs", symfs))[HOT] == found["[plugin.so]"]


def test_a_debug_file_beside_a_stripped_library_is_used(app, built, tmp_path):
    plugin = shutil.copy(built / "stripped.so", tmp_path / "plugin.so")
    os.mkfifo(tmp_path / "plugin.so.debug")  # opening this would never return
    assert not leaves(stacks_of(app.name, record(app, app, 100, plugin)))[HOT]
    (tmp_path / ".debug").mkdir()
    shutil.copy(built / "encode.so", tmp_path / ".debug/plugin.so")
    assert leaves(stacks_of(app.name, record(app, app, 100, plugin)))[HOT]


@pytest.mark.parametrize("damage", ["cut", "huge symbols", "countless sections"])
def test_a_damaged_program_costs_only_its_names(app, damage):
    data = bytearray(app.read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3c)
    if damage == "cut":
        del data[table + 100:]
    elif damage == "huge symbols":
        (symbols,) = [at for at in range(table, table + 64 * count, 64) if data[at + 4] == 2]
        struct.pack_into("<Q", data, symbols + 32, 24 << 30)
    else:
        struct.pack_into("<H", data, 0x3c, 0)
        struct.pack_into("<Q", data, table + 32, 1 << 29)
    app.write_bytes(data)
    if damage != "cut":
        os.truncate(app, 64 << 30)
    take = record(app, app, 100)
    app.unlink()
    found = leaves(stacks_of(app.name, take))
    assert found[f"[{app.name}]"] > 20 and not found["heavy"]
    assert damage != "huge symbols" or "past the limits" in run("dump", take).stderr


def test_a_flight_recording_has_the_names_that_were_first_needed_long_before(app, busy):
    take = app.parent / "take.mcap"
    with running("record", "-g", "--last", "300ms", "-o", take) as recorder:
        compute_for(busy, 300)
        recorder.send_signal(signal.SIGUSR1)
        finish(recorder)
    assert report(take)["duration_ns"] < 3e9
    found = leaves(stacks_of(app.name, take))
    assert found["heavy"] > 0.5 * found.total()


def test_samples_that_the_kernel_could_not_store_are_counted(app, busy):
    take = app.parent / "take.mcap"
    with running("record", "-F", "20000", "-o", take) as recorder:
        recorder.send_signal(signal.SIGSTOP)
        compute_for(busy, 150)
        recorder.send_signal(signal.SIGCONT)
        compute_for(busy, 50)
        recorder.terminate()
        finish(recorder)
    result = report("-p", busy.pid, take)
    assert sum(loss["records"] or 0 for loss in result["losses"]
               if "buffer of stacks overflowed" in loss["reason"]) > 1000
    assert result["profile"]["functions"][0]["name"] == "heavy"


def check_sleeps(app, take):
    sleeps = [stack for stack in stacks_of(app.name, take, event="blocked_stack")
              if "do_nanosleep" in stack]
    assert 20 <= len(sleeps) < 25  # a sleeper that is preempted on its way out switches twice
    assert not any("trace_" in name for stack in sleeps for name in stack)
    result = report(take)
    assert named(result["threads"], app.name)["sleeping_ns"] >= 190e6
    return [note["text"] for note in result["notes"] if "without ftrace" in note["text"]]


def test_with_ftrace_the_stacks_of_sleeps_join_its_switches(app):
    if named(evidence(), "wakers")["state"] != "works":
        pytest.skip("needs ftrace")
    assert not check_sleeps(app, record(app, app, options=("-g", "-e", "sched:sched_switch")))


def test_without_ftrace_perf_tells_of_switches_too(app, tmp_path):
    board = tree(made_up_board(tmp_path / "board"), {"sys/class/video4linux/video0/name": "cam"})
    assert check_sleeps(app, record(app, app, options=("-g", "--root", board)))
    found = {each["name"]: each for each in evidence("--root", board)}
    assert "perf's switch records" in found["scheduler"]["detail"]
    assert [name for name in found if found[name]["state"] != "works"] == [
        "wakers", "interrupts", "block requests"]


def test_stacks_that_were_asked_for_are_not_silently_left_out(built):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
        pytest.skip("needs a kernel that keeps perf events from ordinary users")
    result = subprocess.run(["setpriv", "--bounding-set=-all", PROGRAM, "stat", "-g", "true"],
                            capture_output=True, text=True)
    assert result.returncode == 1 and "no stacks: no permission" in result.stderr
    assert "CAP_PERFMON" in result.stderr


@pytest.mark.parametrize("arguments, complaint", [
    (["record", "-F", "0"], "from 1 to 20000"), (["stat", "-F", "fast"], "from 1 to 20000"),
    (["stat", "-g", "--no-stacks"], "contradicts"), (["top", "--no-stacks", "-F9"], "contradicts"),
    (["report", "--symfs", "/dev/null", "-"], "not a folder"),
])
def test_wrong_options(arguments, complaint):
    assert complaint in run(*arguments, status=2).stderr


def made(*packets):
    return stacks_of("app", "-", stdin=capture(*packets))


def test_the_link_register_counts_unless_it_points_into_the_function_that_runs():
    names = location("leaf") + location("leaf") + location("caller") + location("main")
    assert made(names + sample(1, 0, 2, 3, link_at=1) + sample(2, 0, 1, 3, link_at=1)
                + sample(3, 0, 1, 3)) == [
        ["leaf", "caller", "main"], ["leaf", "main"], ["leaf", "leaf", "main"]]


def test_damage_is_a_loss_and_spoils_no_other_packet():
    good = an_object("/lib/libx.so") + location("", 0) + location("main", 0) + sample(1, 0, 0, 1)
    for bad in (sample(1, 0), location("f", 3), good[:-1], b"?"):
        data = capture(bad, good)
        assert stacks_of("app", "-", stdin=data) == [["[libx.so]", "main"]]
        assert "damaged" in report("-", stdin=data)["losses"][0]["reason"]


@pytest.mark.parametrize("pattern", ["_Z1fI{}Evv", "_Z1fIDp1CI{}EEvv"])
def test_a_name_that_doubles_fifty_times_stays_mangled(pattern):
    def reference(number):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        return f"S{digits[number // 36].lstrip('0')}{digits[number % 36]}_"

    first = 1 if "Dp" in pattern else 0
    name = pattern.format("1AIiiE" + "".join(f"{reference(first)}I{reference(first + n) * 2}E"
                                             for n in range(1, 51)))
    assert made(location(name) + sample(1, 0)) == [[name]]
