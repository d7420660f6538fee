import json
import random

import pytest

from harness import DATA, EXAMPLES, dump, json_lines, named, report, run, shared
from made_traces import DLA0, FENCE, ONE_GHZ, PVA0, VIC, ring_image, task, words

PIPELINE = sorted((EXAMPLES / "traces/tegra-synthetic").glob("*.bin"))
MID_WRAP = DATA / "eventlib/mid_wrap.bin"
NAMES = {"33": "NVENC", "48": "VI", "50": "ISP", "93": "VIC", "241": "PVA0", "243": "DLA0"}


def as_nvidia_reads(records):
    return [{"ts": record["raw_time"], "event": record["event"],
             **({"fields": record["fields"]} if record["event"] else record["fields"])}
            for record in records]


def expected_records(image):
    return json_lines(image.with_suffix(".expected.jsonl").read_text())


def report_of(records, *options):
    return report(*ONE_GHZ, *options, "-", stdin=ring_image(records))


def waits_of(records, *options):
    tasks = dump("--tasks", *options, "-", stdin=ring_image(records))
    fences = {found["id"]: found["fence"] for found in tasks}
    return [fences.get(wait["id"]) for found in tasks for wait in found["waits_on"]]


def test_every_image_reads_as_with_nvidias_reader():
    for case in json_lines(shared("vectors/eventlib/MANIFEST.jsonl").read_text()):
        image = shared(f"vectors/eventlib/{case['name']}.bin")
        schema = case["schema"] and shared(f"corpus/eventlib/{case['schema']}")
        options = ("--describe", schema) if schema else ()
        assert as_nvidia_reads(dump(*options, image)) == expected_records(image), case["name"]
        losses = report(*options, image)["losses"]
        assert sum(loss["records"] for loss in losses) == case["lost"], case["name"]


def test_the_built_in_layout_is_used_and_said():
    assert as_nvidia_reads(dump(MID_WRAP)) == expected_records(MID_WRAP)
    result = report(MID_WRAP)
    assert "built-in R32" in result["notes"][0]["text"]
    assert result["losses"][0]["records"] == 300


def test_sizes_that_contradict_the_built_in_layout_are_not_guessed_at():
    image = ring_image([(5, 0, words(PVA0, 1, 2, 3, 4, 5))])
    assert "--describe" in run("report", "-", stdin=image, status=1).stderr
    assert dump("-", stdin=image)[0]["event"] is None


@pytest.mark.parametrize("order", [1, -1])
def test_engine_figures(order):
    result = report(*PIPELINE[::order])
    summary = json.loads((DATA / "eventlib/c_pipeline.summary.json").read_text())
    for class_id, expected in summary.items():
        engine = named(result["engines"], NAMES[class_id])
        assert expected == {
            **{key: engine[key] for key in ("tasks", "completed", "busy_ns")},
            **{f"{kind}_{figure}_ns": engine[f"{kind}_ns"][figure]
               for kind in ("wait", "run") for figure in ("mean", "max")}}
    assert named(result["engines"], "VIC")["busy_percent"] is None
    assert named(result["engines"], "DLA0")["waits_on"] == [
        {"engine": "PVA0", "tasks": 16}, {"engine": "ISP", "tasks": 16}]
    assert all(source["aligned"] for source in result["inputs"])


def test_tasks_match_the_simulation():
    simulated = json_lines(shared("vectors/eventlib/c_pipeline.tasks.jsonl").read_text())
    image = shared("vectors/eventlib/c_pipeline.bin")
    start = report(image)["start_ns"]
    tasks = {tuple(found["fence"]): found for found in dump("--tasks", image)}

    def ticks(ns):
        return None if ns is None else (ns + start) // 32

    assert len(tasks) == len(simulated)
    for expected in simulated:
        found = tasks[expected["syncpt_id"], expected["syncpt_thresh"]]
        for moment in ("submit", "begin", "end"):
            assert ticks(found[moment + "_ns"]) == expected[moment]
        assert expected.get("phases", {}) == {
            phase["name"]: [ticks(phase["begin_ns"]), ticks(phase["end_ns"])]
            for phase in found["phases"]}
        assert [wait["id"] for wait in found["waits_on"]] == [
            tasks[tuple(fence)]["id"] for fence in expected["waits_on"]]


def test_vpu_counters_pool_into_distributions():
    parts = [record["fields"] for record in dump(*PIPELINE)
             if record["event"] == "vpu_perf_counter_end" and record["fields"]["tag"] == 1]
    count = sum(part["count"] for part in parts)
    mean = sum(part["count"] * part["average"] for part in parts) / count
    square = sum(part["count"] * (part["variance"] + part["average"] ** 2)
                 for part in parts) / count
    (counter,) = [c for c in report(*PIPELINE)["counters"] if c["labels"]["tag"] == "1"]
    assert [counter[key] for key in ("count", "mean", "variance", "min", "max")] == pytest.approx([
        count, mean, square - mean**2, min(part["minimum"] for part in parts),
        max(part["maximum"] for part in parts)])


OVERLAPPING = (task(PVA0, (1, 1), 1000, 1100, 1500) + task(PVA0, (2, 1), 1000, 1300, 1700, pid=8)
               + task(PVA0, (1, 2), 1000, 1350, 1400) + task(PVA0, (1, 3), 1000, 1900, 2000))


