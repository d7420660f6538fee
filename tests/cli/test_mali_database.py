"""Arm's libGPUCounters database as a description, and as the judge of what is built in."""

import functools
import json
import re
import tarfile
from xml.etree import ElementTree

import pytest
from descriptions import MALI_COUNTERS, MALI_LAYOUT, MALI_PRODUCTS
from harness import REPO, run, shared, tree, write
from mali_gpu import BEAT_BYTES, CORE, Board, counters

DATABASE = "corpus/mali/libGPUCounters"
BLOCKS = ["GPU Front-end", "Tiler", "Memory System", "Shader Core"]
LAID_OUT = ["G31", "G52", "G77", "G710", "G720"]
FAMILIES = [*LAID_OUT, "G51", "G71", "G72", "G76", "G78", "G715"]
EVERYTHING = "-M", "Mali*", "-e", "Mali*", "-e", "ARM_Mali-G*"


@pytest.fixture(scope="module")
def counterinfo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    with tarfile.open(shared(f"{DATABASE}/counterinfo.tar.gz")) as archive:
        archive.extractall(folder)
    return folder / "counterinfo"


@functools.cache
def entries(folder):
    return [entry for path in folder.iterdir() for entry in ElementTree.parse(path).getroot()]


def arms_rates(folder, family, words, board):
    """What Arm's entries give over one second, from the rates of the words."""
    own = {entry.findtext("MachineName"): entry for entry in entries(folder)
           if f"Mali-{family}" in [gpu.text for gpu in entry.find("SupportedGPUs")]}
    constants = {"SHADER_CORE_COUNT": board.instances[3], "L2_CACHE_COUNT": board.instances[2],
                 "EXT_BUS_BYTE_SIZE": BEAT_BYTES, "TIME_SPAN": 1}

    class Values(dict):
        def __missing__(self, name):
            entry = own[name]
            if entry.find("Equation") is not None:
                return eval(" ".join(entry.findtext("Equation").split()), {}, self)
            return next(words[each.text] for each in entry
                        if each.tag.startswith("Source") and each.text in words)

    values = Values({f"MALI_CONFIG_{name}": value for name, value in constants.items()})
    return {name: values[name] for name in own}


def measure(board, family, *arguments):
    """The rates of the words, and the figures under machine names as they are for one second."""
    found = counters(board.stat(*EVERYTHING, *arguments, "--period", "1s", duration="5ms"))
    prefix = f"ARM_Mali-{family}_"
    words = {name.removeprefix(prefix): item["rate"] for name, item in found.items()
             if name.startswith(prefix)}
    return words, {name: item for name, item in found.items() if name.startswith("Mali")}


def kbase_board(root, family):
    return Board(root, "1.25" if len(family) == 4 else "11.45", family)


@pytest.mark.parametrize("family", FAMILIES)
def test_built_in_positions_and_formulas_agree_with_arms(tmp_path, counterinfo, family):
    board = kbase_board(tmp_path, family)
    words, figures = measure(board, family)
    if family in LAID_OUT:
        layout = ElementTree.parse(shared(f"{DATABASE}/hardwarelayout/Mali-{family}.xml"))
        assert words == pytest.approx({
            word.get("name"): board.rate(BLOCKS.index(block.get("type")), int(word.get("index")))
            * 2 ** int(word.get("shift", 0)) for block in layout.getroot() for word in block})
    expected = arms_rates(counterinfo, family, words, board)
    assert len(figures) > 55
    assert {name: item["rate" if item["kind"] == "amount" else "mean"]
            for name, item in figures.items()} == pytest.approx(
        {name: expected[name] for name in figures})


@pytest.mark.parametrize("family", ["G52", "G720"])
def test_every_entry_of_the_database_is_measured(tmp_path, counterinfo, family):
    board = kbase_board(tmp_path, family)
    words, figures = measure(board, family, "--describe", counterinfo,
                             "--describe", shared(DATABASE))
    seconds = figures["MaliGPUActiveCy"]["total"] / figures["MaliGPUActiveCy"]["rate"]
    counted = {name: rate * seconds for name, rate in words.items()}
    expected = arms_rates(counterinfo, family, counted, board)
    expected.update({name: expected[name] / seconds for name in expected if name.endswith("BPS")})
    assert {name: item["total" if item["kind"] == "amount" else "mean"]
            for name, item in figures.items()} == pytest.approx(expected)


