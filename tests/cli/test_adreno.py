"""Both live paths of the Adreno source, against the stand-in of tests/adreno.py."""

import pytest
from adreno import CORES, PEAK_HZ, Board, rate_of
from harness import json_lines, named, report, run, shared, write
from live import data_losses, made_up_board

both_drivers = pytest.mark.parametrize("driver", ["msm", "kgsl"])
BUSY = "SP.PERF_SP_BUSY_CYCLES"


def counters(result):
    return {item["name"]: item for item in result["counters"] if item["source"] == "adreno"}


def figure(counter):
    return counter["rate"] if counter["kind"] == "amount" else counter["mean"]


def assert_rates(board, result, names, rel=1e-3):
    assert {name: item["rate"] for name, item in counters(result).items()} == pytest.approx(
        {name: board.rate(name) for name in names}, rel=rel)


def rotated(result):
    return {name for name, item in counters(result).items() if "rotated" in item["method"]}


def symbols(path, table, chip_id, value):
    return write(path, {"socscope_board": 1, "symbols": {table: {hex(chip_id): value}}})


def expected_metrics(board):
    """Mesa's formulas over one second, written apart from the built-in ones."""
    old, new = board.chip == "a6xx", board.chip == "a8xx"

    def x(name, pipe=""):
        group, rest = name.split("_", 1)
        part = {"RBBM": "US_", "PC": "S_", "TSE": "BE_"}.get(group, "") if new else ""
        return board.rate(f"{pipe}{group.replace('CMPDECMP', 'CMP')}.PERF_{group}_{part}{rest}")

    def both(name):
        return x(name) + (0 if old else x(name, "BV_"))

    busy = x("CP_BUSY_CYCLES" if old else "RBBM_STATUS_MASKED")
    cores, sp = CORES[board.chip], x("SP_BUSY_CYCLES")
    whole = cores * PEAK_HZ if old else 2 * cores * busy
    alu = (both("SP_VS_STAGE_FULL_ALU_INSTRUCTIONS") + x("SP_FS_STAGE_FULL_ALU_INSTRUCTIONS")
           + x("SP_FS_STAGE_HALF_ALU_INSTRUCTIONS") / 2)
    beats = x("UCHE_VBIF_READ_BEATS_TP")
    shares = {
        "busy": busy / PEAK_HZ, "shaders_busy": sp / whole,
        "alu_working": x("SP_ALU_WORKING_CYCLES") / sp / 2,
        "efu_working": x("SP_EFU_WORKING_CYCLES") / sp / (2 if old else 1),
        "alu_capacity": alu / sp / (64 if old else 128),
        "texture_l1_miss": both("TP_L1_CACHELINE_MISSES") / both("TP_L1_CACHELINE_REQUESTS"),
        "texture_l2_miss": beats / x("UCHE_READ_REQUESTS_TP") * (0.5 if old else 2),
        "texture_stall": both("SP_STALL_CYCLES_TP") / whole,
        "vertex_stall": both("PC_STALL_CYCLES_VFD") / (whole if old else busy),
        "memory_stall": x("UCHE_STALL_CYCLES_ARBITER") / (whole if old else 4 * busy),
        "primitives_rejected": x("TSE_TRIVAL_REJ_PRIM") / x("TSE_INPUT_PRIM"),
        "primitives_clipped": x("TSE_CLIPPED_PRIM") / x("TSE_INPUT_PRIM"),
        "lrz_killed": 1 - x("LRZ_VISIBLE_PIXEL_AFTER_LRZ") / x("LRZ_TOTAL_PIXEL"),
    }
    rest = {
        "clock": x("CP_ALWAYS_COUNT"), "vertices": both("PC_VS_INVOCATIONS"),
        "fragments": 4 * x("HLSQ_QUADS") if old else x("SP_PIXELS"),
        "preemptions": x("CP_NUM_PREEMPTIONS") / (1 if old else 2),
        "shader_read": 32 * x("UCHE_VBIF_READ_BEATS_SP"),
        "vertex_read": 32 * x("UCHE_VBIF_READ_BEATS_VFD"),
        "l2_read": 32 * (x("UCHE_VBIF_READ_BEATS_CH0") + x("UCHE_VBIF_READ_BEATS_CH1")),
    }
    if not old:
        shares |= {"shaders_stalled": x("SP_NON_EXECUTION_CYCLES") / whole,
                   "texture_busy": x("TP_BUSY_CYCLES") / whole,
                   "instruction_miss": both("SP_ICL1_MISSES") / both("SP_ICL1_REQUESTS")}
        rest |= {"texture_read": 32 * (beats + x("CMPDECMP_VBIF_READ_DATA")),
                 "l2_writeback": 64 * x("UCHE_EVICTS"),
                 "l2_write": 32 * (x("UCHE_VBIF_WRITE_BEATS_CH0") + x("UCHE_VBIF_WRITE_BEATS_CH1"))}
    return {**{f"adreno.{name}": 100 * value for name, value in shares.items()},
            **{f"adreno.{name}": value for name, value in rest.items()}}


