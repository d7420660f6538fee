"""`plan` gives passes, slots and encodings, with the device and without."""

import random

import pytest
from descriptions import ADRENO, GATOR, PERF, REGISTERS, counters, planned, table
from harness import REPO, run, shared, tree, write

DEVICES = "sys/bus/event_source/devices"


@pytest.fixture
def bare(tmp_path):
    """The options for a machine with no devices."""
    return "--root", tmp_path


def pmu_files(name, **files):
    files = {"type": "9", "format/event": "config:0-7", **files}
    return {f"{DEVICES}/{name}/{path}": text + "\n" for path, text in files.items()}


def test_the_imx8mp_needs_29_passes(bare):
    plan = planned(*bare, "-M", "imx8mp_ddr_*")
    assert (len(plan["metrics"]), len(plan["passes"])) == (58, 29)
    for each in plan["passes"]:
        assert [(c["slot"], c["config"]) for c in each["counters"]] == [(1, 0x41), (2, 0x42)]
        assert len({c["config1"] for c in each["counters"]}) == 1
    assert run("plan", *bare, "-M", "imx8mp_ddr_*").stdout.startswith("58 counters in 29 passes")


@pytest.mark.parametrize("device", [None, "vectors/imx8mp"])
@pytest.mark.parametrize("description", [None, "imx8mp-patch-v2", "arch/arm64/freescale/imx8mp"])
def test_imx8mp_encodings(tmp_path, device, description):
    options = ["--root", shared(device) if device else tmp_path]
    if description:
        options += ["--describe", shared(f"corpus/perf/{description}")]
    plan = planned(*options, "-M", "imx8mp_ddr_*")
    assert len(plan["passes"]) == 29
    assert {c["metrics"][0]: (c["config"], c["config1"]) for c in counters(plan)} == {
        row["metric"]: (int(row["config"], 16), int(row["config1"], 16))
        for row in table("vectors/imx8mp/metrics.expected.tsv")}


def test_cycles_has_its_own_counter_and_a_group_stays_together(bare):
    names = [f"imx8_ddr0/{name}/" for name in ("read", "write", "refresh", "activate", "cycles")]
    plan = planned(*bare, "-e", "%s,%s,{%s,%s,%s}" % tuple(names))
    assert [[(c["slot"], c["name"]) for c in each["counters"]] for each in plan["passes"]] == [
        [(0, names[4]), (1, names[2]), (2, names[3]), (3, names[0])], [(1, names[1])]]


def test_a_metric_that_cannot_fit_is_said_to_be_split(tmp_path, bare):
    both = {"MetricName": "both", "MetricExpr": "imx8mp_ddr_read.3d + imx8mp_ddr_read.2d"}
    options = *bare, "--describe", write(tmp_path / "m.json", [both])
    assert planned(*options)["metrics"] == [{"name": "both", "pass": 1, "split": True}]
    assert "both does not fit in one pass" in run("plan", *options).stdout


@pytest.mark.parametrize("super_filter, passes", [("0", 3), ("1", 1)])
def test_a_filter_for_each_counter(tmp_path, super_filter, passes):
    tree(tmp_path, pmu_files("imx8_ddr0", **{"format/axi_id": "config1:0-15",
                                             "caps/super_filter": super_filter}))
    events = ",".join(f"imx8_ddr0/event=0x41,axi_id={number}/" for number in range(3))
    assert len(planned("--root", tmp_path, "-e", events)["passes"]) == passes


def test_terms_follow_the_format_files(tmp_path):
    tree(tmp_path, pmu_files("acme_0", **{
        "format/event": "config:0-7,16-23", "format/on": "config2:63",
        "format/id": "config1:4-7", "events/hit": "event=0x1234,id=?"}))
    (event,) = counters(planned("--root", tmp_path, "-e", "acme/HIT,id=3,on/"))
    assert (event["config"], event["config1"], event["config2"]) == (0x120034, 0x30, 1 << 63)
    for terms, cause in [("hit", "needs a value for 'id'"), ("id=16", "too wide for 'id'"),
                         ("evnt=1", "did you mean 'event'"), ("id=x", "not a number")]:
        assert cause in run("plan", "--root", tmp_path, "-e", f"acme/{terms}/", status=1).stderr


