#!/usr/bin/env python3
"""tally.py JUNIT_FILE...: prints one line for the test runs that wrote those files."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def main(*paths: str) -> None:
    counts = Counter(outcome(case) for path in paths
                     for case in ElementTree.parse(path).iter("testcase"))
    print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))


if __name__ == "__main__":
    main(*sys.argv[1:])
