"""Engine time and memory by process, from DRM fdinfo."""

import json
import random
import struct

import pytest

import mcap
from harness import named, report, run, shared, stat, tree, write
from live import running, wait_for
from watching import fetch, serving, values

MS = 1_000_000
EVERYTHING = "drm.load drm.frequency drm.memory drm.process.load drm.process.memory"


def fdinfo(client, driver="msm", **values):
    lines = {"driver": driver, "client-id": client, **values}
    return "pos:\t0\n" + "".join(f"drm-{key.replace('_', '-')}:\t{value}\n"
                                 for key, value in lines.items())


def packet(files, hidden=0, closed=False):
    return b"\0" + struct.pack("<III", 0, hidden, closed) + b"".join(
        struct.pack("<II", pid, 3 + number) + mcap.sized(name) + mcap.sized("") + mcap.sized(text)
        for number, (pid, name, text) in enumerate(files))


def decoded(*packets):
    """The report on readings that lie 100 ms apart."""
    messages = [mcap.message(1, n, n * 100 * MS, each) for n, each in enumerate(packets)]
    stream = mcap.stream(1, "fdinfo", "fdinfo/2", mcap.sized(EVERYTHING))
    return report("-", stdin=mcap.capture(stream, *messages))


def figures(result, name, label, statistic="mean"):
    return {each["labels"].get(label): each[statistic]
            for each in result["counters"] if each["name"] == name}


def test_client_under_many_descriptors_and_processes_counts_once():
    def reading(step):
        little = f"{step * 5 * MS} ns"
        game = fdinfo(7, engine_gpu=f"{step * 30 * MS} ns", resident_memory="2 MiB")
        return packet([(1, "systemd", game), (20, "game", game), (20, "game", game),
                       (21, "child", game),
                       (30, "ui", fdinfo(8, engine_gpu=little, total_memory=4096)),
                       (30, "ui", fdinfo(9, engine_gpu=little, memory_memory="4 KiB"))])

    result = decoded(*map(reading, range(3)))
    assert figures(result, "drm.process.load", "process") == pytest.approx({"game": 30, "ui": 10})
    assert figures(result, "drm.load", "queue") == pytest.approx({"gpu": 40})
    assert figures(result, "drm.process.memory", "pid") == {"20": 2 << 20, "30": 8192}


def test_capacity_cycles_and_times_that_step_back():
    def reading(step, busy_ms):
        return packet([(5, "a", fdinfo(
            1, "xe", engine_video=f"{busy_ms * MS} ns", engine_capacity_video=2,
            cycles_rcs=step * 250, total_cycles_rcs=step * 1000,
            cycles_npu=step * 10**7, maxfreq_npu="500 MHz"))])

    result = decoded(*map(reading, range(4), [0, 100, 40, 120]))
    assert figures(result, "drm.load", "queue") == pytest.approx(
        {"video": 20, "rcs": 25, "npu": 20})
    assert figures(result, "drm.load", "queue", "min")["video"] == 0
    assert not figures(result, "drm.memory", "region")


def test_late_client_brings_no_past_and_a_device_without_clients_is_idle():
    old = [packet([(5, "a", fdinfo(1, engine_gpu=f"{ms * MS} ns"))]) for ms in (9000, 9050)]
    result = decoded(packet([]), *old, packet([]), packet([]))
    assert figures(result, "drm.load", "queue", "max") == pytest.approx({"gpu": 50})
    assert figures(result, "drm.load", "queue", "last") == {"gpu": 0}
    result = decoded(*old, packet([], hidden=3), packet([], hidden=3))
    assert figures(result, "drm.load", "queue", "last") == pytest.approx({"gpu": 50})
    assert "as root" in json.dumps(result)


def busy(driver="msm", closed=False, **clients):
    """A reading of clients named pNUMBER, with the ms of each."""
    return packet([(int(name[1:]), name, fdinfo(name[1:], driver, engine_gpu=f"{ms * MS} ns"))
                   for name, ms in clients.items()], closed=closed)


def test_a_new_clients_first_reading_counts_and_no_load_passes_100():
    result = decoded(*[busy()] * 8, *[busy(p9=600)] * 3)
    load = named(result["counters"], "drm.load")
    assert (load["mean"], load["max"], load["coverage"]) == (pytest.approx(60), 100, 1)
    (process,) = named(result["loads"], "GPU")["processes"]
    assert process["load_percent"] == pytest.approx(60)


def test_a_client_that_was_out_of_sight_is_not_counted_twice():
    result = decoded(busy(p9=0), busy(p9=50), busy(), busy(p9=50), busy(p9=50))
    load = named(result["counters"], "drm.load")
    assert (load["mean"], load["coverage"]) == pytest.approx((25, 0.5))


def test_periods_in_which_clients_left_are_not_passed_off_as_watched():
    for unseen in (busy(p5=20), busy(p5=20, p9=80, closed=True)):
        result = decoded(busy(p5=0, p9=0), busy(p5=10, p9=70), unseen)
        load = named(result["counters"], "drm.load")
        assert (load["mean"], load["coverage"]) == pytest.approx((80, 0.5))
        assert figures(result, "drm.process.load", "pid")["5"] == pytest.approx(10)


@pytest.mark.parametrize("driver, each, total, share, estimated", [
    ("panfrost", 99, 100, None, True), ("panfrost", 30, 60, 30, True),
    ("panthor", 80, 100, 80, True), ("msm", 30, 60, 30, False)])
