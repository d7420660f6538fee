"""For tests of the commands that measure."""

import contextlib
import subprocess
import time

from harness import PROGRAM, tree


def made_up_board(path, boot_id="boot-1"):
    """The least that --root needs, so that a test does not depend on this machine's devices."""
    files = {"proc/sys/kernel/random/boot_id": boot_id,
             "sys/class/thermal/thermal_zone0/type": "soc",
             "sys/class/thermal/thermal_zone0/temp": "45000"}
    return tree(path, {name: text + "\n" for name, text in files.items()})


@contextlib.contextmanager
def running(*arguments, **options):
    """socscope in the background, once it has announced that it measures."""
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0,
                          **options) as process:
        try:
            assert b"the whole system" in process.stderr.readline()
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


def finish(process, status=0):
    output, errors = process.communicate(timeout=30)
    assert process.returncode == status, errors.decode()
    return output, errors.decode()


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def data_losses(result):
    """A busy machine may miss deadlines in any test."""
    return [loss for loss in result["losses"] if "deadlines" not in loss["reason"]]


def without_input_names(result):
    return {**result,
            "inputs": [{**item, "name": None} for item in result["inputs"]],
            "event_kinds": sorted(({**item, "input": None} for item in result["event_kinds"]),
                                  key=str),
            "losses": [{**item, "input": None} for item in result["losses"]]}
