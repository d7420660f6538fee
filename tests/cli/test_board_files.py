"""The source "files": vendors' load files and Linux's own, on made-up trees."""

import contextlib
import json
import os
import random
import re
import threading
from pathlib import Path

import pytest

import mcap
from descriptions import findings, listed, table
from harness import REPO, named, report, run, shared, tree, write
from live import finish, running, wait_for

BOARDS = ["imx8mp-vendor", "jetson-nano", "jetson-orin", "rk3588", "rpi5", "snapdragon-kgsl"]
DEBUG = "sys/kernel/debug/"
ZONE = {"sys/class/thermal/thermal_zone0/type": "soc\n",
        "sys/class/thermal/thermal_zone0/temp": "45000\n"}


def board(root, compatible, files):
    return tree(root, {"proc/device-tree/compatible": f"maker,board\0{compatible}\0", **files})


def stat(root, *arguments, duration="100ms"):
    return json.loads(
        run("stat", "-f", "json", "--root", root, "--duration", duration, *arguments).stdout)


def counter(result, name, **labels):
    (found,) = [each for each in result["counters"]
                if each["name"] == name and each["labels"] == labels]
    return found


def rules(path, *files):
    return write(path / "board.json", {"socscope_board": 1, "files": list(files)})


@contextlib.contextmanager
def changing(path, texts):
    """A file that gives each of the texts to one read, and the last one from then on."""
    def serve():
        for number, text in enumerate(texts[:-1], 2):
            with open(path, "w") as pipe:
                if number < len(texts):
                    os.mkfifo(spare)
                else:
                    spare.write_text(texts[-1])
                spare.rename(path)
                pipe.write(text)

    spare = path.with_name("spare")
    path.parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path)
    server = threading.Thread(target=serve, daemon=True)
    server.start()
    yield server


def stat_while(root, path, texts, *arguments):
    """Measures until the file has given all its texts."""
    with changing(root / path, [*texts, texts[-1]]) as server:
        with running("stat", "-f", "json", "--root", root, "--period", "10ms", *arguments) as tool:
            wait_for(lambda: not server.is_alive())
            tool.terminate()
            return json.loads(finish(tool)[0])


def for_row(result, row):
    """The counter that a row of expected.tsv or unknown.tsv is about."""
    engine, labels = row["engine"].split(":")[-1], {}
    if core := re.fullmatch(r"(npu|rga)(\d)", engine):
        engine, labels = core[1], {"core": core[2]}
    engine = {"emc": "ddr", "dmc": "ddr"}.get(engine, engine)
    (found,) = [each for each in result["counters"] if each["quantity"] == row["quantity"]
                and engine.lower() in (each["engine"].lower(), each["labels"].get("device"))
                and each["labels"].get("core") == labels.get("core")]
    return found


@pytest.mark.parametrize("name", BOARDS)
def test_tree_gives_its_expected_figures_live_and_from_a_capture(name, tmp_path):
    root = shared(f"vectors/boards/{name}")
    run("record", "--root", root, "--duration", "100ms", "-o", tmp_path / "a.mcap")
    for result in stat(root), report(tmp_path / "a.mcap"):
        for row in table(f"vectors/boards/{name}/expected.tsv"):
            found = for_row(result, row)
            assert (found["mean"], found["unit"]) == (pytest.approx(float(row["value"])),
                                                      row["unit"])
        if (root / "unknown.tsv").exists():
            for row in table(f"vectors/boards/{name}/unknown.tsv"):
                assert for_row(result, row)["mean"] is None and for_row(result, row)["reason"]
        assert not [each for each in result["findings"] if "impossible" in each["kind"]]


def test_sensors_are_counted_once_and_sums_are_no_rails():
    def quantities(name, quantity):
        result = stat(shared(f"vectors/boards/{name}"))
        return {each["engine"]: each for each in result["counters"] if each["quantity"] == quantity}

    assert list(quantities("rpi5", "temperature")) == ["cpu-thermal"]
    rails = quantities("jetson-orin", "power")
    assert sorted(rails) == ["VDD_CPU_GPU_CV", "VDD_IN", "VDD_SOC"]
    assert [name for name in rails if rails[name].get("aggregate")] == ["VDD_IN"]


