"""Every release reads the captures and board files of earlier ones, and keeps its public names.

A failure here is a broken promise: mend the program, not the stored files.
"""

import json
import re
import subprocess

import pytest

import mcap
import promises
from harness import BUILD, EXAMPLES, REPO, json_lines, named, report, run, tree
from promises import BOARD, SAMPLES, promised

LIBRARIES = {"socscope": "src/library", "socscope-emit": "src/emit"}


def approximately(row):
    """A better estimator may move an estimate a little."""
    tolerance = 0.05 if row.get("estimated") else 1e-9
    return {key: pytest.approx(value, rel=tolerance) if type(value) in (int, float) else value
            for key, value in row.items()}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_stored_capture_gives_its_figures(sample):
    found = promises.figures(sample)
    expected = json_lines(sample.with_suffix(".jsonl").read_text())
    assert len(expected) > 1
    assert [row for row in expected if approximately(row) not in found] == []
    assert [row for row in found if row.get("in") == "losses" and row not in expected] == []


def test_every_encoding_has_a_stored_capture():
    encodings = {name for path in (REPO / "src").rglob("*.[ch]")
                 for name in re.findall(r'"([a-z_.]+/\d+)"', path.read_text())}
    stored = b"".join(sample.read_bytes() for sample in SAMPLES)
    assert "clocks/1" in encodings
    assert [name for name in encodings
            if mcap.sized(name) not in stored and mcap.sized(f"{name}+zstd") not in stored] == []


def test_the_stored_board_file_is_clean_and_has_every_section():
    assert run("check", BOARD).stdout == ""
    sections = re.findall(r'\{ "(\w+)", \w*load\w* \}', (REPO / "src/dialect/board.c").read_text())
    assert "items" in sections and set(sections) <= set(json.loads(BOARD.read_text()))


def with_board(*arguments, **options):
    return json.loads(run(arguments[0], "--describe", BOARD, "-f", "json", *arguments[1:],
                          **options).stdout)


def test_its_items_pmus_and_adreno():
    items = with_board("list")
    assert named(items, "acme.gpu_reads")["unit"] == "bytes"
    assert named(items, "CP.PERF_CP_STALL")["code"] == 6
    passes = with_board("plan", "-M", "Acme")["passes"]
    assert [[(each["name"], each["slot"], each["config1"]) for each in turn["counters"]]
            for turn in passes] == [[("acme.gpu_reads", 1, 7)], [("acme.npu_reads", 1, 8)]]


def test_its_files(tmp_path):
    tree(tmp_path, {"sys/kernel/debug/acme-npu/usage":
                    "core 0: 412 permille\ncore 1: 100 permille\n"})
    result = with_board("stat", "--root", tmp_path, "-e", "npu.load", "--duration", "50ms")
    assert {each["labels"].get("core"): each["mean"] for each in result["counters"]} == (
        pytest.approx({"0": 41.2, "1": 10, None: 25.6}))


def test_its_symbols_and_tracepoints():
    ring = EXAMPLES / "traces/tegra-synthetic/vic.bin"
    assert [each["name"] for each in with_board("report", ring)["engines"]] == ["Compositor"]
    trace = (b"# tracer: nop\n"
             b" app-7 [000] ..... 1.000000: acme_job_start: job=4 core=1\n"
             b" app-7 [000] ..... 1.002500: acme_job_done: job=4\n")
    engines = report("--describe", BOARD, "-", stdin=trace)["engines"]
    assert named(engines, "NPU1")["busy_ns"] == 2_500_000


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_exports_its_promised_symbols_and_no_more(name):
    def ask(*command):
        return subprocess.check_output([*command, BUILD / LIBRARIES[name] / f"lib{name}.so"],
                                       text=True)

    assert f"soname: [lib{name}.so.0]" in ask("env", "LC_ALL=C", "readelf", "--dynamic")
    assert set(ask("nm", "--dynamic", "--defined-only", "--format=just-symbols").split()) == (
        promised(f"lib{name}.txt"))


def test_the_library_keeps_its_fields():
    captures = [sample.read_bytes() for sample in SAMPLES]
    printed = b"".join(subprocess.check_output(BUILD / "examples/library/print_events", input=each)
                       for each in [*captures, captures[0][:len(captures[0]) // 2]]).decode()
    assert promised("library-fields.txt") - set(re.findall(r"(\w+)=", printed)) == set()


def test_commands_options_and_formats_stay():
    assert promised("options.txt") - set(promises.options()) == set()


def test_json_keys_stay():
    assert promised("json-keys.txt") - set(promises.json_keys()) == set()
