"""`check` finds each kind of mistake, at its line, and little else."""

import os
import random

import pytest
from descriptions import ADRENO, REGISTERS, SAMPLES, findings
from harness import REPO, as_text, run, shared, tree, write

# The sample, what to replace once, with what, the severity, and what the message says.
MISTAKES = [
    ("provider.json", '"Version": "1",', '"Version" "1",', "error", "not valid JSON"),
    ("provider.json", '"Comment"', '"Coment"', "warning", "did you mean 'Comment'"),
    ("provider.json", '"%llx"', '"%x"', "warning", "does not fit uint64_t"),
    ("provider.json", '"%u"', '"%s"', "warning", "does not fit uint8_t"),
    ("provider.json", '"uint8_t"', '"u8"', "error", "unknown Type"),
    ("provider.json", '"Version": "1",', '"Version": "1", "Version": "2",', "warning", "repeated"),
    ("provider.json", '"Name": "job"', '"Name": "lane"', "warning", "duplicate field"),
    ("provider.json", '"work_begin"', '"rest_begin"', "warning", "no 'rest_end'"),
    ("provider.json", '"work_end"', '"work_begin"', "warning", "duplicate 'work_begin'"),
    ("perf.json", '"0x2a"', '"2a"', "error", "not a number"),
    ("perf.json", '"0x2a"', "42", "error", "must be a string"),
    ("perf.json", '"0x2a"', '"0x12a"', "error", "too wide for 'event'"),
    ("perf.json", "beats * 16", "beats * * 16", "error", "character 9"),
    ("perf.json", "beats * 16", "baets * 16", "warning", "did you mean 'beats'"),
    ("perf.json", "beats * 16", "traffic * 16", "error", "cycle"),
    ("perf.json", "beats * 16", "beats * #sloots", "error", "unknown literal"),
    ("perf.json", "beats * 16", r"imx8_ddr0@read\\,axi_id\\=0x10000@", "error", "too wide"),
    ("perf.json", "beats * 16", r"imx8_ddr0@axid\\-raed@", "error", "did you mean 'axid-read'"),
    ("perf.json", '"EventName": "beats"', '"ArchStdEvent": "beats2"', "error", "unknown ArchStd"),
    ("perf.json", '"acme|other"', '"(acme"', "error", "regular expression"),
    ("events.xml", 'units="B"', 'unit="B"', "warning", "did you mean 'units'"),
    ("events.xml", 'units="B"', 'class="absolut"', "warning", "did you mean 'absolute'"),
    ("events.xml", 'units="B"', "units=B", "error", "not valid XML"),
    ("events.xml", 'event="0x02"', 'event="0x21"', "warning", "duplicate"),
    ("events.xml", 'event="0x02"', 'event="0x10000000000000000"', "error", "64 bits"),
    ("events.xml", 'event="0x02"', "", "error", "needs 'counter' or 'event'"),
    ("events.xml", 'option_set="Port"', 'option_set="Pot"', "error", "unknown option_set"),
    ("events.xml", 'counter_set="Acme_cnt"', 'counter_set="A"', "warning", "unknown counter_set"),
    ("tokens.h", "GO (4)", "GO 65536", "error", "too wide"),
    ("tokens.h", "GO (4)", "GO (1 << 2)", "error", "plain number"),
    ("tokens.h", "BLIT_TOKEN_GO", "KICK_TOKEN_GO", "warning", "duplicate number"),
    ("tokens.h", "BLIT_TOKEN_GO", "BLIP_TOKEN_GO", "warning", "unknown group"),
    ("tokens.h", " BLIT_TOKEN_GO", "\u00a0BLIT_TOKEN_GO", "error", "no-break space"),
    ("tokens.h", "CLASS_NONE", "CLASS_CMD_START", "warning", "CMD_END to pair with"),
    ("a7xx_perfcntrs.json", "    0\n", "    3\n", "error", "out of range"),
    ("a7xx_perfcntrs.json", '"reserved"', '"reserverd"', "warning", "did you mean 'reserved'"),
    ("a7xx_perfcntrs.json", '"CP_SEL"', '"CP_SELL"', "error", "did you mean 'CP_SEL'"),
    ("a7xx_perfcntrs.json", '"CP_SEL"', '"CP_SEL", "select_offset": 6', "warning", "past the end"),
    ("a7xx_perfcntrs.json", '"cp_events"', '"events"', "error", "unknown countable_type"),
    ("a7xx_perfcntrs.json", '"num": 3', '"num": 65', "error", "limit of 64"),
    ("board.json", '"socscope_board": 1', '"socscope_board": 2', "error", "version 1"),
    ("board.json", '"unit": "kHz"', '"class": "level"', "error", "must be one of"),
    ("board.json", '"perf"', '"pref"', "warning", "did you mean 'perf'"),
    ("board.json", '"terms"', '"trems"', "warning", "did you mean 'terms'"),
]