def test_unit_and_compat_choose_the_instances(tmp_path):
    for name, identifier in [("imx8_ddr0", "acme"), ("imx8_ddr_1a0f", "other"),
                             ("imx8_ddr2", "acme2"), ("imx8_ddrx", "acme")]:
        tree(tmp_path, pmu_files(name, identifier=identifier))
    path = write(tmp_path / "p.json", PERF)
    plan = planned("--root", tmp_path, "--describe", path, "-M", "traffic")
    assert sorted(c["hardware"] for c in counters(plan)) == ["imx8_ddr0", "imx8_ddr_1a0f"]


def test_the_mapfile_chooses_each_cores_events(tmp_path):
    files = {"arch/mapfile.csv": "# id\n0x410fd030,v1,arm/small,core\n0x410fd080,v1,arm/big,core\n",
             "arch/common.json": [{"EventName": "WORK", "EventCode": "1"}],
             "arch/arm/small/e.json": [{"ArchStdEvent": "work"}],
             "arch/arm/big/e.json": [{"ArchStdEvent": "work", "EventCode": "2"}]}
    for cpu, (name, midr) in enumerate([("small", "0x410fd034"), ("big", "0x411fd082")]):
        files |= pmu_files(name, cpus=str(cpu))
        files[f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1"] = midr
    tree(tmp_path, files)
    for folder in "arch/arm", "arch":
        plan = planned("--root", tmp_path, "--describe", tmp_path / folder, "-e", "work")
        assert {c["hardware"]: c["config"] for c in counters(plan)} == {"small": 1, "big": 2}


def test_gators_counter_sets_and_pmus(tmp_path, bare):
    tree(tmp_path, {"gator/events.xml": GATOR, "gator/pmus.xml":
                    '<pmus version="2"><uncore_pmu id="box%d" core_name="Acme"'
                    ' pmnc_counters="3"/></pmus>'})
    options = *bare, "--describe", tmp_path / "gator"
    plan = planned(*options)
    assert [[(c["hardware"], c["slot"], c["config"]) for c in each["counters"]]
            for each in plan["passes"]] == [
        [("Acme_ccnt", 0, 0xff), ("Acme_cnt", 0, 1), ("Acme_cnt", 1, 0x21)], [("Acme_cnt", 0, 2)]]
    tree(tmp_path, pmu_files("box0") | pmu_files("box1") | pmu_files("boxer"))
    (only,) = planned(*options)["passes"]
    assert sorted((c["hardware"], c["slot"]) for c in only["counters"]) == [
        (name, slot) for box in ("box0", "box1")
        for name, slot in [(box, 0), (box, 1), (box, 2), (f"{box} cycles", 0)]]


def slot_row(counter):
    return (counter["hardware"], counter["slot"], counter["select"], counter["slice_selects"],
            counter["counter_lo"], counter["counter_hi"], counter["pipe"] or "NONE")


def expected_slots(chip):
    return [(row["group"], int(row["counter_index"]), int(row["select"], 16),
             [int(each, 16) for each in row["slice_selects"].split(",") if each != "-"],
             int(row["counter_lo"], 16), int(row["counter_hi"], 16), row["pipe"])
            for row in table(f"vectors/adreno/{chip}.expected.tsv")]


@pytest.mark.parametrize("chip", ["a6xx", "a7xx", "a8xx"])
def test_built_in_adreno_slots(bare, chip):
    plan = planned(*bare, "--board", f"adreno-{chip}", "-e", "*.PERF_*")
    assert sorted(map(slot_row, plan["passes"][0]["counters"])) == sorted(expected_slots(chip))


@pytest.mark.parametrize("seed", range(4))
def test_adreno_plans_use_real_slots_and_the_fewest_passes(bare, seed):
    slots = expected_slots("a8xx")
    rows = random.Random(seed).sample(table("vectors/adreno/a8xx.countables.tsv"), 300)
    names = [f"{row['group']}.{row['name']}" for row in rows]
    path = shared("corpus/adreno/registers/adreno/a8xx_perfcntrs.json")
    plan = planned(*bare, "--describe", path, "-e", ",".join(names))
    assert sorted(c["name"] for c in counters(plan)) == sorted(names)
    for each in plan["passes"]:
        used = [slot_row(c) for c in each["counters"]]
        assert all(row in slots and used.count(row) == 1 for row in used)
    groups = [row["group"] for row in rows]
    assert len(plan["passes"]) == max(
        -(-groups.count(group) // sum(slot[0] == group for slot in slots)) for group in groups)


def test_every_arm64_metric_can_be_planned(bare):
    for folder in {path.parent for path in shared("corpus/perf/arch/arm64").rglob("*metric*.json")}:
        assert planned(*bare, "--describe", folder, "-M", "*")["metrics"]


def test_mistakes_name_the_remedy(bare):
    assert "did you mean 'imx8mp_ddr_read.npu'" in run(
        "plan", *bare, "-M", "imx8mp_ddr_raed.npu", status=1).stderr
    assert "--board" in run("plan", *bare, "-e", "CP.PERF_CP_BUSY_CYCLES", status=1).stderr
    assert "adreno-a7xx" in run("plan", "--board", "a7xx", "-e", "x", status=1).stderr
    assert "-e or -M" in run("plan", status=2).stderr


def test_a_users_metric_may_name_built_in_countables(tmp_path, bare):
    metric = {"name": "busy", "source": "adreno",
              "formula": "CP.PERF_CP_BUSY_CYCLES / CP.PERF_CP_ALWAYS_COUNT"}
    path = write(tmp_path / "b.json", {"socscope_board": 1, "items": [metric]})
    assert run("check", path).stdout == ""
    assert "--board" in run("plan", *bare, "--describe", path, status=1).stderr
    plan = planned(*bare, "--describe", path, "--board", "adreno-a8xx")
    assert [(c["slot"], c["code"]) for c in counters(plan)] == [(1, 3), (2, 1)]


def test_the_manuals_board_file(tmp_path, bare):
    example = (REPO / "docs/board-files.md").read_text().split("```")[1].removeprefix("json")
    path = write(tmp_path / "ours.json", example)
    assert run("check", path).stdout == ""
    assert [c["config"] for c in counters(planned(*bare, "--describe", path))] == [0x41, 0x42]


def test_a_plan_names_the_rival_that_it_follows(tmp_path, bare):
    older = {"chip": "A6XX", "groups": ADRENO["groups"]}
    folder = tree(tmp_path / "adreno",
                  {"a6xx.json": older, "a7xx.json": ADRENO, "a6xx.xml": REGISTERS})
    assert planned(*bare, "--describe", folder, "-e", "CP.BUSY")["choices"] == [
        {"name": "CP.BUSY", "file": str(folder / "a7xx.json"), "chip": "A7XX"}]
    text = run("plan", *bare, "--describe", folder, "-e", "CP.BUSY").stdout
    assert "a7xx.json, for the A7XX" in " ".join(text.split())
    assert planned(*bare, "--describe", folder / "a6xx.json", "-e", "CP.BUSY")["choices"] == []
    assert "both A6XX and A7XX" in run("gen", folder, status=1).stderr
    run("list", "--describe", folder)
    run("check", folder)


def test_a_plan_does_not_mix_generations(bare):
    folder = shared("corpus/adreno/registers/adreno")
    failure = run("plan", *bare, "--describe", folder, "-e", "SP.*", status=1)
    assert "one generation" in failure.stderr


def imx9(root, identifier, *specs):
    tree(root, pmu_files("imx9_ddr0", identifier=identifier, **{
        "format/event": "config:0-7,16-23", "format/counter": "config:8-15",
        "format/axi_id": "config1:0-17", "format/axi_mask": "config2:0-17"}))
    plan = planned("--root", root, "-e", ",".join(f"imx9_ddr0/{spec}/" for spec in specs))
    return [each["counters"] for each in plan["passes"]]


@pytest.mark.parametrize("reads, writes", [
    ("event=0x449", "event=0x349"), ("event=73,counter=4", "event=73,counter=3")])
@pytest.mark.parametrize("other", ["axi_id=2,axi_mask=255", "axi_id=1,axi_mask=15"])
def test_every_event_of_an_imx93s_pass_carries_its_filter(tmp_path, reads, writes, other):
    passes = imx9(tmp_path, "imx93", f"{reads},axi_id=1,axi_mask=255", f"{writes},{other}",
                  "event=0", "event=5", "event=0x840")
    filters = [{(each["config1"], each["config2"]) for each in counters} for counters in passes]
    assert [len(each) for each in filters] == [1, 1] and (1, 255) in filters[0]
    assert filters[0] != filters[1] and sum(map(len, passes)) == 5


def test_an_imx95s_events_keep_to_their_slots(tmp_path):
    passes = imx9(tmp_path, "imx95", "event=1", "event=2", "event=0x249,axi_id=1",
                  "event=0x249,axi_id=2", "event=0x349,axi_id=3")
    assert [[each["slot"] for each in counters if each["config"] >> 16] for counters in passes] == [
        [2, 3], [2]]