INA = "sys/class/hwmon/hwmon3/"
KGSL = "sys/class/kgsl/kgsl-3d0/"
PVR = "Driver Status:   OK\nFirmware Status: OK\nGPU Utilisation: 37%\n"


@pytest.mark.parametrize("compatible, files, name, labels, value", [
    ("nvidia,tegra194", {"sys/class/devfreq/17000000.gv11b/device/load": "999\n"},
     "gpu.load", {}, 99.9),
    ("nvidia,tegra23x", {DEBUG + "vic/actmon_avg_norm": "125\n"}, "vic.load", {}, 12.5),
    ("nvidia,tegra234", {"sys/class/devfreq/15540000.nvjpg/cur_freq": "729600000\n"},
     "nvjpg1.frequency", {}, 729.6e6),
    ("nvidia,tegra234", {DEBUG + "pva0/vpu_stats": "1260\n305\n"},
     "pva0.load", {"core": "1"}, 3.05),
    ("nvidia,tegra234", {"sys/devices/platform/a/b/1588.nvdla1/power/runtime_status": "active\n"},
     "dla1.powered", {}, 100),
    ("rockchip,rk3568", {"proc/rknpu/load": "NPU load:  5%\n"}, "npu.load", {}, 5),
    ("rockchip,rk3576", {"proc/rknpu/load": "NPU load:  Core0: 10%, Core1: 30%,\n"},
     "npu.load", {}, 20),
    ("rockchip,rk3588", {"proc/rkrga/load": "scheduler[1]: rga3_core1\r\n\t load = 6%\r\n"},
     "rga.load", {"core": "1"}, 6),
    ("rockchip,rk3588", {"proc/rkrga/load": "scheduler[2]: rga2\n\t load = 24\n"},
     "rga.load", {"core": "2"}, 24),
    ("rockchip,rk3588", {"sys/class/devfreq/fb000000.gpu-mali/load": "37@600000000Hz\n"},
     "gpu.load", {}, 37),
    ("rockchip,rk3588", {"sys/class/devfreq/fb000000.gpu-panthor/cur_freq": "600000000\n"},
     "gpu.frequency", {"device": "fb000000.gpu-panthor"}, 6e8),
    ("nvidia,tegra234", {DEBUG + "pva0/vpu_stats": "512\n3768\n1260\n305\n"},
     "pva0.load", {}, 7.825),
    ("rockchip,rk3399", {"sys/class/misc/mali0/device/utilisation": "41\n"}, "gpu.load", {}, 41),
    ("fsl,imx8mm", {DEBUG + "gc/load": "core      : 0\nload      : 9%\n\nNo counters.\n"},
     "gpu.load", {"core": "0"}, 9),
    ("qcom,kona", {KGSL + "gpu_busy_percentage": "8 %\n"}, "gpu.load", {}, 8),
    ("ti,am625", {DEBUG + "pvr/status": PVR.replace("37", "110")},
     "gpu.load", {"device": "0"}, 100),
    ("ti,am625", {DEBUG + "pvr/status": PVR + "DM Utilisation:  VM0\n      3D:   21%   0%\n"},
     "gpu.stage_load", {"stage": "3D"}, 21),
    ("any", {INA + "name": "ina226\n", INA + "power1_input": "2500000\n"},
     "hwmon.ina226.power1", {}, 2.5),
    ("any", {INA + "name": "ina3221\n", INA + "in2_input": "5000\n", INA + "curr2_input": "300\n"},
     "hwmon.ina3221.power2", {}, 1.5),
    ("any", {**ZONE, "sys/class/thermal/thermal_zone1/type": "soc\n",
             "sys/class/thermal/thermal_zone1/temp": "-5500\n"},
     "thermal.soc", {"instance": "1"}, -5.5),
    ("any", {"sys/devices/system/cpu/cpu10/cpufreq/scaling_cur_freq": "1800000\n"},
     "cpu.frequency", {"core": "10"}, 1.8e9),
    ("any", {"proc/meminfo": "MemTotal: 1000 kB\nMemFree: 5 kB\nMemAvailable:  400 kB\n"},
     "ram.memory", {}, 600 * 1024),
])
def test_other_layouts(tmp_path, compatible, files, name, labels, value):
    result = stat(board(tmp_path, compatible, files), "--period", "20ms")
    assert counter(result, name, **labels)["mean"] == pytest.approx(value)


