"""Logs that were changed on their way here: the cause is named, and no figure is silently wrong."""

import gzip

import pytest

import descriptions
from harness import DATA, EXAMPLES, as_text, dump, named, report, run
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


def reasons(data):
    return [loss["reason"] for loss in report("-", stdin=data)["losses"]]


@pytest.mark.parametrize("path", [
    DATA / "capture/counts.mcap", DATA / "eventlib/mid_wrap.bin", DATA / "v4l2/v6.dat",
    EXAMPLES / "traces/stall3.dat"], ids=lambda path: path.name)
def test_binary_files_that_were_joined(path, tmp_path):
    whole = path.read_bytes()
    (tmp_path / "two").write_bytes(2 * whole)
    for result in (report(tmp_path / "two"), report("-", stdin=2 * whole)):
        (added,) = {loss["reason"] for loss in result["losses"]} - set(reasons(whole))
        assert "another file follows" in added
    assert "another file" not in str(reasons(whole + bytes(4096)))


def samples(log):
    return {(each["event"], str(each["fields"]))
            for each in dump("--samples", "-", stdin=log.encode())
            if each["fields"].get("value") is not None}


@pytest.mark.parametrize("after", ["", SAMPLE], ids=["at the end", "then appended to"])
def test_a_tegrastats_line_cut_anywhere_invents_no_figure(after):
    line = ("RAM 900/2048MB SWAP 10/7694MB CPU [10%@102,90%@204] EMC_FREQ 5%@1600 APE 150 "
            "GPU@31.5C VDD_IN 3480/2797\n")
    cuts = [line[:size] for size in range(0, len(line), 1 if after else 4)]
    logs = ["".join(cut + after for cut in cuts)] if after else cuts
    true = samples(SAMPLE + line)
    assert [log for log in logs if not samples(SAMPLE + log) <= true] == []
    assert len(reasons((SAMPLE + line[:line.index("90%")] + after).encode())) == 1


@pytest.mark.parametrize("log, total", [
    (ROWS + "1.15,msec,tas", 7),
    ("1.000000001,5,,cs,1000,100.00,,\n2.000000001,5,,cs,1000,100.00,1.5,K/s"
     "     3.000000001,5,,cs,1000,100.00,,\n", 5)])
def test_perf_rows_that_were_cut(log, total):
    result = report("-", stdin=log.encode())
    assert {each["name"] for each in result["counters"]} <= {"cs", "faults"}
    assert (named(result["counters"], "cs")["total"], len(result["losses"])) == (total, 1)


def test_two_runs_of_perf_are_not_added_up():
    log = f"# started on Thu Jan  1 00:00:00 2026\n\n{ROWS}".encode()
    assert ":7: the time starts again" in run("report", "-", stdin=2 * log, status=1).stderr


@pytest.mark.parametrize("prefix", ["Dec 25 10:00:01 board sh[412]: ", "[  12.5] ", "10:00:01 "])
@pytest.mark.parametrize("rows", [ROWS, "CPU0,7,,sched:sched_switch,1000,100.00,,\n"])
def test_perf_rows_behind_a_prefix(prefix, rows):
    logged = "".join(prefix + row for row in rows.splitlines(keepends=True))
    assert report("-", stdin=logged.encode()) == report("-", stdin=rows.encode())


@pytest.mark.parametrize("log", [SAMPLE, ROWS, trace_line(0, "cdev_update", "type=a target=2")])
def test_a_long_tail_of_zeros_after_a_power_cut(log):
    counters = report("-", stdin=log.encode())["counters"]
    assert counters and report("-", stdin=log.encode() + bytes(1 << 20))["counters"] == counters


def test_a_wall_clock_that_was_set_forward():
    log = f"01-01-1970 00:00:09 {SAMPLE}03-01-2026 10:00:00 {SAMPLE}"
    assert "jumps ahead" in str(report("-", stdin=log.encode())["notes"])


@pytest.mark.parametrize("path, change, cause", [
    ("capture/counts.mcap", lambda data: data.replace(b"\n", b"\r\n"), "ssh without -t"),
    ("capture/counts.mcap", lambda data: b"Welcome\n" + data, "login banner"),
    ("v4l2/v6.dat", lambda data: b"Welcome\n" + data, "login banner")])
def test_binary_files_that_came_through_a_login(path, change, cause):
    assert cause in run("report", "-", stdin=change((DATA / path).read_bytes()), status=1).stderr


@pytest.mark.parametrize("content, cause", [
    (gzip.compress(as_text(descriptions.BOARD).encode()), "unpack it first"),
    (as_text(descriptions.BOARD).encode() + bytes(99), "zero bytes"),
    (f"#ifndef TOKENS\n{descriptions.TTRACE}#d".encode(), "cut short"),
], ids=["gzip", "zeros", "cut"])
def test_descriptions_that_were_not_saved_whole(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    assert cause in run("check", tmp_path / "file", status=(0, 1)).stdout
