import csv
import errno
import json
import random
import struct
import time

import pytest

from harness import dump, named, report, run, shared
from mali_video import (BITSTREAM, DOWN, FRAME, INPUT, MESSAGE, MV500, MVX, OUTPUT, RPC, SESSION,
                        UP, Driver, Log)
from served import PRELOAD, measuring

CASES = ["a_mvx_decode60", "b_mvx_two_sessions", "c_mvx_late_gap", "c2_mvx_torn", "d_mv500_v1",
         "e_mv500_v2"]
GATOR = "ARM_Mali-V500_"
MS = 10**6


def value(counter):
    return counter["total" if counter["kind"] == "amount" else "last"]


def gator(result, *names):
    values = [value(named(result["counters"], GATOR + name)) for name in names]
    return values if len(names) > 1 else values[0]


def by_label(result, name, label):
    return {int(item["labels"][label]): item for item in result["counters"] if item["name"] == name}


def busy_ns(result, name):
    cores = by_label(result, GATOR + name, "core")
    return [cores[core]["total"] for core in range(8)]


def report_of(*records, arguments=()):
    return report("-", *arguments, stdin=b"".join(records))


def text_of(*records):
    return " ".join(run("report", "-", stdin=b"".join(records)).stdout.split())


def own_losses(result):
    return [loss["reason"] for loss in result["losses"]
            if loss["source"] == "mali_video"]


@pytest.mark.parametrize("case", CASES)
def test_vectors(case):
    log = shared(f"vectors/mali-video/{case}.bin")
    expected = json.loads(log.with_suffix(".expected.json").read_text())
    result = report(log)
    assert len(dump(log)) == expected["records"]
    assert {name: value(named(result["counters"], name))
            for name in expected["counters"]} == expected["counters"]
    assert len({item["name"] for item in result["counters"] if GATOR in item["name"]}) == 28
    assert bool(result["losses"]) == case.startswith("c")
    if case.startswith("c"):
        assert gator(result, "cnt6", "evn1", "cnt12", "cnt13", "cnt14", "cnt15") == [None] * 6
    if case == "d_mv500_v1":
        assert "unconfirmed" in named(result["counters"], GATOR + "cnt19")["method"]
        return
    for name, ticks in json.loads(log.with_suffix(".activity.json").read_text()).items():
        assert [round(ns * 18.75e6 / 1e9) for ns in busy_ns(result, name[len(GATOR):])] == ticks


def test_the_vendors_description_changes_no_figure():
    log = shared("vectors/mali-video/b_mvx_two_sessions.bin")
    described = report(log, "--describe", shared("corpus/gator/old/events-Mali-V500.xml"))
    assert described["counters"] == report(log)["counters"]


def test_reports_give_tasks_on_cores_and_honour_the_clock_rate():
    log = Log()
    records = [log.decode_frame() for _ in range(4)]
    result = report_of(*records)
    pipe = named(result["engines"], "Mali video pipe")
    assert (pipe["tasks"], pipe["busy_ns"], pipe["capacity"]) == (4, 4 * MS, 2)
    assert named(result["engines"], "Mali video parse")["busy_ns"] == 0.4 * MS
    assert busy_ns(result, "act1") == pytest.approx([0, 4 * MS, 0, 0, 0, 0, 0, 0])
    assert "runs at 300 MHz" in text_of(*records)
    faster = report_of(*records, arguments=("--clock-rate", 600_000_000))
    assert busy_ns(faster, "act1")[1] == pytest.approx(2 * MS)


def test_impossible_times_are_skipped_stage_by_stage():
    log = Log()
    result = report_of(log.report(parse=(0, 5000)), log.report(cores=(8, 1)),
                       log.report(pipe=(3000, 2999)), log.report(parse=(2**32 - 875, 1000)))
    assert gator(result, "cnt7") == 4
    assert sum(busy_ns(result, "act0")) == pytest.approx(0.2 * MS)
    assert sum(busy_ns(result, "act1")) == pytest.approx(2 * MS)


def test_each_session_has_its_own_rates_over_its_own_life():
    log = Log()
    records = [log.decode_frame() for _ in range(10)]
    log.now_ns += 10**9
    records += [log.decode_frame(report=False, session=0x1000) for _ in range(5)]
    result = report_of(*records)
    frames = by_label(result, "mali_video.session.frames", "session")
    assert (frames[1]["total"], frames[1]["rate"]) == (10, pytest.approx(10 / 0.049))
    assert frames[2]["total"] is None
    assert by_label(result, "mali_video.session.frame_buffers", "session")[2]["total"] == 5
    assert by_label(result, "mali_video.session.read", "session")[1]["total"] == 50_000


