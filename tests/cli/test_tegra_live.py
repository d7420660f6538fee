"""The live path, against a made-up /sys/kernel/eventlib."""

import contextlib
import json
import os
import shutil
import signal

import pytest

from harness import EXAMPLES, dump, named, report, run
from live import data_losses, finish, made_up_board, running
from made_traces import DLA0, MS, VIC, task, words
from ring_writers import R32, schema_of, tegra_provider, tegra_self_test

FIGURES = ("name", "tasks", "completed", "busy_ns", "wait_ns", "run_ns", "phases", "waits_on")
TYPES = [event["Name"] for event in json.loads(R32)["EventTypes"]]


@pytest.fixture
def root(tmp_path):
    tegra_self_test(made_up_board(tmp_path))
    return tmp_path


@contextlib.contextmanager
def recording(root, *options):
    """Yields the recorder, and a result that is filled in afterwards."""
    result = {}
    with running("record", "--root", root, "-o", root / "out.mcap", *options) as process:
        yield process, result
        process.terminate()
        finish(process)
    result.update(report(root / "out.mcap"))


@contextlib.contextmanager
def stopped(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    yield
    process.send_signal(signal.SIGCONT)


def dla_task(number):
    start = 10 ** 12 + number * 100
    return task(DLA0, (1, number), start, start + 10, start + 60)


def packed(record):
    fields = json.loads(R32)["EventTypes"][TYPES.index(record["event"])]["Fields"]
    sizes = {field["Name"]: int(field["Type"][4:-2]) // 8 for field in fields}
    return b"".join(record["fields"][name].to_bytes(size, "little") for name, size in sizes.items())


def test_a_replayed_pipeline_gives_the_figures_of_its_images(root):
    images = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))
    rings = {tegra_provider(root, image.stem): dump(image) for image in images}
    with recording(root) as (process, result), stopped(process):
        for ring, records in rings.items():
            ring.write_all((record["raw_time"], TYPES.index(record["event"]), packed(record))
                           for record in records)
    assert len(result["engines"]) == 6 and not data_losses(result)
    assert [[engine[key] for key in FIGURES] for engine in result["engines"]] == \
        [[engine[key] for key in FIGURES] for engine in report(*images)["engines"]]
    assert result["duration_ns"] < 60_000 * MS


def test_history_is_neither_reported_nor_lost(root):
    ring = tegra_provider(root, "15880000.nvdla0")
    for number in range(500):
        ring.write_all(dla_task(number))
    with running("stat", "--root", root, "-f", "json") as process:
        ring.write_all(dla_task(500))
        process.terminate()
        result = json.loads(finish(process)[0])
    (engine,) = result["engines"]
    assert (engine["name"], engine["tasks"], engine["busy_ns"]) == ("DLA0", 1, 50 * 32)
    assert not data_losses(result)


def test_a_running_writer_is_delivered_or_counted_record_by_record(root):
    ring = tegra_provider(root, "dla", schema_of("tick", fields=["number"]))
    with recording(root) as (process, result):
        for number in range(20000):
            with stopped(process) if number == 5000 else contextlib.nullcontext():
                for _ in range(1000 if number == 5000 else 1):
                    ring.write(10 ** 9 + ring.written, 0, words(ring.written))
        ring.write(10 ** 9, 0, words(0), finish=False)
    records = dump(root / "out.mcap")
    numbers = [record["fields"]["number"] for record in records]
    assert numbers == sorted(set(numbers)) == [record["raw_time"] - 10 ** 9 for record in records]
    (loss,) = data_losses(result)
    assert loss["records"] == ring.written - 1 - len(numbers) > 500
    assert loss["reason"].startswith("dla: ")


def test_the_capture_holds_the_schema_and_admits_that_it_lacks_the_rate(root):
    fields = ["channel_id", "class_id", "syncpt_id", "syncpt_thresh"]
    ring = tegra_provider(root, "vic", schema_of("task_end", "task_begin", fields=fields))
    with recording(root) as (_, result):
        ring.write_all([(1_920_000, 1, words(9, VIC, 1, 1)), (1_939_200, 0, words(9, VIC, 1, 1))])
    shutil.rmtree(root / "sys")
    assert any("31.25 MHz" in note["text"] for note in result["notes"])
    (engine,) = report("--clock-rate", "19.2MHz", root / "out.mcap")["engines"]
    assert (engine["name"], engine["busy_ns"]) == ("VIC", MS)


