"""Our Adreno ioctls, as cross compilers lay them out, against the kernel's own headers."""

import csv
import subprocess

import pytest
from harness import DATA, REPO

COMPILERS = {"aarch64": "aarch64-linux-gnu-gcc", "arm32": "arm-linux-gnueabihf-gcc"}
UNUSED = {"DRM_IOCTL_MSM_SET_PARAM"}


def expression(kind, name):
    if kind == "ioctl":
        return name
    return f"{kind}(struct {name.replace('.', ', ')})"


def compile_claims(compiler, column):
    with open(DATA / "adreno" / "abi.tsv") as table:
        claims = [f'_Static_assert({expression(row["kind"], row["name"])} == {row[column]}, "");'
                  for row in csv.DictReader(table, delimiter="\t") if row["name"] not in UNUSED]
    assert len(claims) > 50
    return subprocess.run(
        [compiler, "-fsyntax-only", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64", "-xc",
         "-include", REPO / "src/source/adreno/abi.h", "-"],
        input="\n".join(claims), capture_output=True, text=True)


@pytest.mark.parametrize("machine", COMPILERS)
def test_numbers_and_layouts(machine):
    result = compile_claims(COMPILERS[machine], machine)
    assert result.returncode == 0, result.stderr
    (other,) = COMPILERS.keys() - {machine}
    assert "static assertion failed" in compile_claims(COMPILERS[machine], other).stderr
