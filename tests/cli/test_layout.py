"""The rules of docs/architecture.md that can be read off the source."""

import re

from harness import REPO

LAYERS = ["base", "catalog", "dialect", "timeline", "capture", "source", "pipeline", "analysis",
          "output", "library", "cli"]
SOURCES = sorted((REPO / "src").rglob("*.[ch]"))


def folder(path):
    return path.relative_to(REPO / "src").parts[0]


def may_include(including, included):
    if included == "socscope":  # the public headers
        return True
    if "emit" in (including, included):
        return including == included
    return LAYERS.index(included) <= LAYERS.index(including)


def test_folders_include_only_those_above():
    includes = [(path, name) for path in SOURCES
                for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M)]
    assert includes
    assert [(path.name, name) for path, name in includes
            if "/" not in name or not may_include(folder(path), name.split("/")[0])] == []


def test_only_the_commands_print_or_exit():
    forbidden = re.compile(r"\b(exit|printf|puts|perror)\(|\bstd(out|err)\b")
    assert [path.name for path in SOURCES if folder(path) != "cli"
            and forbidden.search(re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', "", path.read_text(),
                                        flags=re.S))] == []


def test_the_build_lists_all_data_and_every_unit_test():
    for pattern, prefix, suffix in (("data/*.json", "", ""),
                                    ("tests/unit/test_*.c", "test_", ".c")):
        listed = (REPO / pattern.split("/")[0] / "meson.build").read_text()
        assert [path.name for path in REPO.glob(pattern)
                if f"'{path.name.removeprefix(prefix).removesuffix(suffix)}'" not in listed] == []