@pytest.mark.parametrize("dead", [0, 1, 2])
def test_each_powervr_device_keeps_its_id(tmp_path, dead):
    status = "Driver Status:   OK\n" + "".join(
        f"\nDevice ID: {device}:128\nFirmware Status: "
        + ("DEAD\n" if device == dead else f"OK\nGPU Utilisation: 3{device}%\n   3D: 2{device}%\n")
        for device in range(3))
    result = stat(board(tmp_path, "ti,am625", {DEBUG + "pvr/status": status}))
    assert "DEAD" in counter(result, "gpu.load", device=str(dead))["reason"]
    assert counter(result, "gpu.load", device=str(dead))["mean"] is None
    for device in {0, 1, 2} - {dead}:
        assert counter(result, "gpu.load", device=str(device))["last"] == 30 + device
        stage = counter(result, "gpu.stage_load", device=str(device), stage="3D")
        assert stage["last"] == 20 + device


@pytest.mark.parametrize("compatible, files, name, reason", [
    ("any", {**ZONE, "sys/class/thermal/thermal_zone0/temp": "-256000\n"}, "thermal.soc", "is off"),
    ("any", {**ZONE, "sys/class/thermal/thermal_zone0/temp": "4 5\n"}, "thermal.soc", "'4 5'"),
    ("qcom,kona", {KGSL + "gpubusy": "      0       0\n"}, "gpu.load", "asleep"),
    ("nvidia,tegra234", {DEBUG + "bpmp/debug/clk/emc/rate": "0\n"}, "ddr.frequency", "gives 0 Hz"),
    ("any", {"sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq": "0\n"},
     "cpu.frequency", "gives 0 Hz"),
    ("qcom,kona", {KGSL + "temp": "-2147483648\n"}, "gpu.temperature", "zones"),
    ("qcom,qcm6490", {KGSL + "temp": "0\n"}, "gpu.temperature", "zones"),
    ("nvidia,tegra210", {"sys/class/thermal/thermal_zone4/type": "PMIC-Die\n",
                         "sys/class/thermal/thermal_zone4/temp": "50000\n"},
     "thermal.PMIC-Die", "fixed 50 C"),
    ("ti,am625", {DEBUG + "pvr/status": PVR.replace("37%", "-")}, "gpu.load", "'-'"),
    ("rockchip,rk3588", {"sys/class/devfreq/dmc/load": ""}, "ddr.load", "is empty"),
    ("rockchip,rk3588", {"sys/class/devfreq/fdab0000.npu/load": "100@1000000000Hz\n"},
     "npu.load", "there is no /sys/kernel/debug/rknpu/load"),
    ("nvidia,tegra210", {"sys/kernel/actmon_avg_activity/mc_all": "184000\n"}, "ddr.load", "root"),
    ("fsl,imx8mp", {DEBUG + "gc/clk": "query gpu1 clock fail.\n"}, "npu.frequency", "clock fail"),
    ("any", {INA + "name": "ina3221\n", INA + "in1_label": "VDD\n", INA + "in1_enable": "0\n",
             INA + "curr1_input": "0\n", INA + "in1_input": "0\n"}, "rail.VDD", "disabled"),
])
def test_unknown_comes_with_its_reason(tmp_path, compatible, files, name, reason):
    found = named(stat(board(tmp_path, compatible, files))["counters"], name)
    assert found["mean"] is None and reason in found["reason"]


