"""Measuring must not wake a device, nor keep it awake. Each read of a served file is counted."""

import contextlib
import json
import os
import tarfile
import threading

import pytest

from harness import named, report, run, stat, tree, write
from live import finish, running, wait_for

DEBUG = "sys/kernel/debug/"
PLATFORM = "sys/bus/platform/devices/"
GPU = "sys/class/devfreq/17000000.gpu/device"
MALI = "sys/class/devfreq/fb000000.gpu-panthor"
HWMON = "sys/class/hwmon/hwmon0"
ZONE = "sys/class/thermal/thermal_zone0"


def board(root, compatible, files):
    return tree(root, {"proc/device-tree/compatible": compatible + "\0", **files})


def replace(path, text):
    write(path.with_name("new"), text).rename(path)


@contextlib.contextmanager
def served(path, text):
    """A file that gives `text` to each read. Yields the list of reads."""
    def serve():
        while not done.is_set():
            with contextlib.suppress(BrokenPipeError), open(path, "w") as pipe:
                os.mkfifo(spare)
                spare.rename(path)
                reads.append(text)
                pipe.write(text)

    reads, done, spare = [], threading.Event(), path.with_name(path.name + ".spare")
    path.parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path)
    threading.Thread(target=serve, daemon=True).start()
    yield reads
    done.set()


def whole(result, name):
    return named([each for each in result["counters"] if "core" not in each["labels"]], name)


SLEEPERS = [
    ("nvidia,tegra234", GPU + "/load", GPU, "500\n", "gpu.load", 0),
    ("nvidia,tegra234", DEBUG + "nvdla1/firmware/utilization_rate", PLATFORM + "158c0000.nvdla1",
     "50.0000\n", "dla1.load", 0),
    ("nvidia,tegra194", DEBUG + "pva0/vpu_stats", "sys/devices/platform/host1x/16000000.pva0",
     "37512345678\n37543595678\n4000\n6000\n", "pva0.load", 0),
    ("nvidia,tegra234", DEBUG + "tegra-host1x/actmon/nvenc/module0/usage",
     "sys/class/devfreq/154c0000.nvenc/device", "500\n", "nvenc.load", 0),
    ("rockchip,rk3588", MALI + "/load", MALI + "/device", "50@600000000Hz\n", "gpu.load", 0),
    ("any", HWMON + "/temp1_input", HWMON + "/device", "50000\n", "hwmon.chip.temp1", None),
]


@pytest.mark.parametrize("compatible, path, device, text, name, asleep", SLEEPERS)
def test_a_device_is_read_only_while_awake(tmp_path, compatible, path, device, text, name, asleep):
    board(tmp_path, compatible, {HWMON + "/name": "chip\n"})
    status = tmp_path / device / "power/runtime_status"
    options = "--root", tmp_path, "--period", "20ms", "--duration", "300ms"
    with served(tmp_path / path, text) as reads:
        write(status, "suspended\n")
        run("record", *options, "-o", tmp_path / "a.mcap")
        found = whole(report(tmp_path / "a.mcap"), name)
        assert found["mean"] == asleep and (asleep == 0 or "asleep" in found["reason"])
        assert not reads
        write(status, "active\n")
        assert whole(stat(*options), name)["mean"] == pytest.approx(50)


def test_a_bundle_leaves_a_sleeping_device_alone(tmp_path):
    root = board(tmp_path / "root", "nvidia,tegra234",
                 {GPU + "/load": "777\n", GPU + "/power/runtime_status": "suspended\n"})
    run("doctor", "--root", root, "--duration", "50ms", "--bundle", tmp_path / "a.tar")
    with tarfile.open(tmp_path / "a.tar") as bundle:
        (load,) = [each for each in bundle if each.name.endswith("device/load")]
        assert load.size == 0


@contextlib.contextmanager
def jetson_gpu(root, load, **power):
    """Measures while the block lasts, which can wait for a number of the sampler's rounds."""
    power = {"runtime_status": "active", "autosuspend_delay_ms": "400", **power}
    board(root, "nvidia,tegra234", {ZONE + "/type": "soc\n"})
    tree(root / GPU / "power", {name: text + "\n" for name, text in power.items()})
    with served(root / GPU / "load", load) as reads, served(root / ZONE / "temp", "1\n") as rounds:
        with running("stat", "-f", "json", "--root", root, "--period", "20ms") as tool:
            def end():
                tool.terminate()
                return whole(json.loads(finish(tool)[0]), "gpu.load")

            yield reads, rounds, end


def test_an_idle_device_gets_the_time_to_fall_asleep(tmp_path):
    with jetson_gpu(tmp_path, "0\n", autosuspend_delay_ms="2000") as (reads, rounds, end):
        wait_for(lambda: len(rounds) > len(reads) + 5)
        replace(tmp_path / GPU / "power/runtime_status", "suspended\n")
        goal = len(rounds) + 3
        wait_for(lambda: len(rounds) > goal)
        load = end()
    assert (load["mean"], load["coverage"]) == (0, 1)


def test_a_rest_in_which_the_device_had_work_is_unknown(tmp_path):
    with jetson_gpu(tmp_path, "0\n") as (reads, rounds, end):
        wait_for(lambda: len(rounds) > len(reads) + 3)
        before = len(reads)
        wait_for(lambda: len(reads) > before)
        load = end()
    assert load["mean"] == 0 and load["coverage"] < 1


@pytest.mark.parametrize("text, power", [
    ("300\n", {}), ("0\n", {"autosuspend_delay_ms": "-1"}), ("0\n", {"control": "on"})])
def test_a_device_that_stays_on_anyway_is_read_throughout(tmp_path, text, power):
    with jetson_gpu(tmp_path, text, **power) as (reads, rounds, end):
        wait_for(lambda: len(reads) > 15)
        assert end()["coverage"] == 1


@pytest.mark.parametrize("compatible, path, text, name", [
    ("fsl,imx8mp", DEBUG + "gc/clk", "gpu1 mc clock: 1000 HZ.\n", "npu.frequency"),
    ("fsl,imx8mm", DEBUG + "gc/clk", "gpu0 mc clock: 1000 HZ.\n", "gpu.frequency"),
    ("any", "sys/class/misc/mali0/device/utilisation", "41\n", "gpu.load"),
    ("any", HWMON + "/temp1_input", "41000\n", "hwmon.nvme.temp1"),
])
def test_a_read_that_always_disturbs_must_be_asked_for(tmp_path, compatible, path, text, name):
    board(tmp_path, compatible, {HWMON + "/name": "nvme\n"})
    options = "--root", tmp_path, "--duration", "200ms"
    with served(tmp_path / path, text) as reads:
        assert f"-e {name}" in named(stat(*options)["counters"], name)["reason"] and not reads
        assert named(stat(*options, "-e", name)["counters"], name)["mean"] > 0