def by_default(driver):
    """KGSL's counters wake the GPU, so they need a flag."""
    return ["--enable"] * (driver == "kgsl")


def test_kgsl_is_not_woken_unless_asked(tmp_path):
    result = Board(tmp_path, "kgsl").stat()
    assert not counters(result)
    assert any("wakes the GPU" in note["text"] for note in result["notes"])


@both_drivers
def test_the_default_metrics(tmp_path, driver):
    board = Board(tmp_path, driver)
    result = board.stat(*by_default(driver))
    found, expected = counters(result), expected_metrics(board)
    assert {name: figure(item) for name, item in found.items()} == pytest.approx(
        {name: expected[name] for name in found}, rel=1e-3)
    assert [(found[name]["engine"], found[name]["quantity"], found[name]["unit"])
            for name in ("adreno.clock", "adreno.busy")] == [
                ("GPU", "frequency", "Hz"), ("GPU", "load", "%")]
    assert all("unconfirmed" in item["method"] for item in found.values())
    assert not rotated(result) and not data_losses(result)
    assert counters(board.stat("-e", "adreno")).keys() == found.keys()
    assert "unconfirmed" in board.run("stat", "--duration", "100ms", *by_default(driver)).stdout


@pytest.mark.parametrize("chip", CORES)
def test_every_metric_in_one_pass(tmp_path, chip):
    board = Board(tmp_path, "msm", chip)
    result = board.stat("-M", "adreno")
    assert {name: figure(item) for name, item in counters(result).items()} == pytest.approx(
        expected_metrics(board), rel=1e-3)
    assert not rotated(result)
    assert all("unconfirmed" in item["description"] for item in board.listed("adreno.*").values())


@pytest.mark.parametrize("chip, ports", [("a7xx", 2), ("a8xx", 4)])
def test_only_kgsl_counts_the_memory_bus(tmp_path, chip, ports):
    found = counters(Board(tmp_path / "k", "kgsl", chip).stat("-M", "adreno.total_*"))
    for name, numbers in ("read", [34, 35, 112, 113]), ("write", [46, 47, 124, 125]):
        assert found[f"adreno.total_{name}"]["rate"] == pytest.approx(
            32 * sum(rate_of("GBIF", code) for code in numbers[:ports]), rel=0.01)
    assert "only KGSL" in Board(tmp_path / "m", "msm", chip).refusal("-M", "adreno.total_read")


@both_drivers
@pytest.mark.parametrize("chip", ["a7xx", "a8xx"])
def test_countables_of_both_pipes_in_any_order(tmp_path, driver, chip):
    board = Board(tmp_path, driver, chip)
    names = [BUSY, "BV_" + BUSY, "CP.PERF_CP_ALWAYS_COUNT", "SP.PERF_SP_PIXELS"]
    result = board.stat("-e", ",".join(names).lower(), "-e", BUSY)
    assert_rates(board, result, names)
    assert {item["method"] for item in counters(result).values()} == {"Adreno counter"}


@pytest.mark.parametrize("chip_id, clock_code, pipes", [
    (0x06030001, 0, 1), (0x07000200, 0, 1), (0x07030001, 0, 2), (0xffff43051401, 0, 2),
    (0x144050a31, 1, 2)])
