"""What bounds a busy GPU, from the counts of the stand-ins."""

import json
import re

import adreno
import pytest
from harness import REPO, named, report, run, write
from mali_gpu import CORE, FRONT_END, MEMORY, TILER, Board

# Cycles of 800 in each microsecond.
G52 = {"active": (FRONT_END, 6), "irq": (FRONT_END, 7), "tasks": (FRONT_END, 9),
       "fragment": (FRONT_END, 10), "other": (FRONT_END, 18), "tiler": (TILER, 4),
       "visible": (TILER, 11), "tiny": (TILER, 14), "beats": (MEMORY, 32),
       "read_stall": (MEMORY, 33), "write_stall": (MEMORY, 48), "warps": (CORE, 9),
       "core": (CORE, 26), "alu": (CORE, 28), "texture": (CORE, 43), "loads": (CORE, 44),
       "varying": (CORE, 50)}
CSF = {**G52, "active": (FRONT_END, 4), "any": (CORE, 53), "vertex": (FRONT_END, 16),
       "compute": (FRONT_END, 24), "blocked": (FRONT_END, 30), "fragment": (FRONT_END, 32)}


def mali(root, model="G52", active=760, **rates):
    words = G52 if model == "G52" else CSF
    return Board(root, "11.45" if model == "G52" else "1.25", model,
                 rates={words[name]: rate for name, rate in {"active": active, **rates}.items()})


def limits(result):
    return [bound["limits"] for bound in result["bounds"]]


@pytest.mark.parametrize("rates, expected", [
    (dict(fragment=750, other=100), ["fragment"]),
    (dict(fragment=500, other=750, tiler=700), ["geometry"]),
    (dict(fragment=50, other=750, tiler=5), ["compute"]),
    (dict(fragment=50, other=750, tiler=150), ["non-fragment"]),
    (dict(fragment=380, other=380), ["dependency"]),
    (dict(fragment=750, core=740, alu=700, texture=650), ["fragment", "arithmetic"]),
    (dict(fragment=750, core=740, alu=650, texture=700), ["fragment", "texture"]),
    (dict(fragment=750, core=740, varying=700), ["fragment", "varying"]),
    (dict(fragment=750, core=740, loads=700), ["fragment", "load/store"]),
    (dict(fragment=750, core=200, alu=195), ["fragment"]),  # the cores hardly run
    (dict(fragment=750, read_stall=70), ["fragment"]),
    (dict(fragment=750, write_stall=90), ["fragment", "bandwidth"]),
    (dict(model="G610", vertex=750, fragment=600), ["geometry"]),
    (dict(model="G610", compute=755, blocked=500, fragment=700), ["fragment"]),
    (dict(model="G720", compute=750, any=750, core=740, loads=700), ["compute", "load/store"]),
])
def test_the_bounds_of_a_busy_mali(tmp_path, rates, expected):
    assert limits(mali(tmp_path, **rates).stat("-e", "mali", duration="5ms")) == [expected]


def test_the_summary_gives_the_figures_and_what_to_try(tmp_path):
    board = mali(tmp_path, fragment=722, read_stall=190, beats=100)
    text = " ".join(board.run("stat", "--enable", "--duration", "5ms").stdout.split())
    assert ("GPU was fragment-bound and bandwidth-bound: the fragment queue worked in 95.0% of its "
            "active cycles; memory refused reads in 25.0% of its active cycles, at 3.20 GB/s. "
            "Try: fewer pixels, layers or passes; compressed textures") in text
    (bound,) = board.stat("--enable")["bounds"]
    assert named(bound["evidence"], "MaliExtBusRdBy") == {
        "name": "MaliExtBusRdBy", "value": pytest.approx(3.2e9), "unit": "bytes/s"}


def test_all_metrics_also_tell_of_the_content(tmp_path):
    board = mali(tmp_path, other=750, tiler=740, visible=30, tiny=30, irq=76)
    (bound,) = board.stat("-M", "mali")["bounds"]
    assert bound["limits"] == ["geometry"]
    assert "50.0% of the primitives in view are too small" in bound["text"]
    assert "an interrupt waited for the CPU in 10.0%" in bound["text"]


