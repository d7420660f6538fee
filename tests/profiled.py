"""Builds the programs of tests/stacks/, and makes up packets of stacks."""

import collections
import json
import os
import struct
import subprocess

import pytest

import mcap
from harness import REPO, dump, named, run

FLAGS = ["-O1", "-fno-omit-frame-pointer", "-Wl,--build-id"]
NO_OBJECT = 0xffff


def evidence(*arguments):
    return json.loads(run("doctor", "-f", "json", "--duration", "10ms", *arguments).stdout)[
        "evidence"]


def need_stacks():
    if os.geteuid() or named(evidence(), "kernel stacks")["state"] != "works":
        pytest.skip("needs root, and perf events for the whole system")


def build_workload(path, *flags, compiler="gcc"):
    subprocess.run([compiler, *FLAGS, *flags, "-o", path, REPO / "tests/stacks/workload.c"],
                   check=True)
    return path


def build_plugin(path, hot="encode", *flags):
    subprocess.run(["g++", *FLAGS, *flags, "-shared", "-fPIC", f"-DHOT={hot}", "-o", path,
                    REPO / "tests/stacks/plugin.cpp"], check=True)
    return path


def stacks_of(thread, *arguments, event="sampled_stack", **options):
    """The stacks of the threads of that name, each a list with the innermost function first."""
    return [record["fields"]["stack"].split(" < ") for record in dump(*arguments, **options)
            if record["event"] == event and record["thread"] == thread]


def leaves(stacks):
    return collections.Counter(stack[0] for stack in stacks)


def an_object(path, build_id=b""):
    return b"o" + path.encode() + b"\0" + bytes([len(build_id)]) + build_id


def location(name, number=NO_OBJECT, address=0):
    return b"u" + struct.pack("<HQ", number, address) + name.encode() + b"\0"


def sample(time_ns, *locations, link_at=0):
    return (b"s" + struct.pack("<QHii", time_ns, 0, 7, 8) + b"app\0"
            + struct.pack(f"<BB{len(locations)}H", len(locations), link_at, *locations))


def capture(*packets):
    """The packets come at 1000, 2000 ns and so on."""
    return mcap.capture(
        mcap.stream(1, "stacks", "stacks/1", struct.pack("<QB", 1_000_000, 0)),
        *(mcap.message(1, index, index * 1000, b"\0" + packet)
          for index, packet in enumerate([b"", *packets])))