def test_chip_detection(tmp_path, chip_id, clock_code, pipes):
    found = Board(tmp_path, "msm", chip_id=chip_id).listed("*.PERF_CP_ALWAYS_COUNT")
    assert [(item["code"], item["available"]) for item in found.values()] == [
        (clock_code, True)] * pipes


def test_a_board_file_adds_a_chip(tmp_path):
    board = Board(tmp_path, "msm", "a8xx", chip_id=0x45000000)
    assert "0x45000000 is no known" in board.refusal("-M", "adreno.busy")
    known = ["--describe", symbols(tmp_path / "a.json", "adreno.generation", 0x45000000, "A8XX")]
    assert "number of shader cores" in board.refusal(*known, "-M", "adreno.shaders_busy")
    found = counters(board.stat(*known))
    assert "adreno.busy" in found and "adreno.shaders_busy" not in found
    known += ["--describe", symbols(tmp_path / "b.json", "adreno.shader_cores", 0x45000000, "8")]
    assert counters(board.stat(*known))["adreno.shaders_busy"]["mean"] == pytest.approx(
        expected_metrics(board)["adreno.shaders_busy"])


def test_a_metric_of_the_users_own(tmp_path):
    board = Board(tmp_path, "msm")
    path = write(tmp_path / "mine.json", {"socscope_board": 1, "items": [
        {"name": "per_core", "source": "adreno", "formula": f"{BUSY} / #shader_cores"},
        {"name": "twice", "source": "adreno", "formula": "2 * adreno.vertices"},
        {"name": "wrong", "source": "adreno", "formula": "SP.NONE"}]})
    found = counters(board.stat("--describe", path, "-M", "per_core,twice"))
    assert found["per_core"]["rate"] == pytest.approx(board.rate(BUSY) / 6, rel=1e-3)
    assert found["twice"]["rate"] == pytest.approx(
        2 * expected_metrics(board)["adreno.vertices"], rel=1e-3)
    assert "has no 'SP.NONE'" in board.refusal("--describe", path, "-M", "wrong")


@both_drivers
def test_with_the_vendors_files(tmp_path, driver):
    folder = shared("corpus/adreno/registers/adreno")
    board = Board(tmp_path, driver, "a8xx")
    own, other = (["--describe", folder / f"{chip}_perfcntrs.json"] for chip in ("a8xx", "a7xx"))
    found = counters(board.stat(*own, *other, "-e", BUSY, "-M", "adreno.busy"))
    assert found[BUSY]["rate"] == pytest.approx(board.rate(BUSY), rel=1e-3)
    assert found["adreno.busy"]["mean"] == pytest.approx(
        expected_metrics(board)["adreno.busy"], rel=1e-3)
    assert "this GPU is an A8XX" in board.refusal(*other, "-e", "RBBM.PERF_RBBM_STATUS_MASKED")


def test_metrics_can_be_planned_without_the_gpu():
    plan = run("plan", "--board", "adreno-a8xx", "-M", "adreno.busy").stdout
    assert "RBBM.PERF_RBBM_US_STATUS_MASKED" in plan


@both_drivers
@pytest.mark.parametrize("count", [13, 14])
def test_the_reserved_slot_is_left_alone(tmp_path, driver, count):
    board = Board(tmp_path, driver)
    names = board.names("CP", count)
    result = board.stat("-e", ",".join(names), duration="600ms")
    assert_rates(board, result, names, rel=0.01)
    assert bool(rotated(result)) == (count == 14) and not data_losses(result)


@both_drivers
def test_only_a_full_group_takes_turns(tmp_path, driver):
    board = Board(tmp_path, driver)
    names = board.names("RAS", 12)
    result = board.stat("-e", ",".join(names + [BUSY]), duration="1s")
    found = counters(result)
    assert_rates(board, result, names + [BUSY], rel=0.01)
    for name in names:
        assert 0 < found[name]["coverage"] < 0.7 and found[name]["ci95"] > 0
    if driver == "kgsl":
        assert rotated(result) == set(names) and found[BUSY]["coverage"] == 1
    else:
        assert found[BUSY]["coverage"] == pytest.approx(
            sum(found[name]["coverage"] for name in names) / 4, rel=0.01)