def test_the_whole_database_loads_and_is_clean(counterinfo):
    assert run("check", counterinfo, shared(DATABASE)).stdout == ""
    items = json.loads(run("list", "--describe", counterinfo, "-f", "json").stdout)
    assert (len(items), sum(bool(item["formula"]) for item in items)) == (528, 211)


def test_built_in_models_are_arms():
    symbols = json.loads((REPO / "data/mali-gpu-layouts.json").read_text())["symbols"]
    products = ElementTree.parse(shared(f"{DATABASE}/Mali-ProductInfo.xml")).getroot()
    assert {id: (model, symbols["mali.family"].get(id, model))
            for id, model in symbols["mali.model"].items()} == {
        id.text: (product.findtext("Name")[5:], product.findtext("DatabaseKey")[5:])
        for product in products for id in product.findall("Id")}


def test_gators_file_measures_all_that_arm_gives_a_place(tmp_path):
    board, path = Board(tmp_path, "11.31"), shared("corpus/gator/new/events-Mali-G52_hw.xml")
    found = counters(board.stat("--describe", path, "-e", "ARM_Mali-G52_*"))
    assert set(re.findall(r'counter="(.*?)"', path.read_text())) - set(found) == {
        "ARM_Mali-G52_EXEC_ACTIVE"}
    assert found["ARM_Mali-G52_FRAG_ACTIVE"]["unit"] == "cycles"
    assert found["ARM_Mali-G52_FRAG_ACTIVE"]["rate"] == pytest.approx(board.rate(CORE, 4))


FILES = {"counters.xml": MALI_COUNTERS, "layout.xml": MALI_LAYOUT, "products.xml": MALI_PRODUCTS}


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_database_makes_a_new_gpu_measurable(tmp_path, save):
    folder = tree(tmp_path / "database", {name: save(text) for name, text in FILES.items()})
    board = Board(tmp_path, "1.30", gpu_id=0x0f000007_f0000000)
    assert run("check", folder).stdout == ""
    found = counters(board.stat("--describe", folder, "-M", "MaliMost"))
    assert found["MaliMost"]["unit"] == "%"
    assert found["MaliMost"]["mean"] == pytest.approx(
        100 * 4 * board.rate(CORE, 70) / 3 / board.rate(CORE, 4))
    assert [item["description"] for item in board.listed("--describe", folder, "MaliMost")] == [
        "The most of <three>."]


def test_a_described_figure_keeps_its_place_among_the_usual_ones(tmp_path, counterinfo):
    text = Board(tmp_path, "11.45").run(
        "stat", "--describe", counterinfo, "-e", "mali", "--duration", "5ms").stdout
    assert re.search(r"GPU +4.19 GB/s +9.70 GB/s +13.9 GB/s", text)


@pytest.mark.parametrize("right, wrong, place, message", [
    ("MaliWork / MALI", "MaliWork / / MALI", "counters.xml:19: error", "Equation: expected"),
    ("/ MaliCycles", "/ MaliMost", "counters.xml:19: error", "a cycle"),
    ("/ MaliCycles", "/ MaliCycle", "counters.xml:19: warning", "not described for the Mali-G9"),
    ("<MachineName>MaliCycles</MachineName>", "", "counters.xml:3: error", "lacks <MachineName>"),
    ("<SourceName>CYCLES</SourceName>", "", "counters.xml:3: error", "either <Equation> or"),
    ("Alias>WORK<", "Alias>PLAY<", "counters.xml:9: warning", "has no 'OLD_WORK PLAY'"),
    (">MaliWork<", ">MaliCycles<", "counters.xml:9: warning", "duplicate 'MaliCycles'"),
    ("<Units>percent</Units>", "<Unit>%</Unit>", "counters.xml:17: warning", "mean 'Units'?"),
    ('index="70"', 'index="128"', "layout.xml:4: error", "words 4 to 127"),
    ('shift="2"', 'shift="64"', "layout.xml:4: error", "limit of 16"),
    ("Shader Core", "Neural", "layout.xml:2: warning", "cannot be measured"),
    ("0xf007", "G9", "products.xml:2: error", "not a number"),
])
def test_check_finds_a_mistake(tmp_path, right, wrong, place, message):
    assert sum(text.count(right) for text in FILES.values()) == 1
    for name, text in FILES.items():
        write(tmp_path / name, text.replace(right, wrong))
    lines = run("check", tmp_path, status=int("error" in place)).stdout.splitlines()
    assert [line for line in lines if place in line and message in line], lines
