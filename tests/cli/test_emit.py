"""libsocscope-emit, and the recorder's side of it."""

import collections
import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import time

import pytest

from harness import BUILD, REPO, dump, named, report, run
from live import data_losses, finish, made_up_board, running, wait_for
from made_traces import MS, VIC, task
from ring_writers import application_ring, log, schema_of, tegra_provider

APPLICATION = BUILD / "tests/rings/application"


@pytest.fixture
def root(tmp_path, monkeypatch):
    (made_up_board(tmp_path) / "dev/shm").mkdir(parents=True)
    monkeypatch.setenv("SOCSCOPE_EMIT_DIR", str(tmp_path / "dev/shm"))
    return tmp_path


def rings(root):
    return sorted((root / "dev/shm").iterdir())


def record(root, steps, *options, status=0):
    capture = root / "out.mcap"
    result = run("record", "--root", root, "-o", capture, *options, "--", APPLICATION,
                 *steps.split(), status=status)
    return capture, result.stderr


@contextlib.contextmanager
def application(steps, **options):
    """In the background, from its first `await` on."""
    with subprocess.Popen([APPLICATION, *steps.split()], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == b"waiting\n"
        yield process
        if process.returncode is None:
            process.communicate()
    assert process.returncode == 0


@contextlib.contextmanager
def measuring(root):
    result = {}
    with running("stat", "--root", root, "-f", "json") as process:
        yield result
        process.terminate()
        result.update(json.loads(finish(process)[0]))


def counts_by_writer(capture):
    """Checks that no record is torn, repeated or out of order."""
    numbers = collections.defaultdict(list)
    for fields in (record["fields"] for record in dump(capture)):
        assert fields["check"] == fields["number"] * 7919 + fields["writer"]
        numbers[fields["writer"]].append(fields["number"])
    assert all(found == sorted(set(found)) for found in numbers.values())
    return {writer: len(found) for writer, found in numbers.items()}


def lost(capture):
    return sum(loss["records"] for loss in data_losses(report(capture))
               if loss["source"] == "emit")


def test_the_example_pipeline(root):
    result = json.loads(run("stat", "--root", root, "-f", "json", "--",
                            BUILD / "examples/pipeline", 0.5).stdout)
    assert [(engine["name"], engine["completed"]) for engine in result["engines"]] == \
        [(f"simulated.{name}", 15) for name in ("cam", "enc", "isp", "npu")]
    npu = named(result["engines"], "simulated.npu")
    assert npu["run_ns"]["max"] >= 60 * MS
    assert npu["waits_on"] == [{"engine": "simulated.isp", "tasks": 15}]
    assert npu["processes"][0]["name"] == "pipeline"
    assert named(result["spans"], "measure_exposure")["count"] == 15
    assert not data_losses(result) and not rings(root)


def test_fields_keep_their_types_and_spans_nest(root):
    capture, _ = record(root, "nest 3")
    assert [(record["event"], record["fields"]) for record in dump(capture)[:4]] == [
        ("outer_begin", {}), ("inner_begin", {"depth": -1}), ("inner_begin", {"depth": -2}),
        ("inner_end", {"ratio": 0.5})]
    inner, outer = report(capture)["spans"]
    assert (inner["name"], inner["count"], outer["name"], outer["count"]) == \
        ("inner", 6, "outer", 3)
    assert MS <= inner["run_ns"]["mean"] < outer["run_ns"]["mean"]


@pytest.mark.parametrize("options", [(), ("--buffer", "64K")])
def test_events_of_threads_at_full_speed_are_delivered_or_counted(root, monkeypatch, options):
    monkeypatch.setenv("SOCSCOPE_EMIT_KIB", "64")
    capture, _ = record(root, "threads 30000", *options)
    assert sum(counts_by_writer(capture).values()) + lost(capture) == 4 * 30000


def test_a_forked_child_has_rings_of_its_own(root):
    capture, _ = record(root, "count 10 fork 0 count 20")
    assert counts_by_writer(capture) == {0: 10, 1: 20, 100: 20}
    assert not rings(root)


def test_rings_pass_from_thread_to_thread(root):
    with running("record", "--root", root, "-o", root / "out.mcap") as recorder:
        with application("churn 100 await 0"):
            assert len(rings(root)) <= 4
        recorder.terminate()
        finish(recorder)
    assert counts_by_writer(root / "out.mcap") == dict.fromkeys(range(400), 1)


def test_signal_handlers_may_emit(root):
    capture, errors = record(root, "count 1 signals 50000")
    alarms = int(re.search(r"alarms (\d+)", errors)[1])
    assert alarms
    assert sum(counts_by_writer(capture).values()) + lost(capture) == 50001 + alarms


def test_an_event_makes_no_system_call(root):
    capture, _ = record(root, "count 1 sealed 5000")
    assert counts_by_writer(capture) == {0: 1, 1: 5000}


def test_tasks_of_processes_and_of_tegra_stay_apart(root):
    vic = tegra_provider(root, "vic")
    with running("record", "--root", root, "-o", root / "out.mcap") as recorder:
        vic.write_all(task(VIC, (0, 3), 1000, 1010, 1020) + task(VIC, (1, 3), 1000, 1030, 1040))
        subprocess.run([APPLICATION, *"fork 0 tasks 10".split()], check=True)
        recorder.terminate()
        finish(recorder)
    assert {engine["name"]: (engine["completed"], len(engine["processes"]))
            for engine in report(root / "out.mcap")["engines"]} == \
        {"VIC": (2, 1), "app.first": (20, 2), "app.VIC": (20, 2)}
    tasks = {found["id"]: found for found in dump("--tasks", root / "out.mcap")}
    links = [(found, tasks[wait["id"]]) for found in tasks.values() for wait in found["waits_on"]]
    assert len(links) == 20
    assert all(found["pid"] == awaited["pid"] for found, awaited in links)


def test_a_recorder_may_come_late_and_ignores_the_past(root):
    with application("nest 2 await 0 nest 3") as process, measuring(root) as result:
        process.communicate()
    assert named(result["spans"], "outer")["count"] == 3
    assert not data_losses(result)


def test_two_recorders_both_see_a_short_program(root):
    with measuring(root) as first, measuring(root) as second:
        subprocess.run([APPLICATION, "nest", "1"], check=True)
    assert [named(result["spans"], "outer")["count"] for result in (first, second)] == [1, 1]
    assert not rings(root)


def test_rings_are_private_and_go_with_their_program(root):
    with application("count 1 await 0", umask=0):
        (ring,) = rings(root)
        assert ring.stat().st_mode & 0o777 == 0o600
        subprocess.run([APPLICATION, "count", "1"], check=True)
        assert rings(root) == [ring]
    assert not rings(root)


def test_what_a_killed_program_leaves_is_removed_by_the_next(root):
    bystander = root / "dev/shm/socscope-1-2-3.mcap"
    bystander.touch()
    for cleaner in ([APPLICATION, "count", "1"],
                    [BUILD / "socscope", "stat", "--root", root, "--duration", "1ms"]):
        assert subprocess.run([APPLICATION, *"count 1 die 9".split()]).returncode == -9
        assert len(rings(root)) == 2
        subprocess.run(cleaner, check=True, capture_output=True)
        assert rings(root) == [bystander]


def test_a_killed_program_keeps_its_last_events(root):
    capture, _ = record(root, "count 100 die 9", status=128 + signal.SIGKILL)
    assert counts_by_writer(capture) == {0: 100}
    assert not rings(root)


@pytest.mark.parametrize("obstacle", [
    {"env": {"SOCSCOPE_EMIT_KIB": "0"}},
    {"env": {"SOCSCOPE_EMIT_DIR": "/dev/null/missing"}},
    {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))},
])
def test_a_program_runs_on_without_a_ring(root, obstacle):
    with application("threads 100 fork 0 count 100 await 0",
                     **{**obstacle, "env": {**os.environ, **obstacle.get("env", {})}}) as process:
        assert process.stdout.readline() == b"waiting\n"  # the other side of the fork
        assert not rings(root)


