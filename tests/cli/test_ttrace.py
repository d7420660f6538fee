import errno
import random
import struct
import time

import pytest

from harness import dump, json_lines, named, report, run, shared
from served import PRELOAD, measuring
from ttrace import ENTER, EXIT, INTERRUPT, KICK, NONE, POWER, Kmsg, Trace, block, log_of

CASES = ["a_small", "b_wrapped", "c_tswrap", "d_two_dumps", "e_sync8", "f_types", "g_lossy"]
MS = 10**6


def items(*arguments, **options):
    return [{"ts": record["raw_time"], **record["fields"]}
            for record in dump(*arguments, **options)]


def expected(name):
    return json_lines(shared(f"vectors/ttrace/{name}.expected.jsonl").read_text())


def report_of(lines, *arguments):
    return report("-", *arguments, stdin=log_of(lines))


def counter(result, name, **labels):
    wanted = {key: str(value) for key, value in labels.items()}
    return named([item for item in result["counters"]
                  if {key: str(value) for key, value in item["labels"].items()} == wanted],
                 "ttrace." + name)


def span(result, name, pid):
    return named([item for item in result["spans"] if item["pid"] == pid], name)


def steady(kicks=5, **options):
    """A kick of 10 ms every 20 ms."""
    trace = Trace(**options)
    for _ in range(kicks):
        trace.kick(100, takes_us=10_000)
        trace.now_us += 10_000
    return trace


@pytest.mark.parametrize("case", CASES)
def test_vector_logs_in_every_style(case):
    logs = sorted(shared("vectors/ttrace").glob(f"{case}.*.txt"))
    assert logs
    results = []
    for log in logs:
        assert items(log) == expected(case), log.name
        results.append({**report(log), "inputs": None})
    assert all(result == results[0] for result in results)
    assert bool(results[0]["losses"]) == (case == "g_lossy")
    assert results[0]["engines"] == []


def test_vector_ring_images():
    images = sorted(shared("vectors/ttrace").glob("*.bin"))
    assert images
    for image in images:
        assert items(image) == [{**item, "pid": None} for item in expected(image.stem)], image.name


def test_vector_time_is_unwrapped_across_rings():
    assert report(shared("vectors/ttrace/c_tswrap.dmesg.txt"))["duration_ns"] == 178 * MS


@pytest.mark.parametrize("case", CASES[:-1])
def test_vector_spans_and_flips_count_each_item_once(case):
    result = report(shared(f"vectors/ttrace/{case}.dmesg.txt"))
    once = {(item["pid"], item["uid"], item["ts"]): item for item in expected(case)}.values()
    for pid in {item["pid"] for item in once}:
        own = sorted((item for item in once if item["pid"] == pid), key=lambda item: item["uid"])
        calls = [item["class"] for item in own
                 if item["token"] == "DOKICK" and item["class"].startswith("FUNCTION")]
        flips = sum(item["token"] == "COMMAND_TYPE" and item["data"] == [0] for item in own)
        if calls:
            orphans = calls[0] == "FUNCTION_EXIT"
            assert span(result, "KICK.DOKICK", pid)["count"] == (
                calls.count("FUNCTION_ENTER") + orphans)
        if flips:
            assert counter(result, "flips", pid=pid)["total"] == flips


def test_lost_lines_never_make_up_an_item():
    lines = shared("vectors/ttrace/a_small.dmesg.txt").read_text().splitlines()
    truth = [{**item, "pid": None} for item in expected("a_small")]
    data_lines = [at for at, line in enumerate(lines) if "(TTB-" in line]
    chooser = random.Random(1)
    for _ in range(15):
        first, count = chooser.choice(data_lines), chooser.randint(1, 6)
        kept = [line for at, line in enumerate(lines)
                if not (first <= at < first + count and at in data_lines)]
        found = [{**item, "pid": None} for item in items("-", stdin=log_of(kept))]
        assert all(item in truth for item in found)
        assert len(truth) - 2 * count - 1 <= len(found) < len(truth)


def test_the_users_header_alone_gives_the_names():
    header = shared("corpus/ttrace/ttrace_tokens.h")
    log = shared("vectors/ttrace/c_tswrap.dmesg.txt")
    first = {item["uid"]: item for item in items(log, "--describe", header)}
    for item in expected("c_tswrap"):
        assert first[item["uid"]]["group"] == (5 if item["group"] == "MODOBJ" else item["group"])


