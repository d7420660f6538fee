"""Runs the program as a user would. SOCSCOPE names the one to test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
PROGRAM = REPO / os.environ.get("SOCSCOPE", "build-test/socscope")
BUILD = PROGRAM.parent
DATA = REPO / "tests" / "data"
EXAMPLES = REPO / "examples"
SHARED = Path(os.environ.get("SOCSCOPE_SHARED", REPO.parent / "shared"))
# Goes before trace-cmd, which mounts tracefs if it can, and leaves it mounted.
UNSHARED = [] if os.geteuid() else ["unshare", "-m"]

# A sanitizer's default status, 1, would pass for an ordinary failure.
os.environ["ASAN_OPTIONS"] = "exitcode=99:verify_asan_link_order=0"
os.environ["UBSAN_OPTIONS"] = "exitcode=99:print_stacktrace=1"


def need_mount_namespace():
    """A plain chroot can make none."""
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")


def shared(path):
    """A path in the material that is kept beside the checkout; skips the test without it."""
    if not (SHARED / path).exists():
        pytest.skip(f"needs {path} in ../shared")
    return SHARED / path


def preloading(name):
    """The environment that puts the stand-in of tests/NAME/ before the C library."""
    return {"LD_PRELOAD": str(BUILD / "tests" / name / f"{name}.so")}


def run(*arguments, status=0, stdin=b"", env=None, timeout=60, binary=False, cwd=None):
    """Runs socscope and checks its exit status, which may be given as a tuple of choices."""
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)], input=stdin, capture_output=True, timeout=timeout,
        env={**os.environ, **(env or {})}, cwd=cwd,
    )
    result.stderr = result.stderr.decode()
    assert result.returncode in (status if isinstance(status, tuple) else (status,)), result.stderr
    if not binary:
        result.stdout = result.stdout.decode()
    return result


def report(*arguments, **options):
    return json.loads(run("report", "-f", "json", *arguments, **options).stdout)


def stat(*arguments, **options):
    return json.loads(run("stat", "-f", "json", *arguments, **options).stdout)


def dump(*arguments, **options):
    return json_lines(run("dump", "-f", "jsonl", *arguments, **options).stdout)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def named(items, name):
    """The one item of a report's list that has this name."""
    (item,) = [item for item in items if item["name"] == name]
    return item


def as_text(content):
    return content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_text(content).encode())
    return path


def tree(root, files):
    for name, content in files.items():
        write(root / name, content)
    return root