@pytest.mark.parametrize("magic, switches", [
    (MVX, ["group/session", "perf/enable"]),
    (MV500, ["no_hash_pointers", "firmware option 5"]),
])
def test_what_the_log_cannot_give_is_unknown_with_its_switch(magic, switches):
    log = Log(magic)
    records = log.text("Session created.", session=0x5ee0), log.decode_frame(report=False)
    result = report_of(*records)
    assert gator(result, "cnt6", "evn1", "cnt7", "evn2", "cnt17", "cnt20") == [None] * 6
    assert busy_ns(result, "act0") == [None] * 8
    assert gator(result, "cnt1", "cnt16") == [1, 0]
    assert all(switch in text_of(*records) for switch in switches)


def test_empty_reports_count_frames_and_nothing_else():
    result = report_of(Log().message(MESSAGE, UP, 2016, struct.pack("<I", 3) + bytes(56)))
    assert gator(result, "cnt7", "cnt19") == [1, None]


def test_an_encoders_bits_are_not_bits_consumed():
    log = Log()
    result = report_of(log.message(INPUT, DOWN, FRAME), log.report())
    assert gator(result, "cnt17", "cnt19") == [0, 5000]


def test_only_the_four_markers_end_a_session():
    log = Log()
    start = log.message(INPUT, DOWN, BITSTREAM)
    assert gator(report_of(start, log.text("v4l2: Destroy session.")), "cnt6", "cnt13") == [None, 1]
    assert gator(report_of(start, log.text("Destroy session.")), "cnt6", "cnt13") == [0, 0]