def test_impossible_reading_is_null_and_quoted_and_spoils_no_other(tmp_path):
    result = stat(board(tmp_path, "rockchip,rk3588",
                        {"proc/rknpu/load": "NPU load:  Core0: 4294967%, Core1:  7%,\n"}))
    assert counter(result, "npu.load", core="0")["mean"] is None
    assert counter(result, "npu.load")["mean"] is None
    assert counter(result, "npu.load", core="1")["mean"] == 7
    assert [each for each in result["findings"] if "'Core0: 4294967%'" in each["text"]]


@pytest.mark.parametrize("path, texts, name, labels, extremes", [
    ("proc/stat", ["cpu  9 0 0 9 0 0 0\ncpu0 9 0 0 9 5 0 0\n", "cpu0 10 0 1 15 7 0 0\n",
                   "cpu0 13 0 1 17 6 0 0\n"], "cpu.load", {"core": "0"}, (20, 75)),
    (DEBUG + "mali0/dvfs_utilization",
     [f"busy_time: {busy} idle_time: {idle} protm_time: 0\n"
      for busy, idle in [(2**32 - 10, 500), (20, 570), (1, 1), (51, 51)]],
     "gpu.load", {}, (30, 50)),
    ("sys/devices/platform/axi/1.v3d/gpu_stats",
     [f"queue\ttimestamp\tjobs\truntime\nrender\t{now}\t1\t{busy}\n"
      for now, busy in [(7_000_000_000_000, 10), (7_000_000_001_000, 260)]],
     "gpu.load", {"queue": "render"}, (25, 25)),
    (DEBUG + "gc/idle", [f"On:  {on} ns\nOff:  {off} ns\nIdle:  0 ns\nSuspend:  0 ns\n"
                         for on, off in [("999,000", "1,000"), ("1,000,000", "10,000")]],
     "gpu.powered", {}, (10, 10)),
    (DEBUG + "pvr/status", [PVR.replace("37", "99"), PVR], "gpu.load", {"device": "0"}, (37, 37)),
])
def test_totals_wraps_restarts_and_first_readings(tmp_path, path, texts, name, labels, extremes):
    found = counter(stat_while(tmp_path, path, texts), name, **labels)
    assert (found["min"], found["max"]) == pytest.approx(extremes)


@pytest.mark.parametrize("device_tree", [{}, {"proc/device-tree/compatible": "acme,unheard-of\0"}])
@pytest.mark.parametrize("path, text, name, value", [
    (DEBUG + "rknpu/load", "NPU load:  25%\n", "npu.load", 25),
    ("proc/mpp_service/load", "fdbd0000.rkvenc-core load: 12.50%\n", "codec.load", 12.5),
    ("sys/class/devfreq/dmc/load", "7@528000000Hz\n", "ddr.load", 7),
    ("sys/devices/gpu.0/load", "420\n", "gpu.load", 42),
    ("sys/class/devfreq/17000000.ga10b/device/load", "420\n", "gpu.load", 42),
    (DEBUG + "bpmp/debug/clk/emc/rate", "204000000\n", "ddr.frequency", 204e6),
])
def test_a_vendors_own_paths_need_no_device_tree(tmp_path, device_tree, path, text, name, value):
    root = tree(tmp_path, {path: text, "proc/mpp_service/load_interval": "1000\n", **device_tree})
    assert named(stat(root)["counters"], name)["mean"] == pytest.approx(value)


def test_a_path_that_any_vendor_might_have_needs_a_device_tree(tmp_path):
    root = tree(tmp_path, {"sys/class/devfreq/1000.gpu/device/load": "42\n", **ZONE})
    assert "gpu.load" not in [each["name"] for each in stat(root)["counters"]]