def test_a_gpu_with_time_to_spare_has_no_bound_unless_the_threshold_is_lowered(tmp_path):
    board = mali(tmp_path, active=200, fragment=200)
    lower = write(tmp_path / "lower.json", {"socscope_board": 1, "bounds": [
        {"source": "mali_gpu", "thresholds": {"busy": 20}}]})
    board.run("record", "-e", "mali", "--duration", "5ms", "-o", tmp_path / "gpu.mcap")
    assert "-bound" not in run("report", tmp_path / "gpu.mcap").stdout
    assert "GPU was fragment-bound" in run("report", "--describe", lower,
                                           tmp_path / "gpu.mcap").stdout


def test_each_of_two_unaligned_captures_has_its_own_bound(tmp_path):
    for name, rates in {"a": dict(fragment=750), "b": dict(other=750, tiler=750)}.items():
        board = mali(tmp_path / name, **rates)
        write(board.root / "proc/sys/kernel/random/boot_id", name)
        board.run("record", "-e", "mali", "--duration", "5ms", "-o", tmp_path / f"{name}.mcap")
    assert [(bound["engine"], bound["limits"]) for bound in report(
        tmp_path / "a.mcap", tmp_path / "b.mcap")["bounds"]] == [
        ("GPU", ["fragment"]), ("GPU #2", ["geometry"])]


def test_a_users_rules_replace_the_built_in_ones(tmp_path):
    own = write(tmp_path / "own.json", {"socscope_board": 1, "bounds": [
        {"source": "mali_gpu", "rules": [
            {"bound": "tiler", "when": "MaliTilerUtil > #queue", "text": "{MaliTilerUtil}, {x}"},
            {"bound": "wrongly", "when": "MaliTilerUtil > 0 | MaliALUUtil > 0", "text": ""}]}]})
    board = mali(tmp_path, fragment=750, tiler=570)
    (bound,) = board.stat("-e", "mali", "--describe", own)["bounds"]
    assert (bound["text"], bound["advice"]) == ("GPU was tiler-bound: 75.0%, an unknown x.", None)


@pytest.mark.parametrize("method, status, message", [
    ({"thresholds": {"bussy": 1}}, 0, "no rule of 'adreno' uses the threshold 'bussy'"),
    ({"thresholds": {"busy": "high"}}, 1, "'busy' must be a number"),
    ({"rules": [{"when": "x > #y", "text": ""}]}, 1, "'thresholds' has no 'y'"),
    ({"rules": [{"when": "x >", "text": ""}]}, 1, "when: expected")])
def test_check_finds_mistakes_in_rules(tmp_path, method, status, message):
    path = write(tmp_path / "bad.json",
                 {"socscope_board": 1, "bounds": [{"source": "adreno", **method}]})
    assert message in run("check", path, status=status).stdout


def test_an_adrenos_bound_says_that_it_is_unconfirmed(tmp_path):
    """The stand-in's rates are fixed, so the thresholds are put around them."""
    def bounds(**thresholds):
        path = write(tmp_path / "limits.json", {"socscope_board": 1, "bounds": [
            {"source": "adreno", "thresholds": {"busy": 20, **thresholds}}]})
        return board.stat("--describe", path, duration="100ms")["bounds"]

    board = adreno.Board(tmp_path / "root", "msm")
    (bound,) = bounds(core=1, stall=1)
    assert bound["limits"] == ["shader", "bandwidth"] and "unconfirmed" in bound["text"]
    assert bounds(core=99, stall=99) == []


def test_every_figure_that_a_built_in_rule_names_exists():
    known = {item["name"] for board in ("mali-gpu", "adreno-metrics-a7xx")
             for item in json.loads(run("list", "--board", board, "-f", "json").stdout)}
    rules = (REPO / "data/gpu-bounds.json").read_text()
    used = set(re.findall(r"Mali\w+|(?:mali|adreno)\.\w+", rules))
    assert len(used) > 25 and used - known == set()
