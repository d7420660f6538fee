"""The perf source on the kernel's own i.MX8MP DDR driver, over traffic whose rates are known."""

import json

import pytest

from guest import ddr
from harness import named

TRAFFIC = ddr.SCENARIOS["camera"]
STAT = "socscope stat -f json"
ALL = "-M 'imx8mp_ddr_*' --duration 3s"
ONLINE = "/sys/devices/system/cpu/cpu1/online"
COMMANDS = {
    "stat": f"{STAT} {ALL}",
    "capture": f"socscope record {ALL} && socscope report -f json socscope.mcap",
    "default": f"{STAT} --duration 1s",
    "one master": f"{STAT} -M 'imx8mp_ddr_*.a53' -e imx8_ddr0/cycles/ --duration 1s",
    # The emulated Cortex-A53 has seven counters, of which the NMI watchdog holds one.
    "core": f"{STAT} -e cycles,r11,r1,r2,r3,r4,r5,r6,r7,r9 --duration 1s",
    "hotplug": f"{STAT} -I 200 -e cpu-clock,cs -M 'imx8mp_ddr_*.a53' -- sh -c"
               f" 'sleep 0.5; echo 0 >{ONLINE}; sleep 1; echo 1 >{ONLINE}; sleep 2.5'",
}


@pytest.fixture(scope="module")
def runs():
    commands = [f"({command}) 2>log || {{ cat log; exit 1; }}" for command in COMMANDS.values()]
    return dict(zip(COMMANDS, ddr.run(TRAFFIC, commands)))


@pytest.fixture(scope="module")
def outputs(runs):
    return {name: run.output for name, run in runs.items()}


def test_masters_are_estimated(runs):
    error, covered, width = ddr.summarise([ddr.score(runs[name]) for name in ("stat", "capture")])
    assert error < 1.5 and covered >= 85 and width < 5


def test_an_idle_master_is_not_zero(outputs):
    npu = ddr.counters(outputs["stat"])["imx8mp_ddr_read.npu"]
    assert npu["total"] is None and npu["reason"].startswith("not seen in ")


def test_the_board_needs_no_flags(outputs):
    cpu = ddr.counters(outputs["default"])["imx8mp_ddr_read.a53"]
    assert (cpu["engine"], cpu["unit"]) == ("CPU", "bytes")
    assert cpu["rate"] == pytest.approx(150e6, rel=0.2)


def test_what_fits_is_counted_exactly(outputs):
    counters = ddr.counters(outputs["one master"])
    for name, rate in ("imx8mp_ddr_write.a53", 60e6), ("imx8_ddr0/cycles/", 100e6):
        assert counters[name]["rate"] == pytest.approx(rate, rel=0.03)
        assert (counters[name]["coverage"], counters[name]["ci95"]) == (1, None)


def test_the_cpus_counters_are_rotated_too(outputs):
    counters = ddr.counters(outputs["core"])
    assert 0 < counters["r11"]["coverage"] < 1 and counters["r11"]["ci95"] > 0
    assert counters["r9"]["coverage"] > 0


def test_a_cpu_may_go_offline_and_return(outputs):
    reports = [json.loads(line) for line in outputs["hotplug"].splitlines() if line]
    assert any("offline" in loss["reason"] for report in reports for loss in report["losses"])
    cpus = [round(named(report["counters"], "cpu-clock")["rate"] / 1e9) for report in reports[:-1]]
    assert 1 in cpus and cpus[-1] == 2
    rate = named(reports[-2]["counters"], "imx8mp_ddr_read.a53")["rate"]
    assert rate == pytest.approx(150e6, rel=0.2)


def test_a_byte_counter_does_not_overflow_between_samples():
    """The model's counter sticks at 4 GiB, which this master moves in about half a second."""
    (run,) = ddr.run("0x70:8e9:1e9",
                     [f"{STAT} -M 'imx8mp_ddr_*.3d' --period 2s --duration 4s 2>/dev/null"])
    assert ddr.counters(run.output)["imx8mp_ddr_read.3d"]["rate"] == pytest.approx(8e9, rel=0.05)


@pytest.fixture(scope="module")
def busy():
    """With no flags, so the other sources are sampled too."""
    policies = "cut -d' ' -f41 /proc/$!/task/*/stat | grep -cv '^0$' || true"
    commands = {
        "idle": f"{STAT} --duration 1s 2>/dev/null",
        "loaded": f"{ddr.LOAD}; {STAT} --duration 5s 2>/dev/null",
        "nice": f"sh -c 'renice -n 1 -p $$; {STAT} --duration 1s 2>/dev/null'",
        "load ends": f"{STAT} --duration 7s >/dev/null 2>&1 & sleep 1; {policies}; killall spin;"
                     f" sleep 5.5; {policies}",
    }
    return dict(zip(commands, ddr.run(ddr.SCENARIOS["varied"], list(commands.values()),
                                      GUEST_CPUS=1)))


def test_varied_frames_are_estimated_on_a_busy_cpu(busy):
    error, covered, width = ddr.summarise([ddr.score(busy["loaded"])])
    assert error < 3 and covered >= 80 and width < 7


def test_real_time_priority_is_taken_only_while_it_is_needed(busy):
    assert "busy CPU" not in busy["idle"].output
    assert "switched them at real-time priority" in busy["loaded"].output
    assert "kept the priority that it was started with" in busy["nice"].output
    assert busy["load ends"].output.split() == ["1", "0"]  # threads that have it