def test_cpu_and_memory_of_this_machine():
    result = json.loads(run("stat", "-f", "json", "-e", "cpu.load,ram.memory", "--", "sh", "-c",
                            "timeout 0.3 sh -c 'while :; do :; done'; true").stdout)
    memory = dict(re.findall(r"(\w+): +(\d+) kB", Path("/proc/meminfo").read_text()))
    assert counter(result, "cpu.load")["max"] > 0
    assert 0 < counter(result, "ram.memory")["mean"] < int(memory["MemTotal"]) * 1024


def test_hung_read_holds_up_neither_other_files_nor_the_exit(tmp_path):
    tree(tmp_path, {"sys/class/thermal/thermal_zone0/type": "gpu\n",
                    "sys/class/thermal/thermal_zone1/type": "cpu\n"})
    os.mkfifo(tmp_path / "sys/class/thermal/thermal_zone0/temp")
    result = stat_while(tmp_path, "sys/class/thermal/thermal_zone1/temp",
                        [f"{degrees}000\n" for degrees in range(40, 50)])
    assert "hangs" in counter(result, "thermal.gpu")["reason"]
    assert [counter(result, "thermal.cpu")[key] for key in ("min", "max")] == [40, 49]


def test_read_that_disturbs_is_made_only_when_named(tmp_path):
    board(tmp_path, "fsl,imx8mp", {DEBUG + "gc/version": ""})
    load = tmp_path / DEBUG / "gc/load"
    os.mkfifo(load)
    assert "-e npu.load" in counter(stat(tmp_path), "npu.load")["reason"]
    load.unlink()
    result = stat_while(tmp_path, load, ["core : 1\nload : 58%\n"], "-e", "npu.load")
    assert [(each["name"], each["mean"]) for each in result["counters"]] == [("npu.load", 58)]


def test_switch_is_set_only_under_enable_and_put_back(tmp_path):
    board(tmp_path, "rockchip,rk3588", {"proc/mpp_service/load_interval": "0\n",
                                        "proc/mpp_service/load": "echo 1000 > load_interval\n"})
    switch = tmp_path / "proc/mpp_service/load_interval"
    assert "--enable" in named(listed("--root", tmp_path), "codec.load")["reason"]
    assert "--enable" in counter(stat(tmp_path), "codec.load")["reason"]
    output = run("stat", "--root", tmp_path, "--enable", "--", "cat", switch).stdout
    assert output.startswith("1000")
    assert switch.read_text().strip() == "0"


def test_the_example_in_the_manual_works(tmp_path):
    example = re.search(r"```json\n(.*?)```", (REPO / "docs/adding-a-board.md").read_text(), re.S)
    description = write(tmp_path / "acme.json", example[1])
    assert findings(description) == []
    tree(tmp_path, {DEBUG + "acme-npu/usage": "core 0: 412 permille\ncore 1: 100 permille\n"})
    run("record", "--root", tmp_path, "--describe", description, "--duration", "50ms", "-o",
        tmp_path / "a.mcap")
    assert counter(report(tmp_path / "a.mcap"), "npu.load", core="0")["mean"] == pytest.approx(41.2)


def test_users_rule_replaces_the_built_in_one_for_its_file(tmp_path):
    description = rules(tmp_path, {"engine": "Die", "quantity": "temperature",
                                   "path": "/sys/class/thermal/thermal_zone0/temp",
                                   "value": "value / 900"})
    result = stat(tree(tmp_path, ZONE), "--describe", description)
    assert {each["name"]: each["mean"] for each in result["counters"]} == {"die.temperature": 50}