@both_drivers
def test_slots_that_others_hold(tmp_path, driver):
    board = Board(tmp_path, driver, fault="broken", held={"SP": 23, "PC": 8})
    names = board.names("SP", 2)
    result = board.stat("-e", ",".join(names), duration="600ms")
    assert_rates(board, result, names, rel=0.01)
    assert rotated(result) == set(names)
    assert "group PC has no free slot" in board.refusal("-M", "adreno.vertices")
    text = board.run("stat", "--duration", "100ms", *by_default(driver)).stdout
    assert "adreno.busy" in text and "left out, such as adreno.vertices" in " ".join(text.split())


def test_kgsl_shares_slots_and_knows_their_number(tmp_path):
    board = Board(tmp_path, "kgsl", held={"VSC": 2}, slots={"UCHE": 24})
    names = board.names("VSC", 2) + board.names("UCHE", 24)
    result = board.stat("-e", ",".join(names))
    assert_rates(board, result, names)
    assert not rotated(result)


def test_kgsl_reads_more_than_fits_one_call(tmp_path):
    board = Board(tmp_path, "kgsl", "a8xx")
    groups = {"SP": 24, "UCHE": 24, "TP": 12, "BV_SP": 12, "CP": 13, "PC": 8, "VFD": 8, "RB": 8}
    names = [name for group, count in groups.items() for name in board.names(group, count)]
    assert_rates(board, board.stat("-e", ",".join(names)), names, rel=0.1)


@pytest.mark.parametrize("driver, fault, period", [
    ("msm", "split", "2ms"), ("msm", "no_memory", "1ms"), ("kgsl", "stopped_clock", "100ms")])
def test_faults_that_cost_nothing(tmp_path, driver, fault, period):
    board = Board(tmp_path, driver, fault=fault)
    names = [BUSY, "TP.PERF_TP_BUSY_CYCLES"]
    result = board.stat("-e", ",".join(names), "--period", period)
    assert_rates(board, result, names, rel=0.1 if driver == "kgsl" else 1e-3)
    assert not data_losses(result)


@pytest.mark.parametrize("driver, fault, reason, most_coverage", [
    ("msm", "suspend", None, 0.75), ("msm", "full", "not read in time", 0.75),
    ("msm", "hang", "recovered from a hang", 0.999), ("msm", "collapse", "went backwards", 0.999),
    ("kgsl", "collapse", "went backwards", 0.999)])
def test_no_difference_is_formed_across_a_break(tmp_path, driver, fault, reason, most_coverage):
    board = Board(tmp_path, driver, fault=fault)
    result = board.stat("-e", BUSY, "-M", "adreno.busy", "--period", "20ms", duration="1s")
    found = counters(result)
    assert found[BUSY]["rate"] == pytest.approx(board.rate(BUSY), rel=1e-3)
    assert [found["adreno.busy"][key] for key in ("min", "max")] == pytest.approx(
        [expected_metrics(board)["adreno.busy"]] * 2, rel=1e-3)
    assert 0 < found[BUSY]["coverage"] < most_coverage
    assert [reason in loss["reason"] for loss in data_losses(result)] == [True] * bool(reason)


def test_no_estimate_reaches_across_a_suspend(tmp_path):
    board = Board(tmp_path, "msm", fault="suspend")
    result = board.stat("-e", ",".join(board.names("VSC", 3) + [BUSY]), duration="1200ms")
    whole = board.rate(BUSY) * result["duration_ns"] / 1e9
    assert 0.1 * whole < counters(result)[BUSY]["total"] < 0.75 * whole


@pytest.mark.parametrize("duration", ["20ms", "300ms"])
@pytest.mark.parametrize("selection", ["adreno", "VSC.*"])
def test_an_idle_gpu_is_unknown(tmp_path, selection, duration):
    board = Board(tmp_path, "msm", fault="idle")
    result = board.stat("-e", selection, duration=duration)
    assert {(figure(item), item["coverage"]) for item in counters(result).values()} == {(None, 0)}
    assert not data_losses(result)