def test_nested_spans_rates_and_levels():
    trace = steady()
    trace.kick(100, retried=True)
    trace.kick(100, last=False)
    result = report_of(trace.dump())
    assert result["duration_ns"] == 100 * MS
    assert span(result, "KICK.DOKICK", 100)["count"] == 7
    assert span(result, "KICK.DOKICK", 100)["run_ns"]["max"] == 10 * MS
    assert span(result, "KICK.DOKICK.command", 100)["run_ns"]["max"] == 0
    assert counter(result, "kicks", pid=100)["total"] == 6
    assert counter(result, "kicks", pid=100)["rate"] == pytest.approx(60)
    assert counter(result, "scenes", pid=100)["total"] == 5
    assert counter(result, "failed_kicks", pid=100)["total"] == 1
    assert counter(result, "core_clock")["last"] == 200e6
    assert counter(result, "outstanding", sync=7)["last"] == 3
    text = " ".join(run("report", "-", stdin=log_of(trace.dump())).stdout.split())
    assert "work on the CPU, timed in whole jiffies (10.0 ms here)" in text


def test_a_period_counts_only_its_own_kicks():
    trace = Trace()
    for _ in range(5):
        trace.kick(100)
        trace.now_us += 20_000
    assert counter(report_of(trace.dump(), "--time", "0.01,0.05"), "kicks", pid=100)["total"] == 2


def test_an_old_idle_ring_does_not_dilute_a_busy_rings_rate():
    trace = Trace()
    trace.number(37, POWER, 0, 1)
    trace.rings.update(steady(now_us=61_000_000, uid=5000).rings)
    assert counter(report_of(trace.dump()), "kicks", pid=100)["rate"] == pytest.approx(5 / 0.09)


def test_a_kick_that_never_returns_has_no_duration():
    trace = Trace()
    trace.kick(100, returns=False)
    trace.now_us += 5_000_000
    trace.kick(100, takes_us=10_000)
    kicks = span(report_of(trace.dump()), "KICK.DOKICK", 100)
    assert (kicks["count"], kicks["run_ns"]["max"]) == (2, 10 * MS)


@pytest.mark.parametrize("command_type, token, name, others", [
    (0, 7, "queue_reads", {}),
    (0, 7, "reads", {"queue_reads": None}),
    (1, 6, "writes", {}),
])
def test_inserts_are_linked_to_their_completions(command_type, token, name, others):
    trace = Trace()
    for pending in (2**32 - 1, 0):
        trace.insert(100, command_type, 53, **{name: (pending, 0)}, **others)
        trace.now_us += 10_000
    trace.complete(54, token, **{name: (1, 0)}, **others)
    for complete in (0, 1):
        trace.complete(53, token, **{name: (1, complete)}, **others)
        trace.now_us += 30_000
    latency = counter(report_of(trace.dump()), "queue_latency")
    assert (latency["count"], latency["min"], latency["max"]) == (2, 20 * MS, 40 * MS)


def test_uids_and_stamps_may_both_wrap():
    result = report_of(steady(now_us=2**32 - 30_000, uid=2**32 - 20).dump())
    assert result["duration_ns"] == 90 * MS
    assert counter(result, "kicks", pid=100)["total"] == 5


def test_the_jump_of_128_hz_jiffies_is_no_gap():
    trace = Trace()
    for jiffy in range(-4, 5):
        trace.now_us = jiffy % 2**32 * 7812.5
        trace.kick(100)
    assert report_of(trace.dump())["duration_ns"] == 62_500_000


def test_a_stamp_just_behind_its_predecessor_is_no_wrap():
    trace = steady()
    trace.now_us -= 20_000
    trace.kick(200)
    assert report_of(trace.dump())["duration_ns"] == 90 * MS


@pytest.mark.parametrize("filtered", [False, True])
def test_a_second_dump_repeats_records_but_not_figures(filtered):
    trace = steady(2)
    first, first_count = trace.dump(), trace.item_count()
    trace.kick(100, takes_us=10_000)
    lines = [line for line in first + trace.dump() if "TTB" in line or not filtered]
    records = dump("-", stdin=log_of(lines))
    assert len(records) == first_count + trace.item_count()
    assert records[first_count:2 * first_count] == records[:first_count]
    kicks = counter(report_of(lines), "kicks", pid=100)
    assert (kicks["total"], kicks["rate"]) == (3, pytest.approx(60))