def test_messages_that_must_be_ignored():
    log = Log()
    result = report_of(
        log.message(INPUT, DOWN, BITSTREAM, size=4), log.message(INPUT, DOWN, BITSTREAM, major=4),
        log.message(RPC, DOWN, BITSTREAM), log.message(INPUT, DOWN, 3003), log.record(1, b"\0\2"),
        log.message(MESSAGE, DOWN, 14, major=1), log.message(MESSAGE, UP, 4, major=1),
        log.message(OUTPUT, UP, FRAME, major=3))
    assert gator(result, "cnt1", "cnt4", "cnt8", "cnt9", "cnt12", "cnt16") == [0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("garbage", [b"\xee" * 8, b"\xee" * 9001])
def test_a_trailer_repairs_a_depth_after_a_gap(garbage):
    log = Log(MV500)
    result = report_of(log.message(INPUT, DOWN, BITSTREAM, depth=1), garbage,
                       log.message(INPUT, DOWN, BITSTREAM, b"odd", depth=6))
    assert gator(result, "cnt1", "cnt13", "cnt12") == [2, 6, None]
    assert len(result["losses"]) == 1


def test_a_long_silence_is_noted():
    log = Log()
    first = log.decode_frame()
    log.now_ns += 7200 * 10**9
    result = report_of(first, log.decode_frame())
    assert "jumps ahead" in str(result["notes"]) and gator(result, "cnt7") == 2


def test_a_wall_clock_that_is_set_back_does_not_fold_the_timeline():
    log = Log()
    first = log.decode_frame()
    log.now_ns -= 3600 * 10**9
    result = report_of(first, log.decode_frame())
    assert (result["duration_ns"], gator(result, "cnt7")) == (8 * MS, 2)


def test_sessions_past_the_limits_still_count_in_the_totals():
    log = Log()
    result = report_of(*(log.message(INPUT, DOWN, BITSTREAM, session=n) for n in range(1100)))
    assert gator(result, "cnt1", "cnt5") == [1100, 1100]
    assert len(result["losses"]) == 2


def test_random_damage_never_crashes():
    log, chooser = Log(MV500), random.Random(3)
    damaged = bytearray(b"".join(
        log.firmware() + log.text("Session created.") + log.decode_frame(depth=1)
        for _ in range(300)))
    for _ in range(6000):
        damaged[chooser.randrange(len(damaged))] = chooser.choice([0, 1, 2, 3, 127, 128, 255])
    assert report_of(damaged)["losses"]
    assert dump("-", stdin=bytes(damaged))


STAT = ("stat", "-e", "mali_video", "-f", "json")


@pytest.mark.parametrize("magic, folder", [(MV500, "mve"), (MVX, "amvx/log"), (MVX, "amvx_if/log")])
def test_live_drops_the_replayed_past_and_changes_no_switch(tmp_path, magic, folder):
    with Driver(tmp_path, magic, folder) as driver:
        before = driver.switches()
        driver.play_session(300, session=0x7000)
        with measuring(driver, tmp_path, "stat", "-f", "json") as outcome:
            driver.play_session(20)
            assert driver.switches() == before
    assert gator(outcome.report, "cnt1", "cnt4", "cnt5", "cnt12") == [20, 20, 1, 0]
    assert gator(outcome.report, "cnt6", "cnt7") == [None, None]
    assert own_losses(outcome.report) == []


def test_enable_sets_the_switches_and_puts_them_back(tmp_path):
    with Driver(tmp_path) as driver:
        driver.set("firmware_interface/severity", "1")
        before = driver.switches()
        refusal = run(*STAT, "--duration", "50ms", "--root", tmp_path, env=PRELOAD, status=1)
        assert "--enable" in refusal.stderr
        with measuring(driver, tmp_path, *STAT, "--enable") as outcome:
            assert driver.switches()["perf/enable"] == "3"
            assert driver.switches()["firmware_interface/severity"] == "3"
            driver.play_session(20)
        assert driver.switches() == before
    assert gator(outcome.report, "cnt6", "evn1", "cnt7", "cnt19") == [0, 1, 20, 100_000]


def test_a_switch_that_fails_undoes_the_others(tmp_path):
    with Driver(tmp_path) as driver:
        driver.set("firmware_interface/severity", "1")
        (driver.home / "group/session/drain").unlink()
        before = driver.switches()
        failure = run(*STAT, "--enable", "--root", tmp_path, env=PRELOAD, status=1)
        assert "session/drain" in failure.stderr
        assert driver.switches() == before


@pytest.mark.parametrize("ring_size", [65536, 262144])
@pytest.mark.parametrize("lands_on_a_record", [False, True])
def test_live_overrun_is_a_loss(tmp_path, ring_size, lands_on_a_record):
    record_size = 64 if lands_on_a_record else 72
    with Driver(tmp_path, ring_size=ring_size) as driver:
        with measuring(driver, tmp_path, *STAT) as outcome:
            driver.write(driver.log.firmware() + driver.log.message(INPUT, DOWN, BITSTREAM))
            driver.wait_until_drained()
            driver.write(driver.log.message(INPUT, DOWN, BITSTREAM, bytes(record_size - 40)) * 5000)
    assert gator(outcome.report, "cnt1", "cnt13") == [1 + ring_size // record_size, None]
    assert ["overwritten" in reason for reason in own_losses(outcome.report)] == [True]


def test_a_session_that_was_already_running_has_unknown_queues(tmp_path):
    with Driver(tmp_path) as driver, measuring(driver, tmp_path, *STAT) as outcome:
        driver.write(driver.log.decode_frame())
    assert gator(outcome.report, "cnt7", "cnt12") == [1, None]


def test_live_read_error_is_a_loss(tmp_path):
    with Driver(tmp_path) as driver, measuring(driver, tmp_path, *STAT) as outcome:
        driver.play_session(3)
        driver.wait_until_drained()
        driver.read_error = errno.EIO
    assert gator(outcome.report, "cnt1") == 3
    assert ["Input/output" in reason for reason in own_losses(outcome.report)] == [True]


def test_a_capture_keeps_the_selection_and_the_monotonic_time(tmp_path):
    capture = tmp_path / "out.mcap"
    with Driver(tmp_path) as driver:
        with measuring(driver, tmp_path, "record", "-e", GATOR + "cnt[17]", "-o", capture):
            before_ns = time.monotonic_ns()
            driver.write(driver.log.decode_frame())
            after_ns = time.monotonic_ns()
    result, records = report(capture), dump(capture)
    assert {item["name"]: item["total"] for item in result["counters"]} == {
        GATOR + "cnt1": 1, GATOR + "cnt7": 1}
    assert [record["fields"]["session"] for record in records] == [SESSION] * 5
    assert before_ns - 50 * MS < result["start_ns"] + records[0]["time_ns"] < after_ns + 50 * MS


def test_list_says_which_switch_a_counter_needs(tmp_path):
    def listed(name):
        items = run("list", "-f", "json", "--root", tmp_path, GATOR + "*", env=PRELOAD).stdout
        return named(json.loads(items), GATOR + name)

    with Driver(tmp_path) as driver:
        assert listed("cnt1")["available"]
        assert not listed("cnt7")["available"] and "perf/enable" in listed("cnt7")["reason"]
        assert "group/session" in listed("cnt6")["reason"]
        driver.set("perf/enable", "1")
        assert listed("cnt7")["available"]


def test_refusals_name_the_cause_and_the_remedy(tmp_path):
    def refusal():
        return run(*STAT, "--root", tmp_path, env=PRELOAD, status=1).stderr

    assert "no mv500 or amvx video driver" in refusal()
    (tmp_path / "sys/module/amvx").mkdir(parents=True)
    assert "mount -t debugfs" in refusal()
    with Driver(tmp_path) as driver:
        driver.open_error = errno.EACCES
        assert "Permission denied; run as root" in refusal()


@pytest.mark.parametrize("frames", [5, 9, 13])
def test_a_short_last_interval_joins_the_one_before(frames):
    log = Log()
    data = log.text("hello") + b"".join(log.decode_frame() for _ in range(frames))
    rows = csv.DictReader(run("export", "-f", "csv", "-", stdin=data).stdout.splitlines())
    amounts = [row for row in rows if row["kind"] == "amount" and row["value"]]
    assert min(int(row["duration_ns"]) for row in amounts) >= 10 * MS
    assert sum(float(row["value"]) for row in amounts if row["name"] == GATOR + "cnt7") == (
        gator(report_of(data), "cnt7")) == frames