@pytest.mark.parametrize("name, old, new, severity, message", MISTAKES)
def test_a_mistake_is_found_at_its_line(tmp_path, name, old, new, severity, message):
    text = as_text(SAMPLES[name])
    line = text[:text.index(old)].count("\n") + 1
    tree(tmp_path, {name: text.replace(old, new, 1), "a6xx.xml": REGISTERS})
    found = findings(tmp_path / name, status=int(severity == "error"))
    assert [each[:3] for each in found if message in each[3]] == [
        (str(tmp_path / name), line, severity)], found


def test_sound_files_and_the_built_in_ones_are_clean(tmp_path):
    assert findings(tree(tmp_path, {**SAMPLES, "a6xx.xml": REGISTERS}), status=0) == []
    assert findings(REPO / "data", status=0) == []


@pytest.mark.parametrize("change, clashes", [
    ({"select_offset": 1}, True), ({"select_offset": 3}, False), ({"pipe": "BV"}, False),
    ({"select": "CP_VALUE", "slice_select": ["CP_SEL"]}, True)])
def test_selects_clash_within_a_pipe(tmp_path, change, clashes):
    first = {**ADRENO["groups"][0], "pipe": "BR"}
    tree(tmp_path, {"a6xx.xml": REGISTERS,
                    "a.json": {**ADRENO, "groups": [first, {**first, "name": "TWIN", **change}]}})
    assert ["clashes with CP" in each[3] for each in findings(tmp_path)] == [True] * clashes


@pytest.mark.parametrize("odd", [0, 3])
@pytest.mark.parametrize("unit, message", [(None, "lacks the"), ("1MB", "has the")])
def test_a_unit_unlike_all_its_siblings(tmp_path, odd, unit, message):
    metrics = [{"MetricName": f"bus.m{n}", "MetricExpr": "cycles", "ScaleUnit": "64B"}
               for n in range(4)]
    metrics[odd]["ScaleUnit"] = unit or ""
    ((*_, text),) = findings(write(tmp_path / "m.json", metrics))
    assert f"'bus.m{odd}' {message} ScaleUnit" in text


def test_gators_charts_are_siblings_too(tmp_path):
    events = "".join(f'<event counter="c{n}" title="Bus" units="{unit}"/>\n'
                     for n, unit in enumerate(["B", "B", "KB", "B"]))
    path = write(tmp_path / "e.xml", f'<category name="c">\n{events}</category>')
    ((_, line, _, text),) = findings(path)
    assert (line, text) == (4, "'c2' has the unit 'KB', but all 3 of its siblings have 'B'")


def test_the_patchs_defect():
    path = shared("corpus/perf/imx8mp-patch-v2/metrics.json")
    ((file, line, severity, text),) = findings(path.parent, status=0)
    assert (file, severity) == (str(path), "warning")
    assert "imx8mp_ddr_write.isp1" in path.read_text().splitlines()[line - 1]
    assert "'imx8mp_ddr_write.isp1' lacks the ScaleUnit" in text and "1024 times" in text


def test_the_corpus_has_its_known_faults_and_few_others():
    texts = [each[3] for folder in ("eventlib", "ttrace", "gator", "perf", "adreno")
             for each in findings(shared(f"corpus/{folder}"), status=0)]
    assert texts.count("unknown attribute 'dclass'; did you mean 'class'?") == 6
    assert any("duplicate 'imx95_ddr_read.jpeg_dec'" in text for text in texts)
    assert len(set(texts)) <= 8


def as_patch(text):
    return ("From: a list\nSubject: [PATCH] add events\n\ndiff --git a/x b/x\n--- /dev/null\n"
            "+++ b/x\n@@ -0,0 +1 @@\n" + "".join(f"+{line}\n" for line in text.splitlines()))


