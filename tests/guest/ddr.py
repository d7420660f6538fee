"""Traffic for the emulated DDR controller, and the scoring of estimates against it."""

import json
from statistics import median
from typing import NamedTuple

from guest.machine import boot

SEPARATOR = "@@next"
TRUTH = "cat /sys/kernel/debug/ddr_truth"
# Every CPU gets this many threads that never sleep.
LOAD = "for i in $(seq $((4 * $(nproc)))); do spin & done"

# Each master's AXI id, as the kernel's perf events for the i.MX8MP have it.
MASTERS = {
    "a53": 0x00, "supermix": 0x20, "3d": 0x70, "2d": 0x71, "lcdif1": 0x68, "lcdif2": 0x69,
    "isi1": 0x6a, "isi2": 0x6b, "isi3": 0x6c, "isp1": 0x6d, "isp2": 0x6e, "dewarp": 0x6f,
    "vpu1": 0x7c, "vpu2": 0x7d, "vpu3": 0x7e, "npu": 0x73, "usb1": 0x78, "usb2": 0x79,
    "pci": 0x7a, "hdmi_hrv_mwr": 0x74, "hdmi_lcdif": 0x75, "hdmi_hdcp": 0x76, "audio_dsp": 0x41,
    "audio_sdma2_per": 0x62, "audio_sdma2_burst": 0x63, "audio_sdma3_per": 0x64,
    "audio_sdma3_burst": 0x65, "audio_sdma_pif": 0x66,
}

# As boards/ddr/board.sh describes them.
SCENARIOS = {
    "steady": "0x00:100e6:50e6 0x70:400e6:200e6 0x71:40e6:20e6 0x68:500e6:0 0x7c:80e6:60e6"
              " 0x73:30e6:10e6",
    "camera": "0x00:150e6:60e6 0x6a:0:190e6:33.333:0.5 0x6d:250e6:250e6:33.333:0.4"
              " 0x7e:180e6:60e6:33.367:0.3 0x68:500e6:0:16.667:0.6 0x70:300e6:200e6:16.683:0.2"
              " 0x78:2e6:1e6",
    "busy": "0x00:300e6:120e6 0x23:20e6:20e6 0x70:400e6:250e6:16.683:0.4"
            " 0x71:120e6:120e6:16.661:0.2 0x68:500e6:0:16.667:0.6 0x75:250e6:0:16.672:0.6"
            " 0x6a:0:190e6:33.333:0.5 0x6b:0:90e6:33.341:0.5 0x6d:200e6:200e6:33.333:0.4"
            " 0x6f:120e6:120e6:33.322:0.3 0x7c:150e6:100e6:33.367:0.3 0x7e:180e6:60e6:33.350:0.3"
            " 0x73:250e6:80e6:100:0.5 0x78:30e6:10e6 0x7a:40e6:60e6:10:0.3 0x65:1e6:1e6",
    "varied": "0x00:150e6:60e6:11:1:0.7 0x6a:0:190e6:33.333:0.5 0x6d:250e6:250e6:33.333:0.4"
              " 0x7e:180e6:60e6:33.367:0.3:0.7 0x68:500e6:0:16.667:0.6"
              " 0x70:300e6:200e6:16.683:0.2:0.7 0x78:2e6:1e6:7:0.5:0.7",
    "other": "0x00:120e6:80e6:7:1:0.4 0x6b:0:150e6:40:0.35 0x69:370e6:0:20:0.7"
             " 0x7d:160e6:120e6:41.708:0.25:0.5 0x70:350e6:200e6:11.111:0.45:0.3"
             " 0x73:200e6:60e6:142:0.4 0x79:20e6:40e6:8:0.2",
    "stretched": "0x00:200e6:90e6:9:0.6:0.7:1 0x6a:0:190e6:33.333:0.5 0x68:500e6:0:16.667:0.6"
                 " 0x70:350e6:250e6:16.683:0.35:0.7:1 0x7c:150e6:100e6:40:0.25:0.7:1"
                 " 0x73:250e6:80e6:66.7:0.4:0.3:1",
    "crowded": "0x00:300e6:120e6:11:1:0.7 0x23:20e6:20e6 0x70:400e6:250e6:16.683:0.4:0.7"
               " 0x71:120e6:120e6:16.661:0.2:0.7 0x68:500e6:0:16.667:0.6 0x75:250e6:0:16.672:0.6"
               " 0x6a:0:190e6:33.333:0.5 0x6b:0:90e6:33.341:0.5 0x6d:200e6:200e6:33.333:0.4"
               " 0x6f:120e6:120e6:33.322:0.3 0x7c:150e6:100e6:33.367:0.3:0.7"
               " 0x7e:180e6:60e6:33.350:0.3:0.7 0x73:250e6:80e6:100:0.5:0.3"
               " 0x78:30e6:10e6:7:0.5:0.7 0x7a:40e6:60e6:10:0.3:0.7 0x65:1e6:1e6",
}


class Score(NamedTuple):
    error: float  # the sum of all masters' absolute errors, as a share of the traffic
    covered: list[bool]  # whether each interval holds the truth
    widths: list[float]  # relative half-widths, for masters with 2 % of the traffic or more


class Run(NamedTuple):
    output: str
    truth: dict[str, float]  # each master's metrics while the command counted, in bytes per second


def read_truth(text: str) -> dict[str, float]:
    rates = {f"imx8mp_ddr_{way}.{name}": 0.0 for name in MASTERS for way in ("read", "write")}
    names = {number: name for name, number in MASTERS.items()}
    for line in text.splitlines():
        number, read, write, length_ns = map(int, line.split())
        name = "supermix" if number >> 4 == 2 else names[number]
        rates[f"imx8mp_ddr_read.{name}"] += read * 1e9 / max(length_ns, 1)
        rates[f"imx8mp_ddr_write.{name}"] += write * 1e9 / max(length_ns, 1)
    return rates


def run(traffic: str, commands: list[str], **settings) -> list[Run]:
    """Runs the commands in one boot. The settings are the environment of `run`."""
    script = [line for command in commands
              for line in (command, f"echo {SEPARATOR}", TRUTH, f"echo {SEPARATOR}")]
    parts = boot("ddr", script, DDR_TRAFFIC=traffic, **settings).split(SEPARATOR + "\n")
    return [Run(output, read_truth(truth)) for output, truth in zip(parts[::2], parts[1::2])]


def error(expected: dict[str, float], rates: dict[str, float]) -> float:
    return sum(abs(rates[name] - rate) for name, rate in expected.items()) / sum(expected.values())


def counters(report: str) -> dict[str, dict]:
    return {counter["name"]: counter for counter in json.loads(report)["counters"]}


def score(measured: Run) -> Score:
    """A master that has traffic but was not seen counts as 0, and as not covered."""
    found, expected = counters(measured.output), measured.truth
    covered, widths = [], []
    for name, rate in expected.items():
        counter = found[name]
        if not rate:
            continue
        width = counter["ci95"] / counter["total"] * counter["rate"] if counter["ci95"] else 0
        covered.append(abs((counter["rate"] or 0) - rate) <= width)
        if rate >= 0.02 * sum(expected.values()):
            widths.append(width / rate)
    return Score(error(expected, {name: found[name]["rate"] or 0 for name in expected}), covered,
                 widths)


def summarise(scores: list[Score]) -> tuple[float, float, float]:
    """The mean error, the share of intervals that cover, and their median half-width, in %."""
    covered = [each for one in scores for each in one.covered]
    return (100 * sum(one.error for one in scores) / len(scores),
            100 * sum(covered) / len(covered),
            100 * median(width for one in scores for width in one.widths))