def test_intervals_say_that_the_gpu_is_idle(tmp_path):
    board = Board(tmp_path, "msm", fault="idle")
    arguments = ["-M", "adreno.busy", "-I", "200", "--duration", "600ms"]
    lines = json_lines(board.run("stat", "-f", "json", *arguments).stdout)
    assert named(lines[0]["counters"], "adreno.busy")["mean"] is None
    assert "suspended" in board.run("stat", *arguments).stdout


@both_drivers
def test_a_rival_takes_the_counters_for_a_while(tmp_path, driver):
    board = Board(tmp_path, driver, fault="rival")
    names = board.names("VSC", 4) + [BUSY]
    output = board.run("stat", "-f", "json", "-e", ",".join(names), "-I", "1s", "--duration", "2s")
    intervals = json_lines(output.stdout)
    (loss,) = [loss for interval in intervals for loss in data_losses(interval)]
    assert "another pro" in loss["reason"]
    assert counters(intervals[1])[BUSY]["rate"] == pytest.approx(board.rate(BUSY), rel=0.01)


@pytest.mark.parametrize("driver, fault, message", [
    ("msm", "denied", "CAP_PERFMON; run as root"), ("msm", "busy", "another profiler"),
    ("msm", "old_kernel", "Linux 7.2"), ("msm", "no_tables", "no counters for this GPU"),
    ("msm", "shim", "descriptor 0, which is not new"), ("kgsl", "denied", "switched off")])
def test_refusals(tmp_path, driver, fault, message):
    board = Board(tmp_path, driver, fault=fault)
    assert message in board.refusal("-e", BUSY)
    text = board.run("stat", "--duration", "50ms", *by_default(driver)).stdout
    assert message in " ".join(text.split())
    if driver == "msm":
        assert message in board.listed("adreno.busy")["adreno.busy"]["reason"]


def test_a_description_with_more_slots_than_the_kernel(tmp_path):
    assert "group UCHE: the msm driver lacks" in Board(
        tmp_path, "msm", slots={"UCHE": 2}).refusal("-e", "UCHE.*")


def test_kgsls_switch_changes_only_under_enable(tmp_path):
    board = Board(tmp_path, "kgsl", switch="0")
    assert "--enable" in board.refusal("-e", BUSY)
    assert "--enable" in board.listed(BUSY)[BUSY]["reason"]
    assert board.switch.read_text() == "0\n"
    assert_rates(board, board.stat("-e", BUSY, "--enable"), [BUSY])
    assert board.switch.read_text() == "0"
    board.switch.unlink()  # as in older drivers
    assert_rates(board, board.stat("-e", BUSY), [BUSY])


def test_kgsl_without_its_list_of_clocks(tmp_path):
    board = Board(tmp_path, "kgsl")
    board.switch.with_name("gpu_available_frequencies").unlink()
    assert "highest clock" in board.refusal("-M", "adreno.busy")
    assert "adreno.clock" in counters(board.stat("-e", "adreno", duration="100ms"))


def test_boards_without_the_gpu(tmp_path):
    elsewhere = Board(tmp_path / "c", "msm")
    link = elsewhere.root / "sys/class/drm/renderD129/device/driver"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../bus/platform/drivers/panfrost")
    for board in (Board(tmp_path / "a", "msm_drm"), Board(tmp_path / "b", "msm", fault="no_gpu"),
                  elsewhere):
        assert "no Adreno GPU" in board.refusal("-M", "adreno.busy")
    result = run("stat", "--root", made_up_board(tmp_path / "d"), "--duration", "50ms")
    assert "adreno" not in (result.stdout + result.stderr).lower()


def test_a_capture_needs_no_device(tmp_path):
    board = Board(tmp_path, "msm", fault="suspend")
    capture = tmp_path / "gpu.mcap"
    board.run("record", "-o", capture, "-e", BUSY, "--period", "1ms", "--duration", "700ms")
    result = report(capture)
    assert_rates(board, result, [BUSY])
    assert 0 < counters(result)[BUSY]["coverage"] < 0.75