@pytest.mark.parametrize("change, severity, text", [
    ({"value": "valeu / 10"}, "error", "'valeu'"),
    ({"path": "sys/x"}, "error", "must start with '/'"),
    ({"labels": {"core": "<core>"}}, "error", "'core'"),
    ({"pattern": "<value:hex>"}, "error", ":hex"),
    ({"unit": "permille"}, "error", "given in %"),
    ({"range": [5]}, "error", "lowest"),
    ({"engine": "<value>"}, "error", "'value'"),
    ({"sleep": {"device": "/dev<n>"}}, "error", "'n'"),
    ({"wrap_bits": 32}, "warning", "totals"),
    ({"patern": "x"}, "warning", "'pattern'"),
])
def test_lint(tmp_path, change, severity, text):
    description = rules(tmp_path, {"engine": "X", "quantity": "load", "path": "/x", **change})
    (finding,) = findings(description)
    assert finding[2] == severity and text in finding[3]


@pytest.mark.parametrize("filler, second, lost", [(100_000, 77, False), (262_133, None, True)])
def test_a_large_file_is_read_whole_or_is_a_loss(tmp_path, filler, second, lost):
    description = rules(tmp_path, {"engine": "A", "quantity": "load", "path": "/a",
                                   "pattern": "c<n> <value>", "labels": {"core": "<n>"}})
    tree(tmp_path, {"a": f"c0 11\n{'x' * filler}\nc1 77\n"})
    result = stat(tmp_path, "--describe", description)
    means = {each["labels"]["core"]: each["mean"] for each in result["counters"]}
    assert (means["0"], means.get("1")) == (11, second)
    assert ("limit of 256 KiB" in str(result["losses"])) == lost


def test_gators_filesystem_counters(tmp_path):
    def event(name, more):
        return f'<event counter="filesystem_{name}" title="t" name="n" class="absolute" {more}/>'

    tree(tmp_path, {"a": "0x10\n", "b": "one 010\ntwo 7\n"})
    description = write(tmp_path / "events.xml", '<events><category name="Files">' + "".join([
        event("plain", 'path="/a" multiplier="0.5"'),
        event("octal", 'path="/b" regex="one ([0-9]+)"'),
        event("present", 'path="/b" regex="two"'),
        event("unmatched", 'path="/b" regex="three ([0-9]+)"'),
        event("missing", 'path="/c"'),
        event("pathless", ""),
        event("invalid", 'path="/b" regex="("'),
    ]) + "</category></events>")
    result = stat(tmp_path, "--describe", description)
    assert {each["name"][11:]: each["mean"] for each in result["counters"]} == {
        "plain": 8, "octal": 8, "present": 1, "unmatched": None, "missing": None, "invalid": None}
    items = listed("--root", tmp_path, "--describe", description)
    assert "needs an absolute 'path'" in named(items, "filesystem_pathless")["reason"]


def test_damaged_layouts_and_packets_never_crash(tmp_path):
    rule = json.dumps({"engine": "A", "quantity": "load", "path": "/a", "mean": True,
                       "pattern": "...c<n> <v>", "labels": {"core": "<n>"}, "with": {"w": "b"},
                       "totals": {"t": "v"}, "value": "t / w"})
    layout = (b"\2\0\0\0" + mcap.sized("/a") + mcap.sized("/b") + mcap.sized(rule) + bytes(8)
              + b"\2\0\0\0\0\0\0\0\1\0\0\0" + bytes(4))
    chance = random.Random(1)

    def spoil(data, times):
        data = bytearray(data)
        for _ in range(times):
            data[chance.randrange(len(data))] = chance.choice(b"\0\1\2\xff9<>. \n")
        return bytes(data)

    for damage in [0] * 2 + [1] * 20:
        packets = [bytes(12) + mcap.sized(f"c0 {n * 10} c1 {n}")
                   + b"\1" + bytes(11) + mcap.sized("2") for n in range(100)]
        messages = [mcap.message(1, n, n * 1000, b"\0" + spoil(packet, n > 3))
                    for n, packet in enumerate(packets)]
        data = mcap.capture(mcap.stream(1, "files", "files/1", spoil(layout, damage)), *messages)
        result = run("report", "-f", "json", "-", stdin=data, status=(0, 1) if damage else 0)
        assert damage or counter(json.loads(result.stdout), "a.load", core="1")["min"] == 0.5
