"""Logs that were changed on their way here: the cause is named, and no figure is silently wrong."""

import pytest

from harness import named, report, run
from made_traces import trace_line

SAMPLE = "RAM 1024/2048MB CPU [30%@1728] GR3D_FREQ 40% VDD_IN 5000/4000\n"
ROWS = "7,,cs,1000,100.00,,\n9,,faults,1000,100.00,,\n"


@pytest.mark.parametrize("log", [2 * SAMPLE, ROWS, 2 * trace_line(0, "event", "a=1")])
def test_lines_that_end_in_cr_alone(log):
    assert "CR alone" in run("report", "-", stdin=log.replace("\n", "\r").encode(), status=1).stderr


@pytest.mark.parametrize("log", [SAMPLE, trace_line(0, "event", "a=1")])
def test_a_log_pasted_from_a_web_page(log):
    pasted = log.replace(" ", "\xa0").encode()
    assert "no-break spaces" in run("report", "-", stdin=pasted, status=1).stderr


@pytest.mark.parametrize("line", [
    SAMPLE.replace(" ", "\xa0"), SAMPLE.replace("\n", "\x1b[0m\n"), SAMPLE.replace("\n", "\0\n"),
    SAMPLE.replace("VDD_IN", "\x1b[31mVDD_IN\x1b[m")])
def test_stray_bytes_in_tegrastats_are_a_loss(line):
    result = report("-", stdin=(SAMPLE + line + SAMPLE).encode())
    (loss,) = result["losses"]
    assert loss["records"] == 1 and "stray bytes" in loss["reason"]
    assert result["duration_ns"] == 2_000_000_000


def test_perf_rows_with_every_field_quoted():
    rows = '"1.001000000","7","","ddr/read,id=1/","1000","100.00","",""\n'
    assert named(report("-", stdin=rows.encode())["counters"], "ddr/read,id=1/")["total"] == 7


@pytest.mark.parametrize("row", ["7,,cs,1000,100,,", "10.00102346;CPU1;2.5;msec;clock;2E+09;100;;"])
def test_perf_rows_that_a_spreadsheet_rounded(row):
    for before, line in (("", 1), (ROWS, 3)):
        refusal = run("report", "-", stdin=f"{before}{row}\r\n".encode(), status=1).stderr
        assert f":{line}: the numbers have lost decimals" in refusal


def test_perf_rows_that_were_edited():
    spaced = report("-", stdin=ROWS.replace(",", ", ").encode())
    assert named(spaced["counters"], "cs")["total"] == 7
    (loss,) = report("-", stdin=ROWS.replace("7", "#N/A").encode())["losses"]
    assert loss["records"] == 1