def test_the_library_exports_one_symbol():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j",
                                       BUILD / "src/emit/libsocscope-emit.so"], text=True).split()
    assert [name for name in symbols if not name.startswith("_")] == ["socscope_emit"]


@pytest.mark.parametrize("language", [["-std=c99"], ["-xc++", "-std=c++11"]])
def test_generated_functions_compile_cleanly(language):
    if "-xc++" in language and subprocess.run(["gcc", "-xc++", "-E", os.devnull],
                                              capture_output=True).returncode:
        pytest.skip("needs g++")
    header = run("gen", REPO / "data/tegra-r32.json", binary=True).stdout
    subprocess.run(["gcc", "-xc", *language, "-Wall", "-Wextra", "-pedantic", "-Werror",
                    "-fsyntax-only", "-I", REPO / "include", "-"], check=True,
                   input=header + b"void f(void) { nv_mm_nvhost_emit_task_end(1, 2, 3); }\n")


@pytest.mark.parametrize("addition, cause", [
    ({"Engines": ["npu", "NPU"]}, "already taken"),
    ({"Engines": ["two words"]}, "C identifier"),
    (json.loads(schema_of("a", fields=["socscope_fields"])), "may not start"),
])
def test_gen_refuses_names_that_would_clash(tmp_path, addition, cause):
    (tmp_path / "a.json").write_text(json.dumps({**json.loads(schema_of("a")), **addition}))
    assert cause in run("gen", tmp_path / "a.json", status=1).stderr