def test_a_second_dump_fills_a_hole_in_the_first():
    lines = steady().dump()
    result = report_of(lines[:25] + lines[-24:] + lines)
    kicks = counter(result, "kicks", pid=100)
    assert span(result, "KICK.DOKICK", 100)["run_ns"]["mean"] == 10 * MS
    # The hole's edges cut two kicks, and no stretch of time counts twice.
    assert (kicks["total"], kicks["rate"]) == (3, pytest.approx(3 / 0.09))


def test_time_between_dumps_that_no_ring_covers_is_not_counted():
    lines = steady().dump() + steady(now_us=9_000_000, uid=9000).dump()
    result = report_of(lines)
    assert result["duration_ns"] == 8090 * MS
    assert counter(result, "kicks", pid=100)["rate"] == pytest.approx(10 / 0.18)


def test_dumps_from_two_boots_do_not_interleave():
    result = report_of(steady().dump() + steady(now_us=500_000, uid=3).dump())
    assert result["duration_ns"] == 180 * MS
    assert counter(result, "kicks", pid=100)["total"] == 10


def test_one_pid_may_own_two_blocks():
    ring = steady().rings[100]
    lines = block(100, b"".join(ring[18:])) + block(INTERRUPT, b"")
    result = report_of(lines + block(100, b"".join(ring[:18])))
    assert (result["duration_ns"], result["losses"]) == (90 * MS, [])
    assert counter(result, "kicks", pid=100)["total"] == 5


def test_a_span_is_not_paired_across_lost_lines():
    trace = Trace()
    for _ in range(2):
        trace.item(100, KICK, ENTER, 0)
        trace.item(100, KICK, EXIT, 0)
        trace.now_us += 1_000_000
    lines = trace.dump()
    del lines[-3:-1]
    result = report_of(lines)
    assert span(result, "KICK.DOKICK", 100)["count"] == 2
    assert not (span(result, "KICK.DOKICK", 100)["run_ns"] or {}).get("max")
    assert "missing" in result["losses"][0]["reason"]
    run("report", "--strict", "-", stdin=log_of(lines), status=1)


def test_an_unknown_type_is_passed_by_its_size():
    trace = Trace()
    trace.item(100, POWER, NONE, 1, b"\1\2\3\4", shape=4 << 16 | 0x4001)
    trace.item(100, 9, 77, 300)
    assert [(item["group"], item["class"], item["token"], item["data"])
            for item in items("-", stdin=log_of(trace.dump()))] == [
        ("POWER", "NONE", 1, [1, 2, 3, 4]), (9, 77, 300, [])]


@pytest.mark.parametrize("prefix", [
    "[   12.345678] ", "<6>[   12.345678] ", "6,1,12345678,-;", "Jan  1 00:06:52 evm kernel: ",
    "01-01 00:06:52.433     0     0 I ", "[Fri Dec 25 15:02:52 2026] ",
])
def test_the_dump_may_lie_far_into_a_log_saved_on_windows(prefix):
    trace = steady()
    lines = ["usb 1-1: new high-speed USB device number 3"] * 30_000 + trace.dump()
    text = b"\xef\xbb\xbf" + log_of(prefix + line for line in lines).replace(b"\n", b"\r\n")
    assert items("-", stdin=text) == items("-", stdin=log_of(trace.dump()))


@pytest.mark.parametrize("ending", [b"\r", b"\n\r", b"\r\r\n"])
def test_a_serial_consoles_line_endings(ending):
    log = log_of(steady().dump())
    assert items("-", stdin=log.replace(b"\n", ending)) == items("-", stdin=log)


def test_a_log_without_a_dump_says_what_the_driver_needs():
    assert "TTRACE=1" in run("report", "-", stdin=b"[ 1.5] PVR_K: loaded\n", status=1).stderr


def test_a_large_ring_image_and_one_with_wrong_offsets():
    trace = steady()
    ring = b"".join(trace.rings[100])
    image = struct.pack("<3I", len(ring), 0, len(ring)) + ring.ljust(8192, b"\xee")
    assert len(items("-", stdin=image)) == trace.item_count()
    failure = run("dump", "--source", "ttrace", "-", stdin=b"\4" + image[1:], status=1)
    assert "do not end at the write offset" in failure.stderr