@pytest.mark.parametrize("schema", [None, b"{"])
def test_without_a_schema_records_stay_raw_unless_one_is_given(root, schema):
    ring = tegra_provider(root, "dla", schema)
    with recording(root) as (_, result):
        ring.write_all(dla_task(1))
    assert any("dla/schema" in note["text"] for note in result["notes"])
    assert [record["event"] for record in dump(root / "out.mcap")] == [None] * 3
    (root / "r32.json").write_bytes(R32)
    with recording(root, "--describe", root / "r32.json") as (_, result):
        ring.write_all(dla_task(2))
    assert named(result["engines"], "DLA0")["completed"] == 1


def point_outside(ring):
    ring.valid = 0xfffff8
    ring.set_position(ring.valid)


@pytest.mark.parametrize("fault, reason", [
    (lambda ring: ring.file.truncate(0), "cut short"),
    (lambda ring: shutil.rmtree(ring.path.parent), "vanished"),
    (point_outside, "damaged"),
    (lambda ring: ring.write(1, 0, b"", stated_size=12), "damaged"),
])
def test_a_fault_of_one_provider_spares_the_others(root, fault, reason):
    faulty, sound = tegra_provider(root, "a"), tegra_provider(root, "b")
    with recording(root) as (_, result):
        fault(faulty)
        sound.write_all(dla_task(1))
    assert named(result["engines"], "DLA0")["completed"] == 1
    (loss,) = data_losses(result)
    assert loss["reason"].startswith("a: ") and reason in loss["reason"]


def test_a_damaged_record_is_counted_and_its_neighbours_are_kept(root):
    ring = tegra_provider(root, "dla")
    with recording(root) as (process, result), stopped(process):
        ring.write_all(dla_task(1))
        ring.write(1, 0, words(1, 2, 3), stated_size=4096)
        ring.write_all(dla_task(2))
    assert named(result["engines"], "DLA0")["completed"] == 2
    assert [(loss["records"], loss["reason"]) for loss in data_losses(result)] == \
        [(1, "dla: the ring is damaged")]


def test_a_provider_that_appears_or_returns_is_read_from_its_start(root):
    with recording(root) as (process, result), stopped(process):
        tegra_provider(root, "dla").write_all(dla_task(1))
    assert named(result["engines"], "DLA0")["completed"] == 1
    with recording(root) as (process, result), stopped(process):
        tegra_provider(root, "dla").write_all(dla_task(2) + dla_task(3))
    assert named(result["engines"], "DLA0")["completed"] == 2


def test_a_region_that_is_no_ring_is_a_loss(root):
    tegra_provider(root, "dla").memory[:4] = bytes(4)
    with recording(root) as (_, result):
        pass
    (loss,) = data_losses(result)
    assert "no eventlib region" in loss["reason"]


@pytest.mark.parametrize("term, engines", [
    ("*.vic", ["VIC"]), ("eventlib", ["DLA0", "VIC"]), ("task_begin", ["DLA0", "VIC"])])
def test_selection(root, term, engines):
    dla, vic = tegra_provider(root, "15880000.nvdla0"), tegra_provider(root, "15340000.vic")
    with recording(root, "-e", term) as (_, result):
        dla.write_all(dla_task(1))
        vic.write_all(task(VIC, (2, 1), 10 ** 12))
    assert [engine["name"] for engine in result["engines"]] == engines


def test_list_shows_providers_and_trusts_the_self_test(root):
    def listed():
        return named(json.loads(run("list", "--root", root, "-f", "json").stdout), "15340000.vic")

    tegra_provider(root, "15340000.vic")
    assert listed()["available"]
    tegra_self_test(root).memory[80] = 1
    assert "self-test" in listed()["reason"]
