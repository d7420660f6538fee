"""What `gen` writes compiles, and says what the description says."""

import json
import subprocess

import pytest
from descriptions import ADRENO, GATOR, PROVIDER, table
from harness import run, shared, write

PRINT_TABLES = r"""
for (const struct adreno_group *g = CHIP_groups; g < CHIP_groups + COUNT; g++) {
    for (const struct adreno_counter *c = g->counters; c < g->counters + g->num_counters; c++) {
        printf("%s %u 0x%04x ", g->name, c->slot, c->select);
        printf(c->slice_selects[1] ? "0x%04x,0x%04x" : c->slice_selects[0] ? "0x%04x" : "-",
               c->slice_selects[0], c->slice_selects[1]);
        printf(" 0x%04x 0x%04x %s %u\n", c->counter_lo, c->counter_hi, g->pipe, g->num_countables);
    }
    for (unsigned i = 0; i < g->num_countables; i++)
        printf("%s %u %s\n", g->name, g->countables[i].value, g->countables[i].name);
}
"""


def compile_and_run(folder, description, body):
    run("gen", description, "-o", folder / "made.h")
    write(folder / "main.c", '#include "made.h"\n#include "made.h"\n#include <stddef.h>\n'
          f"#include <stdio.h>\nint main(void) {{\n{body}\n}}\n")
    subprocess.run(["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c"],
                   cwd=folder, check=True)
    return subprocess.run([folder / "a.out"], capture_output=True, check=True).stdout.decode()


def test_every_revision_has_packed_structs_and_ids(tmp_path):
    paths = sorted(shared("corpus/eventlib").glob("*.json"))
    assert len(paths) == 8
    for path in paths:
        provider = json.loads(path.read_text())
        facts = {provider["MacroPrefix"] + "NUM_EVENT_TYPES": len(provider["EventTypes"])}
        for number, event in enumerate(provider["EventTypes"]):
            struct, offset = f"struct {provider['StructPrefix']}{event['Name']}", 0
            facts[provider["MacroPrefix"] + event["Name"].upper()] = number
            for field in event["Fields"]:
                facts[f"offsetof({struct}, {field['Name']})"] = offset
                offset += int(field["Type"].strip("uint_")) // 8
            facts[f"sizeof({struct})"] = offset
        body = "\n".join(f'printf("%d ", (int){fact});' for fact in facts)
        assert list(map(int, compile_and_run(tmp_path, path, body).split())) == list(facts.values())


@pytest.mark.parametrize("chip", ["a2xx", "a5xx", "a6xx", "a7xx", "a8xx"])
def test_adreno_tables(tmp_path, chip):
    body = PRINT_TABLES.replace("CHIP", chip).replace("COUNT", f"{chip.upper()}_NUM_GROUPS")
    path = shared(f"corpus/adreno/registers/adreno/{chip}_perfcntrs.json")
    output = compile_and_run(tmp_path, path, body)
    rows = [line.split() for line in output.splitlines()]
    for name, width in ("expected", 8), ("countables", 3):
        assert [row for row in rows if len(row) == width] == [
            list(row.values()) for row in table(f"vectors/adreno/{chip}.{name}.tsv")]


def test_text_stays_text(tmp_path):
    awkward = 'a "b" */ #error /* ??/\n\\'
    events = [{**PROVIDER["EventTypes"][0], "Comment": awkward}, {"Name": "tick"}]
    path = write(tmp_path / "p.json",
                 {**PROVIDER, "EventProviderName": awkward, "EventTypes": events})
    body = 'printf("%s %d %zu", APP_EVENT_PROVIDER_NAME, APP_TICK, sizeof(union app_event_union));'
    assert compile_and_run(tmp_path, path, body) == f"{awkward} 1 9"


@pytest.mark.parametrize("events", [
    [{"Name": "a b"}], [{"Name": "a"}, {"Name": "A"}], [{"Name": "num_event_types"}],
    [{"Name": "a", "Fields": [{"Name": "int", "Type": "uint8_t"}]}]])
def test_names_that_would_not_compile_are_refused(tmp_path, events):
    path = write(tmp_path / "p.json", {**PROVIDER, "EventTypes": events})
    assert "name" in run("gen", path, "-o", tmp_path / "made.h", status=1).stderr
    assert not (tmp_path / "made.h").exists()


def test_other_descriptions_are_refused(tmp_path):
    assert "a6xx.xml" in run("gen", write(tmp_path / "a.json", ADRENO), status=1).stderr
    assert "EventProvider" in run("gen", write(tmp_path / "e.xml", GATOR), status=1).stderr


def test_descriptions_are_read_from_standard_input(tmp_path):
    path = write(tmp_path / "provider.json", PROVIDER)
    text = path.read_bytes()
    for command in ["gen"], ["check"], ["list", "--describe"]:
        assert run(*command, "-", stdin=text).stdout == run(*command, path).stdout
    broken = run("check", "-", stdin=b"\n{]", status=1)
    assert broken.stdout.startswith("standard input:2: error: not valid JSON")
    assert "only once" in run("report", "--describe", "-", "-", stdin=text, status=2).stderr
