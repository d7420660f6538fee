"""The perf source, on this kernel's software events and on made-up PMUs that stand on them."""

import csv
import io
import json
import os
import subprocess
import sys

import pytest

from harness import PROGRAM, json_lines, named, report, run, stat, tree
from page_data import page_data

DEVICES = "sys/bus/event_source/devices"
SOFTWARE = 1


@pytest.fixture
def allowed():
    result = run("stat", "-e", "cs", "--duration", "1ms", status=(0, 1))
    if result.returncode:
        pytest.skip(result.stderr)


def make_tree(root, files):
    files = {"sys/devices/system/cpu/present": "0", f"{DEVICES}/software/type": SOFTWARE, **files}
    return tree(root, {path: f"{text}\n" for path, text in files.items()})


def board(path, **sections):
    path.write_text(json.dumps({"socscope_board": 1, **sections}))
    return path


def metric(name, formula, **members):
    return {"name": name, "source": "perf", "formula": formula, **members}


@pytest.fixture
def bus(tmp_path):
    """A PMU with one slot, whose `ticks` and `tocks` count CPU 0's nanoseconds."""
    root = make_tree(tmp_path / "root", {f"{DEVICES}/bus0/{name}": text for name, text in {
        "type": SOFTWARE, "cpumask": 0, "format/event": "config:0-7", "events/ticks": "event=0",
        "events/tocks": "event=1", "events/never": "event=8", "events/kilo": "event=0",
        "events/kilo.scale": "1e-3", "events/kilo.unit": "things"}.items()})
    description = board(tmp_path / "bus.json", pmus=[{"name": "bus", "slots": 1}], items=[
        metric("bus_bytes", "bus0@ticks@ * 2", unit="bytes", engine="Bus", peak=8e9),
        metric("bus_ratio", "bus0@ticks@ / bus0@tocks@", scale=100, unit="%"),
        metric("bus_idle", "bus0@never@", unit="bytes")])
    return "--root", root, "--describe", description


def test_page_faults_of_a_command_are_counted(allowed):
    touch = "import mmap; m = mmap.mmap(-1, 4096 * 20000); m[::4096] = bytes(20000)"
    found = stat("-e", "faults,{cpu-clock,cs}", "--", sys.executable, "-c", touch)
    faults, clock = named(found["counters"], "faults"), named(found["counters"], "cpu-clock")
    assert faults["total"] >= 20000
    assert (faults["kind"], faults["coverage"], faults["ci95"]) == ("amount", 1, None)
    assert clock["rate"] == pytest.approx(os.cpu_count() * 1e9, rel=0.05)
    assert "whole system" in run("stat", "-e", "cs", "--duration", "1ms").stdout