def sound_span(root):
    ring = application_ring(root, "sound", pid=99)
    log(ring, 0)
    log(ring, 1)
    return ring


def place(root, make):
    make(root / "dev/shm/socscope-odd.ring")


def cut_while_mapped(root):
    ring = application_ring(root, "odd")
    wait_for(lambda: any(str(ring.path) in read_maps(pid) for pid in children()))
    ring.file.truncate(0)
    return ring


def children():
    with open(f"/proc/self/task/{os.getpid()}/children") as listing:
        return listing.read().split()


def read_maps(pid):
    with open(f"/proc/{pid}/maps") as maps:
        return maps.read()


@pytest.mark.parametrize("fault, reason", [
    (lambda root: place(root, os.mkfifo), "not a plain file"),
    (lambda root: place(root, os.mkdir), "not a plain file"),
    (lambda root: place(root, lambda path: path.symlink_to(root / "proc")), "not a plain file"),
    (lambda root: place(root, lambda path: path.touch()), "damaged"),
    (lambda root: application_ring(root, "odd", size=17 << 20), "larger than the limit"),
    (lambda root: application_ring(root, "odd", schema_size=1 << 31), "larger than the limit"),
    (lambda root: application_ring(root, "odd", schema_size=99999), "cut off"),
    (lambda root: log(application_ring(root, "odd", b"[[[\xff"), 0), "stay undecoded"),
    (lambda root: log(application_ring(root, "odd"), 0, ns=1 << 60), "impossible time"),
    (lambda root: log(application_ring(root, "odd"), 0, ns=1), "impossible time"),
    (lambda root: application_ring(root, "odd").write(time.monotonic_ns(), 0, b""), "no thread"),
    (lambda root: log(application_ring(root, "odd", schema_of("a", fields="b")), 0), "shorter"),
    (cut_while_mapped, "cut short"),
])
def test_a_bad_ring_is_a_loss_and_spares_the_others(root, fault, reason):
    with measuring(root) as result:
        kept = fault(root), sound_span(root)
    assert kept and named(result["spans"], "work")["pid"] == 99
    (loss,) = data_losses(result)
    assert reason in loss["reason"]
    assert result["duration_ns"] < 60_000 * MS


def test_floods_of_rings_and_schemas_meet_limits(root):
    with measuring(root) as result:
        kept = [application_ring(root, f"a{number}", schema_of(f"event{number}"))
                for number in range(40)]
        kept += [application_ring(root, f"b{number}", schema_of("event0")) for number in range(260)]
    reasons = " ".join(loss["reason"] for loss in data_losses(result))
    assert "limit of 256 rings" in reasons and len(data_losses(result)) <= 2


def test_spans_are_not_joined_across_threads_or_a_gap(root):
    with measuring(root) as result:
        ring = application_ring(root, "made")
        log(ring, 0, tid=1)
        log(ring, 1, tid=2)
        log(ring, 0, tid=2)
        ring.written += 5
        log(ring, 1, tid=2)
    work = named(result["spans"], "work")
    assert (work["count"], work["run_ns"]["max"]) == (4, None)
    assert sum(loss["records"] for loss in data_losses(result)) == 5


def test_task_events_that_lack_their_fields_are_pointed_out(root):
    with measuring(root) as result:
        ring = application_ring(root, "made", schema_of("task_submit", fields=["id"]))
        log(ring, 0, 1)
    assert any("needs the fields engine and task" in note["text"] for note in result["notes"])


def test_a_program_name_stays_text(root):
    with running("stat", "--root", root) as process:
        ring = application_ring(root, "made", program=b"\x1b[2J\xff" * 9)
        log(ring, 0)
        process.terminate()
        output = finish(process)[0].decode()
    assert "[2J" in output and "\x1b" not in output
