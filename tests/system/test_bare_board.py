"""top and doctor on the emulated board, which has no terminfo, no locale and a serial console."""

import re
import subprocess

import pytest

from harness import REPO

SCRIPT = """
echo @snapshot; socscope top -n 3
echo @metrics; socscope stat -f prometheus --duration 2
echo @doctor; socscope doctor --bundle board.tar
mkdir copy; tar -xf board.tar -C copy
echo @replay; socscope top -n 1 -I 200 --root copy
stty -F /dev/console -g >before
echo @console; TERM=vt100 socscope top -n 2 >/dev/console; echo status=$?
stty -F /dev/console -g | cmp - before && echo restored
"""


@pytest.fixture(scope="module")
def guest():
    result = subprocess.run(
        [REPO / "tests/guest/run", "ddr", SCRIPT, REPO / "build-arm64/socscope"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(re.findall(r"^@(\w+)\n(.*?)(?=^@|\Z)", result.stdout, re.M | re.S))


def test_top_shows_the_cpu_and_ddr_by_master(guest):
    assert re.search(r"^CPU +\[[# ]+\] +[\d.]+%", guest["snapshot"], re.M)
    assert re.search(r"^DDR MASTER.*\nDDR +\[#", guest["snapshot"], re.M)
    assert re.search(r"^GPU 3D +\[#.* ~[\d.]+ [MG]B/s", guest["snapshot"], re.M)
    assert re.search(r"^Display 1 +\[#.* >[\d.]+ MB/s", guest["snapshot"], re.M)  # never writes
    assert not re.search(r"^PCIe", guest["snapshot"], re.M)


def test_top_runs_on_the_serial_console(guest):
    assert guest["console"].split() == ["status=0", "restored"]


def test_ddr_metrics_are_clean_and_estimates_are_marked(guest):
    page = guest["metrics"].split("\n", 1)[1]
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    assert 'socscope_traffic_bytes_total{engine="GPU 3D"' in page
    assert 'socscope_estimate_coverage_ratio{engine="GPU 3D"' in page


def test_a_bundle_of_a_real_sysfs_replays(guest):
    assert re.search(r"perf +works", guest["doctor"])
    memory = [re.search(r"RAM .* of (.*)", guest[name])[1] for name in ("snapshot", "replay")]
    assert memory[0] == memory[1]