def as_page(text):
    return f"\n<!DOCTYPE html>\n<html><body><pre>{text}</pre></body></html>\n"


def as_listing(text):
    return "".join(f"{n + 1} {line}\n" for n, line in enumerate(text.splitlines()))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("wrap, line, cause", [
    (as_patch, 4, "patch"), (as_page, 2, "web page"), (as_listing, 1, "line number")])
def test_a_wrapped_file_is_named_for_what_it_is(tmp_path, name, wrap, line, cause):
    path = write(tmp_path / name, wrap(as_text(SAMPLES[name])))
    message = run("list", "--describe", path, status=1).stderr
    assert f"{path}:{line}: " in message and cause in message


def test_other_unusable_files(tmp_path):
    path = tmp_path / "d.json"
    for content, cause in [
            (b"", "empty"), (b"My events\n\n[]", "seems to start on line 3"),
            ("[]".encode("utf-16"), "UTF-16"), (b'{"a": 1}', "unknown kind"),
            (b"[" * 5000, "limit of 2048"), (b"<category>" * 100, "limit of 64"),
            (b" " * (8 << 20) + b"[]", "limit of 8 MiB"),
            (b'<category name="a">\n<event counter="b"/>\n', "<category> of line 1 is not closed"),
            (b'<!DOCTYPE a [<!ENTITY b "c">]><events>&b;</events>', "DOCTYPE")]:
        path.write_bytes(content)
        assert cause in run("list", "--describe", path, status=1).stderr
    assert "No such file" in run("check", tmp_path / "absent", status=1).stderr


@pytest.mark.parametrize("target", ["../outside.xml", "adreno/../../outside.xml", "ABSOLUTE",
                                    "adreno/link.xml"])
def test_an_import_cannot_leave_the_tree(tmp_path, target):
    outside = write(tmp_path / "outside.xml", REGISTERS)
    target = target.replace("ABSOLUTE", str(outside))
    folder = tree(tmp_path / "registers" / "adreno", {
        "a.json": ADRENO, "a6xx.xml": f'<database>\n<import file="{target}"/></database>'})
    os.symlink(outside, folder / "link.xml")
    ((file, line, _, text),) = findings(folder / "a.json", status=1)
    assert (os.path.basename(file), line) == ("a6xx.xml", 2) and "leaves" in text


def test_other_headers_beside_the_tokens_are_left_alone(tmp_path):
    tree(tmp_path, {"tokens.h": SAMPLES["tokens.h"], "common.h":
                    "#define PVRSRV_TRACE_GROUP_MASK 0xff\n#define PVRSRV_TRACE_TOKEN_SHIFT 0\n"})
    assert findings(tmp_path, status=0) == []


def test_imports_may_form_a_ring(tmp_path):
    tree(tmp_path / "adreno", {
        "a.json": ADRENO, "a6xx.xml": '<database><import file="adreno/b.xml"/></database>',
        "b.xml": REGISTERS.replace("<database>", '<database><import file="adreno/a6xx.xml"/>')})
    assert findings(tmp_path, status=0) == []


def damage(text, chance):
    words = text.split('"')
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(words))
        words[at] = chance.choice([chance.choice(words), "", "-1", "9" * 30, words[at][1:], "{}"])
    return '"'.join(words)


def test_damaged_files_never_crash(tmp_path):
    chance = random.Random(1)
    samples = {**SAMPLES, "a6xx.xml": REGISTERS,
               "pmu.json": (REPO / "data/imx8-ddr.json").read_text()}
    for number in range(150):
        for name, content in samples.items():
            write(tmp_path / str(number) / name, damage(as_text(content), chance))
    assert len(findings(tmp_path, status=1)) > 500


@pytest.mark.parametrize("name", ["provider.json", "perf.json", "events.xml", "tokens.h"])
@pytest.mark.parametrize("above, mark, below", [
    ("", "+", ""), ("Hello,\n\n", "+", "-- \n2.7.4\n"), ("", "> +", "")])
def test_the_body_of_a_mailed_patch_is_named_once(tmp_path, name, above, mark, below):
    body = "".join(mark + line for line in as_text(SAMPLES[name]).splitlines(keepends=True))
    ((_, line, severity, text),) = findings(write(tmp_path / name, above + body + below), 1)
    assert (line, severity) == (above.count("\n") + 1, "error")
    assert "patch" in text and "'+'" in text