def test_overlapping_tasks_count_once_as_busy_time():
    (engine,) = report_of(OVERLAPPING)["engines"]
    assert (engine["busy_ns"], engine["busy_percent"]) == (700, 70)
    assert [(process["pid"], process["busy_ns"]) for process in engine["processes"]] == [
        (7, 500), (8, 400)]


def test_time_cuts_tasks_and_pid_selects_them():
    result = report_of(OVERLAPPING, "--time", "600ns,800ns")
    assert (result["duration_ns"], result["engines"][0]["busy_ns"]) == (200, 100)
    assert report_of(OVERLAPPING, "--pid", 8)["engines"][0]["tasks"] == 1


def test_partial_tasks_are_counted_but_not_timed():
    (engine,) = report_of(task(DLA0, (1, 1), end=10) + task(DLA0, (1, 2), 20, 30)
                          + task(DLA0, (1, 3), 40))["engines"]
    keys = "tasks", "completed", "truncated", "submit_only", "busy_ns"
    assert [engine[key] for key in keys] == [
        3, 0, 2, 1, None]


def test_a_fence_names_the_first_task_to_reach_it_across_the_wrap():
    producers = [record for n, value in enumerate([2**32 - 3, 1, 5])
                 for record in task(VIC, (9, value), 10 + n)]
    consumer = task(DLA0, (4, 1), 20, 30, 40, waits=[(9, 2**32 - 1), (9, 6)])
    assert waits_of(consumer + producers) == [[9, 1], None]


def test_an_overwritten_producer_is_not_mistaken_for_a_later_task():
    records = task(DLA0, (4, 1), 20, 30, 40, waits=[(9, 1)]) + task(VIC, (9, 8), 90)
    assert waits_of(records) == [None]


def test_r32_1_fences_belong_to_the_neighbouring_submit():
    def fence(engine, value):
        return [(5, FENCE, words(engine, 0, 0, 9, value, 0, 0, 0, 0))]

    records = (task(VIC, (9, 1), 1) + task(VIC, (9, 2), 2) + fence(PVA0, 1)
               + task(PVA0, (3, 1), 6) + task(DLA0, (4, 1), 7) + fence(DLA0, 2))
    schema = shared("corpus/eventlib/nvhost_events_r32.1.json")
    assert waits_of(records, "--describe", schema) == [[9, 1], [9, 2]]


def test_r35_pva_is_linked_through_its_post_fences():
    def pva(number):
        own = [(ticks, kind, payload + words(0))
               for ticks, kind, payload in task(PVA0, (3, number), number, 10, 20)]
        return own + [(20, FENCE, words(PVA0, 1, 0, 3, number + 1, 3, number, 0, 0, 0, 0))]

    consumer = [(ticks, kind, payload + words(0))
                for ticks, kind, payload in task(DLA0, (4, 1), 5, 30, 40, waits=[(3, 2)])]
    schema = shared("corpus/eventlib/nvhost_events_r35.json")
    assert waits_of(pva(1) + pva(2) + consumer, "--describe", schema) == [[3, 1]]


def test_a_cut_or_damaged_image_gives_the_rest_and_counts_the_loss():
    data, whole = PIPELINE[3].read_bytes(), dump(PIPELINE[3])
    for damaged in (data[:7000], data[:3000] + b"\xee" * 200 + data[3200:]):
        kept = dump("-", stdin=damaged)
        assert len(kept) > 100
        assert [loss["records"] for loss in report("-", stdin=damaged)["losses"]] == [
            len(whole) - len(kept)]
    assert report("-", stdin=data[:30])["losses"]


def test_random_damage_is_survived():
    rng = random.Random(1)
    for attempt in range(40):
        data = bytearray(rng.choice([MID_WRAP, PIPELINE[3]]).read_bytes())
        for _ in range(rng.choice([1, 5, 100])):
            data[rng.randrange(rng.choice([64, len(data)]))] = rng.randrange(256)
        run(("report", "dump")[attempt % 2], "-", stdin=bytes(data), status=(0, 1))


def test_more_tasks_than_can_be_open_are_all_counted():
    records = [record for n in range(40_000) for record in task(VIC, (n % 100, n), n + 1)]
    assert report_of(records)["engines"][0]["submit_only"] == 40_000


def test_records_that_the_schema_lacks_are_counted_in_a_note():
    notes = report_of(task(VIC, (1, 1), 5) + [(6, 99, b""), (7, 99, b"")])["notes"]
    assert "lacks the type of 2 records" in notes[-1]["text"]


def test_of_rival_schemas_the_one_that_fits_is_used_and_named(tmp_path):
    for name, kind in ("narrow", "uint32_t"), ("wide", "uint64_t"):
        (tmp_path / f"{name}.json").write_text(json.dumps({"EventTypes": [
            {"Name": name, "Fields": [{"Name": "value", "Type": kind}]}]}))
    image = ring_image([(5, 0, words(7))])
    assert [item["event"] for item in dump("--describe", tmp_path, "-", stdin=image)] == ["narrow"]
    text = " ".join(run("report", "--describe", tmp_path, "-", stdin=image).stdout.split())
    assert "narrow.json, and fit 1 of the 2 schemas" in text
    assert "name one file" in run("gen", tmp_path, status=1).stderr
