"""Each language loads, and `list` shows what it says."""

import json
from collections import Counter

import pytest
from descriptions import ADRENO, GATOR, PERF, REGISTERS, SAMPLES, TTRACE, listed, table
from harness import as_text, named, run, shared, tree, write

CHIPS = ["a2xx", "a5xx", "a6xx", "a7xx", "a8xx"]


def described(path, *arguments):
    return listed("--describe", path, *arguments)


def test_every_event_provider_revision():
    counts = {"_2017": 3, "_r30": 3, "_r31": 4, "_r32.1": 16, "": 16, "_r34": 36, "_r35": 36,
              "_rel36": 35}
    for release, count in counts.items():
        path = shared(f"corpus/eventlib/nvhost_events{release}.json")
        types = json.loads(path.read_text())["EventTypes"]
        assert len(types) == count
        assert [(item["code"], item["name"]) for item in described(path)] == [
            (number, each["Name"]) for number, each in enumerate(types)]


def test_timed_trace_header():
    assert {item["name"]: item["code"] for item in described(shared("corpus/ttrace"))} == {
        f"{row['group']}.{row['name']}": int(row["number"])
        for row in table("vectors/ttrace/tokens.tsv")
        if row["kind"] == "token" and row["first_ddk"] != "1.12"}


def test_tokens_are_keyed_by_group_and_comments_skipped(tmp_path):
    assert [(item["name"], item["code"]) for item in described(write(tmp_path / "t", TTRACE))] == [
        ("KICK.3D_SYNC", 4), ("BLIT.GO", 4)]


def test_every_gator_file(tmp_path):
    folder = shared("corpus/gator")
    rows = table("corpus/gator/counts_detail.tsv")
    assert len(rows) > 140
    counts = {row["path"]: int(row["events_after_option_expansion"]) for row in rows}
    assert {path: len(described(folder / path, "--root", tmp_path)) for path in counts} == counts
    assert len(described(folder)) == sum(counts.values())


def test_gator_options_units_and_attributes(tmp_path):
    items = described(write(tmp_path / "events.xml", GATOR))
    assert [(item["name"], item["unit"], item["scale"]) for item in items] == [
        ("Acme_ccnt", "Hz", 1e6), ("Acme_cnt:0x01", None, 1), ("Acme_cnt:0x21", None, 1),
        ("Acme_cnt:0x02", "bytes", 16)]
    assert items[2]["description"] == "Reads & such: second port"
    assert items[2]["attributes"]["per_cpu"] == "yes"
    whole = write(tmp_path / "events.xml", f'<?xml version="1.0"?>\n<events>{GATOR}</events>')
    assert described(whole) == items


def test_malis_inverted_classes_are_put_right():
    items = described(shared("corpus/gator/old/events-Mali-V500.xml"))
    assert Counter(item["kind"] for item in items) == {"counter": 23, "event": 5}
    assert [(item["name"], item["class"], item["unit"]) for item in sorted(items, key=str)] == [
        (item["name"], item["class"], item["unit"])
        for item in sorted(listed("--board", "mali-video", "ARM_Mali*"), key=str)]
    frames, depth = named(items, "ARM_Mali-V500_cnt7"), named(items, "ARM_Mali-V500_cnt12")
    assert (frames["class"], frames["attributes"]["class"]) == ("delta", "absolute")
    assert depth["class"] == "absolute"


def test_the_whole_perf_tree():
    items = described(shared("corpus/perf/arch/arm64"))
    own = [item for item in items if "ArchStdEvent" not in item["attributes"]]
    assert len(items) - len(own) == 2164
    assert Counter(item["kind"] for item in own)["event"] == 945
    entries = [entry for path in shared("corpus/perf/arch/arm64").rglob("*.json")
               for entry in json.loads(path.read_text())]
    assert len(items) == len(entries)
    assert sum("MetricExpr" in entry for entry in entries) == 452
    assert {entry["MetricExpr"] for entry in entries if "MetricExpr" in entry} == {
        item["formula"] for item in items if item["kind"] == "metric"}


def test_one_model_finds_the_standard_events_above_it():
    items = described(shared("corpus/perf/arch/arm64/arm/cortex-a55"))
    assert named(items, "CPU_CYCLES")["code"] == 0x11


def test_the_patchs_missing_unit_is_put_right():
    items = described(shared("corpus/perf/imx8mp-patch-v2"))
    metrics = [item for item in items if item["kind"] == "metric"]
    assert (len(items), len(metrics)) == (63, 58)
    assert {(item["unit"], item["scale"]) for item in metrics} == {("bytes", 1)}
    assert [item["name"] for item in metrics if item["aggregate"]] == [
        "imx8mp_ddr_read.all", "imx8mp_ddr_write.all"]
    assert len({item["engine"] for item in metrics}) == 29


@pytest.mark.parametrize("written, unit, scale", [
    ("9.765625e-4KB", "bytes", 1), ("1e-3KB", "bytes", 1), ("1MB/s", "bytes/s", 1e6),
    ("1e2%", "%", 100), ("4", None, 4), ("7.11E-06Bytes", "bytes", 7.11e-6),
    ("1e3per_1k_instr", "per_1k_instr", 1000), ("1cycles / transaction", "cycles / transaction", 1),
    ("100percent of slots", "%", 100)])
def test_scale_units(tmp_path, written, unit, scale):
    (item,) = described(write(tmp_path / "m.json", [
        {"MetricName": "m", "MetricExpr": "a", "ScaleUnit": written}]))
    assert (item["unit"], item["scale"]) == (unit, pytest.approx(scale))


