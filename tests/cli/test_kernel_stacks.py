"""The stacks that ftrace logs, in trace.dat and in text."""

import re
import subprocess

import pytest

from harness import DATA, UNSHARED, dump, need_mount_namespace, run

MUTEX = DATA / "stacks/mutex.dat"


def trace_cmd(*arguments):
    if UNSHARED:
        need_mount_namespace()
    return subprocess.run([*UNSHARED, "trace-cmd", *arguments], check=True, capture_output=True,
                          text=True).stdout


def stacks(*arguments, **options):
    return [record["fields"]["stack"].split(" < ") for record in dump(*arguments, **options)
            if record["event"] == "kernel_stack"]


@pytest.mark.parametrize("form", ["version 7", "version 6", "text", "capture"])
def test_every_form_gives_the_names_that_trace_cmd_prints(form, tmp_path):
    printed = trace_cmd("report", "-i", MUTEX)
    expected = [re.findall(r"^=> (\S+)", block, re.M)
                for block in printed.split("<stack trace >")[1:]]
    path = tmp_path / "trace"
    if form == "version 7":
        path = MUTEX
    elif form == "version 6":
        trace_cmd("convert", "--file-version", "6", "--compression", "none", "-i", MUTEX,
                  "-o", path)
    elif form == "text":
        path.write_text(printed)
    else:
        path = DATA / "capture/kernel_stacks.mcap"
    assert len(expected) == 701 and stacks(path) == expected


def test_the_kernels_own_text():
    trace = (b"# tracer: nop\n"
             b" app-7 [000] d..2. 1.000000: <stack trace>\n"
             b" => __schedule+0x2c/0x80\n"
             b" => vb2_core_dqbuf+0x1/0x90 [videobuf2_common] <ffff800001234567>\n"
             b" => 0xffffffffc0001234\n"
             b" => add\n"
             b" app-7 [000] d..2. 1.000001: <user stack trace>\n"
             b" =>  <0000aaaaaaaa1234>\n"
             b" app-7 [000] d..2. 1.000002: <stack trace>\n"
             b" => schedule\n"
             b" => do_nanos")
    assert stacks("-", stdin=trace) == [
        ["__schedule", "vb2_core_dqbuf", "0xffffffffc0001234", "add"], ["schedule"]]
    assert "the last line is cut short" in run("dump", "-", stdin=trace).stderr
