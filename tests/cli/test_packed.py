"""Inputs that are packed with gzip or zstd or by atrace -z, and archives, which are refused."""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from harness import DATA, report, run

# Its numbers pack badly, so that the packed data has CRs and LFs of its own.
TRACE = "".join(f"gov-9 [000] {10 + i / 100:.6f}: cpu_frequency: state={i ** 3 % 999983 + 1} "
                "cpu_id=0\n" for i in range(12000)).encode()


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, capture_output=True, check=True).stdout


def atrace(data, newline=b"\n"):
    return (b"capturing trace... done\nTRACE:\n" + zlib.compress(data)).replace(b"\n", newline)


def figures(data):
    result = report("-", stdin=data)
    return result["counters"], result["frame_streams"], result["losses"]


def test_packings_give_the_figures_of_the_plain_file():
    plain = figures(TRACE)
    assert plain[0] and not plain[2]
    for packed in [gzip.compress(TRACE[:999]) + gzip.compress(TRACE[999:]) + bytes(512),
                   zstd(TRACE[:999]) + zstd(b"") + zstd(TRACE[999:]),
                   atrace(TRACE), atrace(TRACE, b"\r\n"), gzip.compress(atrace(TRACE, b"\r\r\n"))]:
        assert figures(packed) == plain


def test_a_packed_file_that_is_read_out_of_order():
    data = (DATA / "v4l2/v6.dat").read_bytes()
    assert figures(zstd(data)) == figures(data)
    assert "gzip stream is cut short" in str(figures(gzip.compress(data)[:-4])[2])


def test_a_packed_file_that_is_read_twice(tmp_path):
    pages = []
    for data in (TRACE, atrace(TRACE, b"\r\n")):
        (tmp_path / "trace").write_bytes(data)
        pages.append(run("report", "-f", "html", tmp_path / "trace").stdout)
    assert pages[0] == pages[1]


@pytest.mark.parametrize("change, words", [
    (lambda: gzip.compress(TRACE)[:-3000], "gzip stream is cut short"),
    (lambda: zstd(TRACE)[:-3000], "zstd stream is cut short"),
    (lambda: gzip.compress(TRACE)[:-8] + bytes(8), "gzip stream is damaged"),
    (lambda: zstd(TRACE) + b"and more", "other data follows"),
])
def test_damage_is_a_loss(change, words):
    counters, _, losses = figures(change())
    assert counters and any(words in loss["reason"] for loss in losses)


def test_a_bomb_is_refused():
    bomb = zstd((DATA / "v4l2/v6.dat").read_bytes()) + zstd(bytes(16 << 20)) * 4000
    assert "limit of 256 MiB" in run("report", "-", stdin=bomb, status=1).stderr


def test_archives_are_refused_with_the_command_that_unpacks_them():
    tar, zipped, trace = io.BytesIO(), io.BytesIO(), TRACE[:5000]
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        member = tarfile.TarInfo("trace")
        member.size = len(trace)
        archive.addfile(member, io.BytesIO(trace))
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("trace", trace)
    for data, command in [(tar.getvalue(), "tar -xf"), (zipped.getvalue(), "unzip"),
                          (lzma.compress(trace), "xz -d"), (bz2.compress(trace), "bzip2 -d")]:
        assert command in run("report", "-", stdin=data, status=1).stderr