def countables(items):
    return [(*item["name"].split("."), item["code"]) for item in items if item["kind"] == "counter"]


def expected_countables(chip):
    return [(row["group"], row["name"], int(row["value"]))
            for row in table(f"vectors/adreno/{chip}.countables.tsv")]


@pytest.mark.parametrize("chip", CHIPS)
def test_adreno_countables(chip):
    path = shared(f"corpus/adreno/registers/adreno/{chip}_perfcntrs.json")
    assert countables(described(path)) == expected_countables(chip)


@pytest.mark.parametrize("chip", CHIPS[2:])
def test_adreno_without_its_xml_and_built_in(tmp_path, chip):
    text = shared(f"corpus/adreno/registers/adreno/{chip}_perfcntrs.json").read_text()
    assert countables(described(write(tmp_path / "alone.json", text))) == expected_countables(chip)
    assert countables(listed("--board", f"adreno-{chip}")) == expected_countables(chip)


def test_adreno_names_lose_their_chip(tmp_path):
    tree(tmp_path, {"a.json": ADRENO, "a6xx.xml": REGISTERS})
    assert countables(described(tmp_path)) == [("CP", "IDLE", 0), ("CP", "BUSY", 5)]


@pytest.mark.parametrize("name", SAMPLES)
def test_how_a_file_was_saved_changes_nothing(tmp_path, name):
    tree(tmp_path, {"a6xx.xml": REGISTERS, "copy/a6xx.xml": REGISTERS})
    text = as_text(SAMPLES[name])
    clean = described(write(tmp_path / name, text))
    assert clean
    messy = "\ufeff\r\n" + "".join(f"\t  {line.strip()} \r\n\r\n" for line in text.splitlines())
    assert described(write(tmp_path / "copy" / "no-extension", messy)) == clean


def test_search_by_name_description_and_glob(tmp_path):
    path = write(tmp_path / "p.json", PERF)
    for pattern, names in [("EAT", ["beats"]), ("output", ["traffic"]), ("*S", ["beats"]),
                           ("npu", [])]:
        assert [item["name"] for item in described(path, pattern)] == names
    assert "did you mean 'traffic'" in run("list", "--describe", path, "trafic").stderr


def test_a_later_description_overrides_by_name(tmp_path):
    first = write(tmp_path / "a" / "p.json", PERF)
    second = write(tmp_path / "b" / "p.json", [{**PERF[0], "EventCode": "7"}])
    items = described(first, "--describe", second)
    assert [(item["name"], item["code"]) for item in items] == [("beats", 7), ("traffic", None)]


def test_what_is_unavailable_says_why(tmp_path):
    path = write(tmp_path / "p.json", PERF)
    items = described(path, "--root", tmp_path)
    assert all(not item["available"] and item["reason"] for item in items)
    text = run("list", "--describe", path, "--root", tmp_path).stdout
    assert "navailable: " in text and "All input and output" in text


def test_text_from_a_file_cannot_drive_the_terminal(tmp_path):
    path = write(tmp_path / "p\x1b.json", [{"EventName": "a\x1b[2J", "BriefDescription": "\x07",
                                            "b\x1b": ""}])
    for output in run("list", "--describe", path).stdout, run("check", path).stdout:
        assert "\\x1b" in output and not {"\x1b", "\x07"} & set(output)


def test_availability_follows_the_pmus_identifier():
    items = described(shared("corpus/perf/arch/arm64/freescale"), "*_read.all",
                      "--root", shared("vectors/imx8mp"))
    assert "but imx8_ddr0 is i.MX8MP" in named(items, "imx8mm_ddr_read.all")["reason"]
    assert "no imx9_ddr PMU" in named(items, "imx95_ddr_read.all")["reason"]
    assert "PMU" not in (named(items, "imx8mp_ddr_read.all")["reason"] or "")


@pytest.mark.parametrize("right, wrong, lost, marked", [
    ('"0x20"', '"0x20-c"', "Acme_cnt:0x21", "Acme_cnt:0x01+0x20-c"),
    ('multiplier="16"', 'multiplier="x"', None, "Acme_cnt:0x02"),
    ('event="0x02"', 'event="two"', "Acme_cnt:0x02", None),
    ('count="2"', 'count="two"', None, None),
])
def test_a_mistake_in_a_gator_file_spoils_only_its_own_item(tmp_path, right, wrong, lost, marked):
    def items(text):
        return {each["name"]: each for each in listed("--describe", write(path, text), "Acme*")}

    path = tmp_path / "events.xml"
    before, after = items(GATOR), items(GATOR.replace(right, wrong))
    assert after.keys() == (before.keys() - {lost}) | ({marked} - {None})
    assert {name for name in after if "events.xml:" in after[name]["reason"]} == {marked} - {None}
    assert "error" in run("check", path, status=1).stdout


def test_gators_header_and_footer_and_foreign_xml_spoil_no_directory(tmp_path):
    tree(tmp_path, {"events_header.xml": '<?xml version="1.0"?>\n<events>\n',
                    "events-Acme.xml": GATOR, "events_footer.xml": "</events>\n",
                    "mxml/test.xml": '<?xml version="1.0"?>\n<!DOCTYPE a>\n<a><b></a>\n'})
    assert named(listed("--describe", tmp_path), "Acme_ccnt")["code"] == 0xff
    assert "error" not in run("check", tmp_path).stdout
