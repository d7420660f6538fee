"""Markers that a program writes to the top tracefs buffer, on a kernel that cannot copy them."""

import pytest

from guest.machine import boot
from harness import named, report

TOP = "/sys/kernel/tracing"
APP = (f"sh -c 'exec 3>{TOP}/trace_marker; for i in $(seq 20); do echo \"B|$$|draw\" >&3; "
       "usleep 5000; echo E >&3; echo \"C|$$|depth|$i\" >&3; done'")


def state(name):
    return f"(cd {TOP}; cat trace_clock tracing_on; grep -c mark_write trace || true) >{name}"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markers")
    boot("gpu", [
        f"echo earlier >{TOP}/trace_marker",
        f"socscope record -o default.mcap -- {APP}", state("after-default"),
        f"echo 0 >{TOP}/tracing_on",
        f"socscope record --markers -o taken.mcap -- {APP}", state("after-taking"),
        "socscope record --markers -o killed.mcap & sleep 2",
        "if socscope stat --markers --duration 0.1 2>second; then exit 1; fi",
        "kill -9 $!; wait $! || true; socscope stat --duration 0.1", state("after-kill"),
        f"echo 1 >{TOP}/events/sched/sched_process_exec/enable",
        "if socscope stat --markers --duration 0.1 2>busy; then exit 1; fi",
    ], GUEST_OUT=folder)
    return folder


def settings(path):
    words = path.read_text().split()
    return [word for word in words if "[" in word] + words[-2:]


def test_by_default_the_top_buffer_is_left_alone_and_a_note_says_so(out):
    result = report(out / "default.mcap")
    assert result["spans"] == [] and settings(out / "after-default") == ["[local]", "1", "61"]
    assert any(note["text"].startswith("60 markers") for note in result["notes"])


def test_when_asked_they_are_taken_and_the_settings_put_back(out):
    result = report(out / "taken.mcap")
    (draw,) = result["spans"]
    assert (draw["name"], draw["process"], draw["count"]) == ("draw", "sh", 20)
    assert 5e6 < draw["run_ns"]["mean"] < 7e6 and named(result["counters"], "depth")["max"] == 20
    assert settings(out / "after-taking") == settings(out / "after-kill") == ["[local]", "0", "0"]


def test_a_buffer_that_is_in_use_is_not_taken(out):
    assert "another socscope" in (out / "second").read_text()
    assert "end that trace first" in (out / "busy").read_text()