def test_times_that_may_overlap_are_no_plain_sum(driver, each, total, share, estimated):
    result = decoded(*[busy(driver, p5=n * each, p9=n * each) for n in range(3)], *[
        busy(driver, p5=2 * each, p9=2 * each)] * 2 * (share is not None))
    load = named(result["counters"], "drm.load")
    assert (load["max"], load["estimated"]) == (pytest.approx(total), estimated)
    assert load["mean"] == pytest.approx(total if share is None else total / 2)
    assert figures(result, "drm.process.load", "pid", "max") == pytest.approx(
        {"5": share, "9": share})


def test_shared_buffers_count_once():
    def memory(*shared_mib):
        result = decoded(packet([
            (10 + n, "a", fdinfo(n, resident_memory="10 MiB", shared_memory=f"{size} MiB"))
            for n, size in enumerate(shared_mib)]))
        total = named(result["counters"], "drm.memory")
        return total["mean"] / 2**20, total["estimated"]

    assert memory(3, 8, 5) == (22, True)
    assert memory(0, 8, 0) == (30, False)


def test_impossible_time_is_null_and_quoted():
    result = decoded(*[packet([(5, "a", fdinfo(1, engine_gpu=f"{ns} ns"))]) for ns in (0, 2**63)])
    assert figures(result, "drm.process.load", "pid") == {"5": None}
    assert [each for each in result["findings"] if str(2**63) in each["text"]]


@pytest.mark.parametrize("driver, engine, size", [
    ("panfrost", "GPU", 36496), ("panthor", "GPU", 16480), ("amdxdna", "NPU", 67632)])
def test_samples_from_the_kernels_documentation(tmp_path, driver, engine, size):
    tree(tmp_path, {"proc/9/fdinfo/4": shared(f"corpus/linux/fdinfo/{driver}.txt").read_text()})
    result = stat("--root", tmp_path, "--duration", "50ms", "-e", "drm.process.memory")
    assert [(each["engine"], each["mean"]) for each in result["counters"]] == [(engine, size << 10)]


def open_node(root, pid, fd, target, text):
    write(root / f"proc/{pid}/comm", f"app{pid}\n")
    (root / f"proc/{pid}/fd").mkdir(exist_ok=True)
    (root / f"proc/{pid}/fd/{fd}").symlink_to(target)
    write(root / f"proc/{pid}/fdinfo/{fd}", text)


def test_files_are_found_when_opened_later_and_forgotten_when_closed(tmp_path):
    def until(pids):
        for _ in range(300):
            result = json.loads(tool.stdout.readline())
            if set(figures(result, "drm.process.memory", "pid")) == pids:
                return result
        pytest.fail(f"never saw just {pids}")

    tree(tmp_path, {"dev/dri/renderD128": "", "sys/class/drm/renderD128/dev": ""})
    (tmp_path / "sys/class/drm/renderD128/device").symlink_to("../../../fb000000.gpu")
    open_node(tmp_path, 10, 3, "/home/notes.txt", fdinfo(1, total_memory=1))
    with running("stat", "-f", "json", "-I", "100", "--root", tmp_path) as tool:
        open_node(tmp_path, 10, 4, "/dev/dri/renderD128", fdinfo(2, total_memory=20))
        open_node(tmp_path, 11, 4, "/dev/dri/renderD128", fdinfo(3, total_memory=300))
        assert figures(until({"10", "11"}), "drm.memory", "device", "last") == {"fb000000.gpu": 320}
        (tmp_path / "proc/10/fdinfo/4").unlink()
        until({"11"})


def test_serve_outlives_more_processes_than_there_can_be_counters(tmp_path):
    def totals():
        return set(values(fetch(port)[1], "process_memory_bytes", process="game"))

    tree(tmp_path, {"dev/dri/renderD128": "", "sys/class/drm/renderD128/dev": ""})
    count, regions = 16384 // 16 + 1, {f"total_region{number}": 1 for number in range(16)}
    for pid in range(10, 10 + count):
        open_node(tmp_path, pid, 3, "/dev/dri/renderD128", fdinfo(pid, **regions))
        write(tmp_path / f"proc/{pid}/comm", "game\n")
    with serving("--root", tmp_path, "-e", "drm.process.memory") as port:
        wait_for(lambda: totals() == {count})


def test_mali_profiling_switch(tmp_path):
    switch = write(tmp_path / "sys/bus/platform/drivers/panthor/fb000000.gpu/profiling", "1\n")
    tree(tmp_path, {"proc/9/fdinfo/4": fdinfo(1, "panthor")})
    result = stat("--root", tmp_path, "--duration", "50ms")
    assert "write 3 to /sys/bus/" in figures(result, "drm.load", "device", "reason")["panthor"]
    assert run("stat", "--root", tmp_path, "--enable", "--", "cat", switch).stdout.startswith("3")
    assert switch.read_text().strip() == "1"


def test_damaged_packets_are_losses():
    chance = random.Random(1)
    text = fdinfo(1, engine_gpu="5 ns", cycles_x=1, maxfreq_x=0, total_m="1 MiB")
    whole = packet([(5, "a", text)])
    packets = [bytearray(whole) for _ in range(1000)]
    for each in packets:
        each[chance.randrange(1, len(whole))] = chance.choice(b"\0\xff9:\n-")
    assert decoded(*map(bytes, packets))["losses"]