def test_every_interval_has_every_counter(allowed):
    text = run("stat", "-I", 50, "-e", "{cpu-clock,cs}", "--duration", "230ms", "-f", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    times = {name: [row["time_ns"] for row in rows if row["name"] == name]
             for name in ("cpu-clock", "cs")}
    assert times["cs"] == times["cpu-clock"] and len(times["cs"]) >= 2


def test_terms_scales_and_names(allowed, bus):
    found = stat(*bus, "-e", "bus0/kilo/,bus0/event=0,name=raw/,ticks", "--duration", "100ms")
    kilo, raw = named(found["counters"], "bus0/kilo/"), named(found["counters"], "raw")
    assert raw["total"] == named(found["counters"], "ticks")["total"]
    assert raw["rate"] == pytest.approx(1e9, rel=0.05)
    assert (kilo["total"], kilo["unit"]) == (pytest.approx(raw["total"] / 1000), "things")


def test_sysfs_serves_a_name_that_is_described_for_other_hardware(allowed, bus, tmp_path):
    other = board(tmp_path / "other.json", items=[
        {"name": "ticks", "source": "perf", "kind": "event", "pmu": "other", "terms": "event=1"}])
    counters = stat(*bus, "--describe", other, "-e", "ticks", "--duration", "20ms")["counters"]
    assert named(counters, "ticks")["total"] > 0


def test_counters_that_do_not_fit_are_rotated(allowed, bus):
    counters = stat(*bus, "-M", "bus_*", "--duration", "1s")["counters"]
    moved, idle = named(counters, "bus_bytes"), named(counters, "bus_idle")
    assert moved["rate"] == pytest.approx(2e9, rel=0.1)
    assert 0 < moved["coverage"] < 0.9 and moved["ci95"] > 0
    assert (moved["engine"], moved["unit"], moved["peak"]) == ("Bus", "bytes", 8e9)
    assert named(counters, "bus_ratio")["mean"] == pytest.approx(100, rel=0.1)
    assert idle["total"] is None and idle["reason"].startswith("not seen in ")
    assert idle["coverage"] > 0


def test_each_interval_gets_its_own_estimate(allowed, bus):
    text = run("stat", *bus, "-M", "bus_*", "-I", 300, "--duration", "1s", "-f", "json").stdout
    first = named(json_lines(text)[0]["counters"], "bus_bytes")
    assert first["total"] == pytest.approx(2 * json_lines(text)[0]["duration_ns"], rel=0.3)


def test_a_capture_needs_no_description(allowed, bus, tmp_path):
    run("record", *bus, "-M", "bus_*", "--duration", "500ms", "-o", tmp_path / "bus.mcap")
    moved = named(report(tmp_path / "bus.mcap")["counters"], "bus_bytes")
    assert moved["rate"] == pytest.approx(2e9, rel=0.1) and moved["engine"] == "Bus"


def test_a_command_keeps_all_its_cpus(allowed, bus):
    result = run("stat", *bus, "-M", "bus_*", "--", "sh", "-c", "sleep 0.1; nproc")
    assert result.stdout.split()[0] == str(len(os.sched_getaffinity(0)))


def test_an_imx8mp_needs_no_flags(allowed, tmp_path):
    # Its event codes land in a word that software events ignore, so all count nanoseconds.
    root = make_tree(tmp_path, {f"{DEVICES}/imx8_ddr0/{name}": text for name, text in {
        "type": SOFTWARE, "cpumask": 0, "identifier": "i.MX8MP", "format/event": "config2:0-7",
        "format/axi_id": "config1:0-15", "format/axi_mask": "config1:16-31",
        "events/axid-read": "event=0x41", "events/axid-write": "event=0x42"}.items()})
    counters = stat("--root", root, "--duration", "100ms")["counters"]
    assert len([each for each in counters if each["quantity"] == "bandwidth"]) == 58
    gpu = named(counters, "imx8mp_ddr_read.3d")
    assert (gpu["engine"], gpu["unit"]) == ("GPU 3D", "bytes")
    assert named(counters, "context-switches")["total"] is not None
    assert gpu["peak"] is None

    make_tree(root, {"proc/device-tree/compatible": "fsl,imx8mp-evk\0fsl,imx8mp\0"})
    slower = "--describe", board(tmp_path / "slower.json", memory={"peak": 12.8e9})
    for arguments, peak in ((), 16e9), (slower, 12.8e9):
        counters = stat("--root", root, *arguments, "--duration", "100ms")["counters"]
        assert named(counters, "imx8mp_ddr_read.3d")["peak"] == peak


def test_gator_counters(allowed, tmp_path):
    (tmp_path / "events.xml").write_text(
        '<category name="Software"><event counter="PERF_COUNT_SW_CPU_CLOCK" title="Clock"'
        ' name="CPU Clock" multiplier="0.5"/></category>')
    counters = stat("--describe", tmp_path / "events.xml", "-e", "PERF_COUNT_SW_*,cpu-clock",
                    "--duration", "50ms")["counters"]
    assert named(counters, "PERF_COUNT_SW_CPU_CLOCK")["total"] == pytest.approx(
        named(counters, "cpu-clock")["total"] / 2)


@pytest.mark.parametrize("flag, term, message", [
    ("-e", "contxt-switches", "did you mean 'context-switches'"),
    ("-M", "bus_btyes", "did you mean 'bus_bytes'"),
    ("-e", "bus0/tickz/", "did you mean 'ticks'"),
    ("-e", "bas0/ticks/", "did you mean 'bus0'"),
    ("-e", "bus0/event=256/", "too wide"),
    ("-e", "cs:D", "modifier 'D'"),
    ("-e", "cycles", "no PMU for its CPU"),
    ("-e", "imx8_ddr0/cycles/", "no PMU 'imx8_ddr0'"),
    ("-M", "imx8mp_ddr_*", "no imx8_ddr PMU; on hardware that has one, load its driver"),
])
def test_a_bad_name_gets_its_cause(bus, flag, term, message):
    error = run("stat", *bus, flag, term, "--duration", "1ms", status=1).stderr
    assert message in error


def test_missing_permission_gets_its_remedy():
    with open("/proc/sys/kernel/perf_event_paranoid") as file:
        if int(file.read()) <= 0:
            pytest.skip("anyone may count on this machine")
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    result = subprocess.run([*drop, PROGRAM, "stat", "-e", "cs", "true"], capture_output=True,
                            text=True)
    assert result.returncode == 1
    assert "CAP_PERFMON" in result.stderr and "perf_event_paranoid=0" in result.stderr


def test_a_copied_pmu_is_not_taken_for_this_machines_of_that_type(allowed, tmp_path):
    root = make_tree(tmp_path, {f"{DEVICES}/far0/{name}": text for name, text in {
        "type": 8, "cpumask": 0, "format/event": "config:0-7", "events/ticks": "event=0"}.items()})
    result = run("stat", "--root", root, "-e", "far0/ticks/", "--duration", "10ms", status=1)
    assert "far0 under --root is a copy" in result.stderr


def test_exports_carry_estimates_and_their_glimpses(allowed, bus, tmp_path):
    capture = tmp_path / "bus.mcap"
    run("record", *bus, "-M", "bus_*", "--duration", "500ms", "-o", capture)
    rows = list(csv.DictReader(io.StringIO(run("export", "-f", "csv", capture).stdout)))
    moved = [row for row in rows if row["name"] == "bus_bytes"]
    assert {row["state"] for row in moved if row["kind"] == "amount"} == {"estimated"}
    assert sum(float(row["value"]) for row in moved if row["kind"] == "amount") == pytest.approx(
        named(report(capture)["counters"], "bus_bytes")["total"])
    assert [row for row in moved if row["kind"] == "glimpse"]
    assert {row["value"] for row in rows
            if (row["name"], row["kind"]) == ("bus_idle", "amount")} == {""}
    assert "bus_bytes" in [track["name"] for track in page_data(capture)["tracks"]]
    assert b"bus_bytes" in run("export", "-f", "perfetto", capture, binary=True).stdout


def test_time_and_constants_need_no_counter(tmp_path):
    path = tmp_path / "metrics.json"
    path.write_text(json.dumps([{"MetricName": "twice", "MetricExpr": "#num_cpus * 2"}]))
    selection = "--describe", path, "-e", "duration_time", "-M", "twice"
    result = stat(*selection, "--duration", "150ms")
    assert named(result["counters"], "twice")["mean"] == 2 * os.cpu_count()
    time = named(result["counters"], "duration_time")
    assert time["unit"] == "ns"
    assert time["total"] == pytest.approx(result["duration_ns"], rel=0.2)
    run("plan", *selection)
    assert "whole system" in run("stat", "-e", "user_time", "true", status=1).stderr


def test_time_beside_counters_at_perfs_long_option_for_intervals(allowed):
    lines = json_lines(run("stat", "-f", "json", "-e", "cs,duration_time",
                           "--interval-print", "100", "--duration", "350ms").stdout)
    assert len(lines) > 1
    for name in "cs", "duration_time":
        assert named(lines[0]["counters"], name)["total"] > 0


@pytest.mark.parametrize("soc, enhanced, name, available", [
    ("imx8mp", 1, "imx8mp_ddr_read.npu", True), ("imx8mp", 0, "imx8mp_ddr_read.npu", False),
    ("imx8mn", 0, "imx8mn_ddr_read.all", True)])
def test_the_device_tree_stands_in_for_an_identifier(tmp_path, soc, enhanced, name, available):
    make_tree(tmp_path, {f"{DEVICES}/imx8_ddr0/{path}": text for path, text in {
        "type": SOFTWARE, "cpumask": 0, "caps/enhanced_filter": enhanced,
        "format/event": "config:0-7", "format/axi_id": "config1:0-15",
        "format/axi_mask": "config1:16-31", "events/axid-read": "event=0x41"}.items()})
    tree(tmp_path, {"proc/device-tree/compatible": f"maker,board\0fsl,{soc}\0"})
    items = json.loads(run("list", "--root", tmp_path, "-f", "json", name).stdout)
    assert any(item["available"] for item in items) == available


@pytest.mark.parametrize("scale, size", [
    ("9.536743164e-07", 1), ("6.103515625e-5", 64), ("3.05176e-5", 32), ("1e-6", 1)])
def test_a_rounded_scale_in_mebibytes(tmp_path, scale, size):
    make_tree(tmp_path, {f"{DEVICES}/ddr0/{path}": text for path, text in {
        "type": SOFTWARE, "format/event": "config:0-4", "events/bytes": "event=1",
        "events/bytes.unit": "MB", "events/bytes.scale": scale}.items()})
    (item,) = json.loads(run("list", "--root", tmp_path, "-f", "json", "ddr0/*").stdout)
    assert (item["scale"], item["unit"]) == (pytest.approx(size, rel=1e-12), "bytes")


def test_a_read_too_late_for_a_narrow_counter_is_a_loss(allowed, bus, tmp_path):
    narrow = board(tmp_path / "narrow.json", pmus=[{"name": "bus", "slots": 1, "overflow_ms": 50}])
    result = stat(*bus, "--describe", narrow, "-e", "bus0/ticks/", "--period", "10s", "--", "sh",
                  "-c", "kill -STOP $PPID; sleep 0.2; kill -CONT $PPID")
    assert "may have overflowed" in str(result["losses"])
