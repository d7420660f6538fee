"""Clocks, their limits and governors: as figures, and as evidence beside a cause."""

import re

from harness import report, run, stat, tree
from made_traces import MS, trace_line


def big_and_little(root):
    files = {"sys/class/devfreq/fb000000.gpu/" + name: text for name, text in {
        "cur_freq": "200000000", "max_freq": "400000000", "governor": "simple_ondemand",
        "available_frequencies": "200000000 800000000 400000000"}.items()}
    for core, (capacity, limit) in enumerate([(400, 600000), (400, 600000), (1024, 1800000)]):
        files.update({f"sys/devices/system/cpu/cpu{core}/{name}": text for name, text in {
            "cpu_capacity": capacity, "cpufreq/scaling_cur_freq": 408000,
            "cpufreq/scaling_max_freq": limit, "cpufreq/cpuinfo_max_freq": 1800000,
            "cpufreq/scaling_governor": "powersave"}.items()})
    return tree(root, {name: f"{text}\n" for name, text in files.items()})


def levels(result, quantity):
    return [(counter["engine"], *counter["labels"].values(), counter["last"], counter["peak"])
            for counter in result["counters"] if counter["quantity"] == quantity]


def test_limits_governors_and_little_cores_are_recorded_by_default(tmp_path):
    result = stat("--root", big_and_little(tmp_path), "--duration", "50ms")
    assert levels(result, "frequency_limit") == [
        ("CPU", "0", "powersave", 600e6, 1.8e9), ("CPU", "1", "powersave", 600e6, 1.8e9),
        ("CPU", "2", "powersave", 1.8e9, 1.8e9),
        ("GPU", "fb000000.gpu", "simple_ondemand", 400e6, 800e6)]
    assert levels(result, "capacity") == [("CPU", core, 100 * 400 / 1024, None) for core in "01"]
    assert result["findings"] == []


def test_top_shows_only_the_limits_that_hold_a_clock_back(tmp_path):
    text = run("top", "--root", big_and_little(tmp_path), "-n", 1, "-I", 200).stdout
    assert re.search(r"^THROTTLE CPU limit 600 MHz of 1.80 GHz  GPU limit 400 MHz of 800 MHz$",
                     text, re.M)
    assert "COUNTER" not in text


def test_traced_clocks_get_the_engine_that_their_name_suggests():
    text = "".join(trace_line(n * MS, "clk_set_rate", f"{name} {n + 1}000000") for n, name in
                   enumerate(["clk_isp0_core", "disp_cc_pclk", "cclk_emmc"]))
    text += trace_line(9 * MS, "cpu_frequency_limits", "min=408000 max=600000 cpu_id=4")
    result = report("-", stdin=text.encode())
    assert levels(result, "frequency") == [
        ("ISP", "clk_isp0_core", 1e6, None), ("Display", "disp_cc_pclk", 2e6, None),
        (None, "cclk_emmc", 3e6, None)]
    assert levels(result, "frequency_limit") == [("CPU", "4", 600e6, None)]
