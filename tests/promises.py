"""What the program offers today, in the form in which tests/data/promises/ keeps it.

Run this file before a release. It adds new names and the figures of new samples; it removes none.
"""

import json
import re
import tempfile
from pathlib import Path

from harness import DATA, EXAMPLES, dump, json_lines, report, run
from live import made_up_board

PROMISES = DATA / "promises"
BOARD = PROMISES / "board1.json"
SAMPLES = sorted((DATA / "capture").glob("*.mcap"))
# Wording may change, and so may the estimates of error.
FIGURES = {
    "engines": "name tasks completed busy_ns", "spans": "name pid count",
    "counters": "name labels unit kind estimated total mean",
    "frame_streams": "name frames dropped", "losses": "source records",
}


def options():
    """Each command, each of its options with its value's presence, and each of its formats."""
    for command in re.findall(r"^  (\w+) ", run("--help").stdout, re.M):
        text = run(command, "--help").stdout
        for letter, name, value in re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)( \S)?", text, re.M):
            yield from (f"{command} {each}{' VALUE' if value else ''}"
                        for each in (letter, name) if each)
        for formats in re.findall(r"--format FORMAT +(\S+)", text):
            yield from (f"{command} --format {each}" for each in formats.split("|"))


def key_paths(value, path=""):
    if isinstance(value, list):
        for element in value:
            yield from key_paths(element, path)
    elif isinstance(value, dict) and not path.endswith(("fields.", "labels.")):
        for key, member in value.items():
            yield path + key
            yield from key_paths(member, f"{path}{key}.")


def json_keys():
    def output(*arguments):
        return json.loads(run(*arguments, "-f", "json", status=(0, 1)).stdout)

    rings = sorted(EXAMPLES.glob("traces/tegra-synthetic/*.bin"))
    stall = EXAMPLES / "traces/stall3.dat"
    cut = stall.read_bytes()[:-999]
    with tempfile.TemporaryDirectory() as folder:
        root = made_up_board(Path(folder))
        outputs = {
            "report": [*map(report, [*SAMPLES, stall]), report("-", stdin=cut)],
            "stat": json_lines(run("stat", "--root", root, "-f", "json", "-I", "10", "--duration",
                                   "30ms").stdout),
            "dump": dump(stall),
            "dump --tasks": dump("--tasks", *rings),
            "diff": output("diff", stall, DATA / "capture/version1.mcap"),
            "list": output("list", "--root", root, "--describe", BOARD),
            "plan": output("plan", "--root", root, "--describe", BOARD, "-M", "acme.reads"),
            "doctor": output("doctor", "--root", root, "--duration", "30ms"),
        }
    return (f"{command} {path}" for command, value in outputs.items() for path in key_paths(value))


def figures(sample):
    """A row for each thing that the sample's report has figures for."""
    result = report(sample)
    return [{"duration_ns": result["duration_ns"], "records": len(dump(sample))}] + [
        {"in": part, **{key: item[key] for key in keys.split() if key in item}}
        for part, keys in FIGURES.items() for item in result[part]] + [
        {"in": "profile", **item} for item in (result["profile"] or {}).get("objects", [])]


def promised(name):
    return set((PROMISES / name).read_text().splitlines())


if __name__ == "__main__":
    for name, offered in (("options.txt", options), ("json-keys.txt", json_keys)):
        lines = sorted(promised(name) | set(offered()))
        (PROMISES / name).write_text("".join(f"{line}\n" for line in lines))
    for sample in SAMPLES:
        if not sample.with_suffix(".jsonl").exists():
            sample.with_suffix(".jsonl").write_text(
                "".join(json.dumps(row) + "\n" for row in figures(sample)))
