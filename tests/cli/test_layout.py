"""The rules of docs/architecture.md that can be read off the source."""

import graphlib
import re

from harness import REPO

LAYERS = ["base", "catalog", "dialect", "timeline", "track", "capture", "symbols", "source",
          "pipeline", "analysis", "output", "library", "cli"]
SHARED_BY_SOURCES = ["counting", "rings", "tracepoints", "translated"]
SOURCES = sorted((REPO / "src").rglob("*.[ch]"))
# Pairs of paths below src/.
INCLUDES = [(str(path.relative_to(REPO / "src")), name) for path in SOURCES
            for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M)]


def folder(path):
    return path.relative_to(REPO / "src").parts[0]


def may_include(including, included):
    if included == "socscope":  # the public headers
        return True
    if {"emit", "gstreamer"} & {including, included}:  # these stand aside
        return including == included
    return LAYERS.index(included) <= LAYERS.index(including)


def source_of(name):
    """The source that a file belongs to, or None."""
    top, *folders, _ = name.split("/")
    if top == "source" and folders and folders[0] not in SHARED_BY_SOURCES:
        return folders[0]
    return None


def test_folders_include_only_those_above():
    assert INCLUDES
    assert [(path, name) for path, name in INCLUDES
            if "/" not in name or not may_include(path.split("/")[0], name.split("/")[0])] == []


def test_only_a_source_includes_its_own_files():
    assert any(source_of(name) for _, name in INCLUDES)
    assert [(path, name) for path, name in INCLUDES
            if source_of(name) not in (None, source_of(path))] == []


def test_only_sources_include_what_they_share():
    shared = tuple(f"source/{name}/" for name in SHARED_BY_SOURCES)
    assert all((REPO / "src" / name).is_dir() for name in shared)
    assert [(path, name) for path, name in INCLUDES
            if name.startswith(shared) and not path.startswith("source/")] == []


def test_modules_include_each_other_in_no_circle():
    """x.c and x.h are one module."""
    graph = graphlib.TopologicalSorter()
    for path, name in INCLUDES:
        if path[:-2] != name[:-2]:
            graph.add(path[:-2], name[:-2])
    assert "base/util" in list(graph.static_order())  # raises a CycleError that names the circle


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
