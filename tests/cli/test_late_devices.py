"""A device whose driver is loaded after the start is measured from then."""

import contextlib
import json
import os

import pytest

from adreno import PRELOAD, Board
from harness import run, tree
from live import data_losses, made_up_board, running

THERMAL = "sys/class/thermal/"
PMU = "sys/bus/event_source/devices/"


@contextlib.contextmanager
def watching(root, *arguments, **options):
    """Yields a function that waits for an interval with a figure for a counter."""
    def until(name, **labels):
        for _, line in zip(range(300), tool.stdout):
            result = json.loads(line)
            for each in result["counters"]:
                if (each["name"], each["labels"]) == (name, labels) and not each.get("reason"):
                    return result
        pytest.fail(f"{name} never came")

    with running("stat", "-f", "json", "-I", "100", "--root", root, *arguments, **options) as tool:
        yield until


def means(result):
    return {(each["name"], *each["labels"].values()): each.get("mean")
            for each in result["counters"]}


@pytest.mark.parametrize("selection", [[], ["-e", "thermal.*,hwmon.*"]])
def test_a_sensor(tmp_path, selection):
    tree(made_up_board(tmp_path), {"sys/class/hwmon/hwmon0/name": "fan\n",
                                   "sys/class/hwmon/hwmon0/fan1_input": "900\n"})
    with watching(tmp_path, *selection) as until:
        until("thermal.soc")
        tree(tmp_path, {"sys/class/hwmon/hwmon1/name": "ina226\n",
                        "sys/class/hwmon/hwmon1/power1_input": "2500000\n"})
        result = until("hwmon.ina226.power1")
    assert means(result) == {("thermal.soc",): 45, ("hwmon.fan.fan1",): 900,
                             ("hwmon.ina226.power1",): 2.5}
    assert not data_losses(result)


def test_a_figure_that_was_missing(tmp_path):
    tree(made_up_board(tmp_path), {"proc/device-tree/compatible": "rockchip,rk3568\0",
                                   "sys/class/devfreq/fde40000.npu/cur_freq": "1000\n"})
    with watching(tmp_path) as until:
        assert means(until("thermal.soc"))["npu.load",] is None
        tree(tmp_path, {"sys/kernel/debug/rknpu/load": "NPU load: 45%\n"})
        until("npu.load")
        (load,) = [each for each in until("npu.load")["counters"] if each["name"] == "npu.load"]
    assert (load["mean"], load["coverage"]) == (45, 1)


def test_a_namesake_does_not_take_over_a_series(tmp_path):
    tree(tmp_path, {THERMAL + "thermal_zone5/type": "soc\n",
                    THERMAL + "thermal_zone5/temp": "5000"})
    with watching(tmp_path) as until:
        until("thermal.soc")
        tree(tmp_path, {THERMAL + "thermal_zone1/type": "soc\n",
                        THERMAL + "thermal_zone1/temp": "1000"})
        result = until("thermal.soc", instance="1")
    assert means(result) == {("thermal.soc",): 5, ("thermal.soc", "1"): 1}


def test_a_gpu(tmp_path):
    root, later = made_up_board(tmp_path / "now"), Board(tmp_path / "later", "msm")
    with watching(root, env={**os.environ, **PRELOAD}) as until:
        until("thermal.soc")
        (later.root / "dev").rename(root / "dev")
        assert means(until("adreno.clock"))["adreno.clock",] > 0


def test_a_ddr_pmu(tmp_path):
    """The kernel's software PMU plays it, so each of its events counts CPU 0's nanoseconds."""
    if run("stat", "-e", "cs", "--duration", "1ms", status=(0, 1)).returncode:
        pytest.skip("needs perf events")
    root = tree(made_up_board(tmp_path / "root"), {"sys/devices/system/cpu/present": "0\n",
                                                   PMU + "software/type": "1\n"})
    pmu = tree(tmp_path / "pmu", {"type": "1\n", "cpumask": "0\n", "identifier": "i.MX8MM\n",
                                  "format/event": "config1:0-7\n"})
    with watching(root) as until:
        until("context-switches")
        pmu.rename(root / PMU / "imx8_ddr0")
        until("imx8mm_ddr_read.all")
        result = until("imx8mm_ddr_read.all")
    rates = {each["name"]: each.get("rate") for each in result["counters"]}
    assert rates["imx8mm_ddr_read.all"] == pytest.approx(16e9, rel=0.1)
    assert rates["context-switches"] is not None
