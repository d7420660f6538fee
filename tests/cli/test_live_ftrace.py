"""Live kernel events, from the kernel that runs the tests."""

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PROGRAM, dump, named, report, run
from live import data_losses, finish, made_up_board, running

# Next to nothing else makes this call, so its count is known.
EVENT = "syscalls:sys_enter_sched_get_priority_min"


def in_tracefs(command):
    script = f"mount -t tracefs tracefs /mnt && cd /mnt && {command}"
    return subprocess.run(["unshare", "-m", "sh", "-c", script], capture_output=True, text=True)


@pytest.fixture
def kernel():
    if in_tracefs(f"grep -x {EVENT} available_events").returncode:
        pytest.skip("needs root, and a kernel with tracefs and system call events")
    with open(sys.executable) as lock:  # against another run of these tests
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def calls(count):
    return [sys.executable, "-Sc",
            f"import os\nfor _ in range({count}): os.sched_get_priority_min(0)"]


def instance_of(process):
    links = " ".join(os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()
                     if link.exists())
    return re.search(r"instances/socscope-\w+", links)[0]


def exists(instance):
    return in_tracefs(f"test -d {instance}").returncode == 0


def test_every_event_arrives_in_order_with_its_thread(kernel, tmp_path):
    run("record", "-e", EVENT[:-1] + "*", "-o", tmp_path / "a.mcap", "--", *calls(3000))
    records = dump(tmp_path / "a.mcap")
    times = [record["time_ns"] for record in records]
    assert len(records) == 3000
    assert 0 < times[0] and times == sorted(times)
    assert " python" in run("dump", tmp_path / "a.mcap").stdout.splitlines()[-1]
    assert data_losses(report(tmp_path / "a.mcap")) == []


def test_delivered_and_lost_add_up_after_an_overflow(kernel, tmp_path):
    with running("record", "-e", EVENT, "-o", tmp_path / "a.mcap") as process:
        process.send_signal(signal.SIGSTOP)
        subprocess.run(calls(500000), check=True)
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert "data was lost" in finish(process)[1]
    result = report(tmp_path / "a.mcap")
    losses = data_losses(result)
    assert losses and all("overflowed" in loss["reason"] for loss in losses)
    delivered = named(result["counters"], EVENT)["total"]
    assert delivered + sum(loss["records"] for loss in losses) == 500000


def test_stat_counts_as_record_and_report_do(kernel, tmp_path):
    live = json.loads(run("stat", "-e", EVENT, "-f", "json", "--", *calls(1234)).stdout)
    run("record", "-e", EVENT, "-o", tmp_path / "a.mcap", "--", *calls(1234))
    assert [named(result["counters"], EVENT)["total"]
            for result in (live, report(tmp_path / "a.mcap"))] == [1234, 1234]


def test_an_expression_triggers_a_flight_recording(kernel, tmp_path):
    with running("record", "-e", EVENT, "--trigger", f"{EVENT} > 100", "--after", "100ms",
                 "-o", tmp_path / "a.mcap") as process:
        subprocess.run(calls(5000), check=True)
        assert "> 100' held" in finish(process)[1]
    assert named(report(tmp_path / "a.mcap")["counters"], EVENT)["total"] > 10


def test_instances_are_private_and_removed(kernel):
    with running("stat", "-e", EVENT) as survivor:
        with running("stat", "-e", EVENT) as victim:
            kept, stale = instance_of(survivor), instance_of(victim)
            assert "[mono]" in in_tracefs(f"cat {stale}/trace_clock").stdout
            victim.kill()
        assert in_tracefs(f"cat {stale}/tracing_on").stdout != "1\n"
        run("stat", "-e", EVENT, "true")
        assert (exists(kept), exists(stale)) == (True, False)
        survivor.terminate()
        finish(survivor)
    assert not exists(kept)


def test_missing_permission_is_fatal_only_for_a_named_event(kernel):
    def without_rights(*arguments):
        with open(PROGRAM) as program:  # its folder may be closed to that user
            return subprocess.run(
                [f"/proc/self/fd/{program.fileno()}", "stat", *arguments, "true"], user=65534,
                pass_fds=[program.fileno()], capture_output=True, text=True, cwd="/")

    result = without_rights("-e", EVENT)
    assert result.returncode == 1 and "CAP_DAC_OVERRIDE" in result.stderr
    result = without_rights("-f", "json")
    assert result.returncode == 0, result.stderr
    assert [note for note in json.loads(result.stdout)["notes"]
            if note["source"] == "ftrace" and "CAP_DAC_OVERRIDE" in note["text"]]


@pytest.fixture
def copied_tree(tmp_path):
    (tmp_path / "sys/kernel/tracing/events").mkdir(parents=True)
    (tmp_path / "sys/kernel/tracing/available_events").write_text("sched:sched_switch\n")
    return made_up_board(tmp_path)


@pytest.mark.parametrize("typed", ["sched:sched_swich", "sched_switch"])
def test_a_mistyped_name_gets_the_nearest(copied_tree, typed):
    result = run("stat", "--root", copied_tree, "-e", typed, status=1)
    assert "did you mean 'sched:sched_switch'?" in result.stderr


def test_the_scheduler_is_traced_by_default_only_beside_a_camera(copied_tree):
    assert "cannot trace" not in run("stat", "--root", copied_tree, "true").stdout
    (copied_tree / "sys/class/video4linux/video0").mkdir(parents=True)
    assert "cannot trace" in run("stat", "--root", copied_tree, "true").stdout


def test_a_capture_holds_the_users_roles_and_gators_counters(kernel, tmp_path):
    def board_file(name, factor):
        (tmp_path / name).write_text(json.dumps({"socscope_board": 1, "tracepoints": [
            {"event": EVENT, "role": "sample", "name": "calls", "kind": "amount",
             "value": f"policy + {factor}"}]}))
        return tmp_path / name

    def totals(*arguments):
        counters = report(tmp_path / "a.mcap", *arguments)["counters"]
        return [named(counters, name)["total"] for name in ("calls", "ftrace_calls")]

    (tmp_path / "a.xml").write_text(
        '<events><category name="Ftrace"><event counter="ftrace_calls" title="t" name="n" '
        f'class="incident" tracepoint="{EVENT.replace(":", "/")}"/></category></events>')
    described = ["--describe", board_file("a.json", 2), "--describe", tmp_path / "a.xml"]
    run("record", *described, "-e", EVENT, "-o", tmp_path / "a.mcap", "--", *calls(100))
    assert totals() == totals(*described) == [200, 100]
    assert totals("--describe", board_file("b.json", 3)) == [300, 100]