@pytest.mark.parametrize("size", [4096, 8192])
@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("kept", [0, 333, 3277, -50])
def test_a_cut_ring_image_gives_its_whole_items(size, wrapped, kept):
    parts = steady().rings[100]
    used = sum(map(len, parts))
    read = size - sum(map(len, parts[:7])) if wrapped else 0
    ring, at, ends = bytearray(size), read, []
    for part in parts:
        ring[at:at + len(part)] = part
        ends.append(at + len(part))
        at = ends[-1] % size
    image = struct.pack("<3I", at, read, used) + ring
    whole, cut = items("-", stdin=image), image[:12 + kept % size]
    assert len(whole) == len(parts)
    assert items("-", stdin=cut) == [item for item, end in zip(whole, ends) if end <= kept % size]
    (loss,) = report("-", stdin=cut)["losses"]
    assert "cut short" in loss["reason"]


def test_zeros_are_not_a_cut_ring_image():
    assert "unknown kind of file" in run("report", "-", stdin=bytes(3000), status=1).stderr


def test_random_damage_never_crashes():
    trace = steady()
    trace.insert(100, 0, 53)
    trace.complete(53, queue_reads=(1, 1))
    chooser = random.Random(2)
    damaged = b""
    for _ in range(300):
        text = bytearray(log_of(trace.dump()))
        for _ in range(chooser.randint(1, 30)):
            text[chooser.randrange(len(text))] = chooser.choice(b"0123456789ABCDEF\n \0")
        damaged += text
    assert report("-", stdin=damaged)["losses"]
    assert dump("-", stdin=damaged)


STAT = ("stat", "-e", "ttrace", "-f", "json")


def test_live_dumps_give_what_their_log_gives(tmp_path):
    trace = steady()
    with Kmsg(tmp_path) as kmsg:
        kmsg.printk(steady(uid=90_000).dump())
        with measuring(kmsg, tmp_path, "stat", "-f", "json") as outcome:
            lines = trace.dump()
            kmsg.printk(lines[:9] + ["wlan0: associated"])
            kmsg.wait_until_drained()
            kmsg.printk(lines[9:])
            trace.kick(100)
            kmsg.printk(trace.dump())
    from_log = report_of(trace.dump())
    assert outcome.report["spans"] == from_log["spans"]
    assert counter(outcome.report, "kicks", pid=100) == counter(from_log, "kicks", pid=100)
    assert [loss for loss in outcome.report["losses"] if loss["source"] == "ttrace"] == []


def test_a_capture_places_items_on_the_monotonic_clock(tmp_path):
    capture = tmp_path / "out.mcap"
    with Kmsg(tmp_path) as kmsg, measuring(kmsg, tmp_path, "record", "-e", "ttrace", "-o", capture):
        written_ns = time.monotonic_ns()
        trace = Trace(now_us=written_ns // 1000 - 300_000_000)
        trace.kick(100)
        kmsg.printk(trace.dump())
        kmsg.wait_until_drained(5)
    assert items(capture) == items("-", stdin=log_of(trace.dump()))
    placed_ns = report(capture)["start_ns"] + dump(capture)[0]["time_ns"]
    assert placed_ns == pytest.approx(written_ns, abs=2000)


def test_live_overflow_is_a_loss_and_the_rest_is_kept(tmp_path):
    with Kmsg(tmp_path, capacity=40) as kmsg, measuring(kmsg, tmp_path, *STAT) as outcome:
        kmsg.printk(steady().dump())
    reasons = " ".join(loss["reason"] for loss in outcome.report["losses"])
    assert "overflowed" in reasons and "process is unknown" in reasons
    assert counter(outcome.report, "kicks", pid="unknown")["total"] == 3


def test_live_read_error_is_a_loss(tmp_path):
    with Kmsg(tmp_path) as kmsg, measuring(kmsg, tmp_path, *STAT) as outcome:
        kmsg.read_error = errno.EIO
    assert any("Input/output error" in loss["reason"] for loss in outcome.report["losses"])


def test_live_refusal_and_silence_name_their_remedies(tmp_path):
    command = ("stat", "-e", "ttrace.kicks", "--duration", "50ms", "--root", tmp_path)
    with Kmsg(tmp_path) as kmsg:
        assert "TTRACE=1" in run(*command, env=PRELOAD).stdout
        kmsg.open_error = errno.EPERM
        assert "CAP_SYSLOG" in run(*command, env=PRELOAD, status=1).stderr
