"""The cross-built tracer, in the guest's GStreamer."""

import json
import re
import shlex
import subprocess

import pytest

import gstreamer
from guest.machine import TRACER, boot
from harness import report

CASES = ["tee", "lists", "seek", "rebuilt", "late_in_silence", "decoder_skips", "mixed_and_muxed"]


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    boot("media", [f"socscope record -o {name}.mcap -- account {shlex.quote(case.description)} "
                   f"{case.actions} >{name}.json"
                   for name, case in gstreamer.CASES.items() if name in CASES], GUEST_OUT=folder)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_against_the_elements_own_account(name, takes):
    gstreamer.check(gstreamer.CASES[name], json.loads((takes / f"{name}.json").read_text()),
                    report(takes / f"{name}.mcap"))


def test_it_needs_no_newer_c_library_than_the_first_for_arm64():
    needs = subprocess.check_output(["readelf", "--version-info", TRACER], text=True)
    assert set(re.findall(r"GLIBC_[\d.]+", needs)) == {"GLIBC_2.17"}
