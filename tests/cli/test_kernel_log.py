"""Faults in the kernel log and in drivers' counters, alone and beside the frames that they cost."""

import json
import re
import time

import pytest

import mcap
from cameras import BY_NAME, Board, steady, video_nodes
from harness import DATA, dump, report, run, stat, tree, write
from live import made_up_board
from made_traces import MS, trace_line

DMESG = DATA / "kernel_log/dmesg.txt"
LINES = [(float(seconds), message)
         for seconds, message in re.findall(r"\[ *([\d.]+)\] (.*)", DMESG.read_text())]
FAULTS = {"CSI overflow": 2, "GPU reset": 1, "under-voltage": 1}
OVERFLOW = "imx7-csi 32e20000.csi: Rx fifo overflow"


def date(seconds, form):
    return time.strftime(form, time.gmtime(1_800_000_000 + seconds))


FORMS_FROM_BOOT = {
    "dmesg -r": lambda at, text: f"<4>[{at:12.6f}] {text}",
    "dmesg -x": lambda at, text: f"kern  :warn  : [{at:12.6f}] {text}",
    "dmesg -d": lambda at, text: f"[{at:12.6f} <    0.000100>] {text}",
    "dmesg -L": lambda at, text: f"\033[32m[{at:12.6f}] \033[0m\033[33m{text}\033[0m",
    "dmesg -J": lambda at, text: f'{{\n "pri": 4,\n "time": {at:12.6f},\n "msg": "{text}"\n}},',
    "caller ids": lambda at, text: f"[{at:12.6f}][  T123] {text}",
    "kmsg": lambda at, text: f"4,{int(at)},{round(at * 1e6)},-;{text}\n SUBSYSTEM=platform",
    "syslog": lambda at, text: f"{date(at, '%b %e %T')} board kernel: [{at:12.6f}] {text}\n"
                               f"{date(at, '%b %e %T')} board app[7]: GPU Fault 3",
    "journal": lambda at, text: f"[{at:12.6f}] board kernel: {text}",
    "serial": lambda at, text: f"[2027-01-15 08:00:00.123] [{at:12.6f}] {text}\r",
    "grabserial": lambda at, text: f"[{at + 3:.6f} 0.000100] [{at:12.6f}] {text}",
}
FORMS_WITH_DATES = {
    "dmesg -T": lambda at, text: f"[{date(at, '%a %b %e %T %Y')}] {text}",
    "dmesg iso": lambda at, text: f"{date(at, '%FT%T')},000000+00:00 {text}",
    "journal": lambda at, text: f"{date(at, '%b %d %T')} board kernel: {text}",
    "journal iso": lambda at, text: f"{date(at, '%FT%T')}+0100 board kernel: {text}",
}


def saved(form, lines=LINES):
    return "".join(form(at, text) + "\n" for at, text in lines).encode()


def plain(*lines):
    return saved(lambda at, text: f"[{at:12.6f}] {text}", lines).decode()


def faults(result):
    return {finding["text"].split(":")[0]: finding["evidence"][0]["value"]
            for finding in result["findings"] if finding["kind"] == "logged_fault"}


def notes(result):
    return " ".join(note["text"] for note in result["notes"])


def test_a_log_alone_gives_its_faults_at_their_own_times():
    result = report(DMESG)
    assert faults(result) == FAULTS
    assert result["findings"][0]["text"] == (
        "CSI overflow: pixels came faster than they could be written to memory. The kernel logged "
        f'"{OVERFLOW}" and 1 more like it, from 101.350 s to 101.360 s.')
    assert run("report", DMESG).stdout.startswith("3 kinds of fault were logged.")


def test_a_healthy_log_says_so():
    assert "no fault" in run("report", "-", stdin=plain(*LINES[:4]).encode()).stdout


@pytest.mark.parametrize("form", FORMS_FROM_BOOT)
def test_every_form_gives_the_same(form):
    findings = report("-", stdin=saved(FORMS_FROM_BOOT[form]))["findings"]
    assert findings == report(DMESG)["findings"]


@pytest.mark.parametrize("form", FORMS_WITH_DATES)
def test_dates_give_the_faults_and_say_what_they_lack(form):
    result = report("-", stdin=saved(FORMS_WITH_DATES[form]))
    assert (faults(result), result["findings"][0]["time_ns"]) == (FAULTS, 101_000 * MS)
    assert "plain dmesg" in notes(result)


def test_a_log_with_no_times():
    result = report("-", stdin=saved(lambda _, text: text))
    assert faults(result) == FAULTS and "no times" in notes(result)


def test_only_the_last_boot_counts():
    result = report("-", stdin=plain(*LINES, LINES[0], LINES[4]).encode())
    assert faults(result) == {"CSI overflow": 1} and "several boots" in notes(result)


def test_other_logs_are_no_kernel_logs():
    for line in "[    12.345] (II) LoadModule: glx", "Jan 15 08:00:00 board app[7]: started":
        assert "unknown kind" in run("report", "-", stdin=line.encode(), status=1).stderr


def test_lines_past_the_limit_are_a_loss():
    result = report("-", stdin=plain(*[(1, "uncorr_err: request timed out")] * 65540).encode())
    assert [loss["records"] for loss in result["losses"]] == [4]


def camera_trace(folder, **faulty):
    """Its clock starts at 100 s, and frame 40 comes at 101.37 s."""
    board = Board(BY_NAME["unicam"], steady(90), **faulty)
    return write(folder / "trace.txt", board.text().decode())


@pytest.mark.parametrize("order", [1, -1])
def test_a_drop_in_the_device_quotes_its_line(order, tmp_path):
    trace = camera_trace(tmp_path, unseen={40})
    result = report(*[trace, DMESG][::order])
    (finding,) = result["findings"]
    assert finding["cause"]["kind"] == "device"
    assert f'logged "{OVERFLOW}" and 1 more like it, from 1.350 s' in finding["text"]
    assert result["duration_ns"] == report(trace)["duration_ns"]
    assert all(each["aligned"] for each in result["inputs"]) and "3 of its faults" in notes(result)


def test_a_line_at_another_time_or_of_another_cause_is_told_apart(tmp_path):
    def held(n):
        return (300 if n == 38 else 2) * MS

    for faulty in {"unseen": {70}}, {"work": held}:
        result = report(camera_trace(tmp_path, **faulty), DMESG)
        assert result["findings"][0]["kind"] == "dropped_frames"
        assert "Rx fifo" not in result["findings"][0]["text"]
        assert faults(result) == {"CSI overflow": 2}


def test_a_capture_keeps_only_the_lines_that_matched(tmp_path):
    trace, capture = camera_trace(tmp_path, unseen={40}), tmp_path / "out.mcap"
    run("export", "-o", capture, trace, DMESG)
    assert report(capture)["findings"] == report(trace, DMESG)["findings"]
    run("export", "-o", capture, DMESG)
    contents = mcap.unpacked(capture.read_bytes())
    assert [line for line in LINES if line[1].encode() in contents] == LINES[3:8]
    assert [record["fields"]["message"] for record in dump(capture)] == \
        [text for _, text in LINES[3:8]]
    assert run("export", "-f", "csv", capture).stdout.count(OVERFLOW) == 2


def test_the_console_tracepoint_needs_no_log():
    board = Board(BY_NAME["unicam"], steady(90), flagged={40})
    board.events.append((1370 * MS, trace_line(1370 * MS, "console", f"[   99.000000] {OVERFLOW}")))
    board.events.sort(key=lambda event: event[0])
    (finding,) = report("-", stdin=board.text())["findings"]
    assert finding["kind"] == "damaged_frames" and f'"{OVERFLOW}" at 1.370 s' in finding["text"]


def test_a_board_file_adds_patterns(tmp_path):
    def board(**fault):
        return write(tmp_path / "board.json", {"socscope_board": 1, "faults": [fault]})

    described = board(name="link down", log="wlan*associated", means="it is only a test")
    assert faults(report("--describe", described, DMESG)) == {**FAULTS, "link down": 1}
    assert "every line" in run("check", board(name="all", log="*"), status=1).stdout
    assert "'log' or 'tag'" in run("check", board(name="none"), status=1).stdout


def test_live_lines_are_those_that_come_during_the_run(tmp_path):
    root = video_nodes(made_up_board(tmp_path), (0, "video0", "imx7-csi"))
    kmsg = write(root / "dev/kmsg", "4,1,1000,-;Undervoltage detected!\n")
    result = stat("--root", root, "--", "sh", "-c",
                  f"printf '6,2,2000,-;hello\\n4,3,3000,-;{OVERFLOW}\\n' >>{kmsg}")
    assert faults(result) == {"CSI overflow": 1}


def test_a_recording_holds_no_other_text_of_the_log(tmp_path):
    root = video_nodes(made_up_board(tmp_path / "board"), (0, "video0", "imx7-csi"))
    kmsg, capture = write(root / "dev/kmsg", "4,1,1000,-;GPU Fault secret\n"), tmp_path / "out.mcap"
    lines = write(tmp_path / "lines", f"6,2,2000,-;secret\n4,3,3000,-,secret;{OVERFLOW}\n"
                                      f" DEVICE=secret\n6,4,4000,-;secret\n")
    run("record", "--root", root, "-o", capture, "--", "sh", "-c", f"cat {lines} >>{kmsg}")
    contents = mcap.unpacked(capture.read_bytes())
    assert OVERFLOW.encode() in contents and b"secret" not in contents


def test_a_drop_in_the_device_quotes_the_drivers_counter(tmp_path):
    role = write(tmp_path / "board.json", {"socscope_board": 1, "tracepoints": [{
        "event": "isp:isp_error", "role": "sample", "name": "isp.lost", "kind": "amount",
        "engine": "ISP", "quantity": "errors", "unit": "errors", "value": "count",
        "description": "it lost data"}]})
    board = Board(BY_NAME["unicam"], steady(90), unseen={40})
    board.events += [(ms * MS, trace_line(ms * MS, "isp_error", f"count={count}"))
                     for ms, count in ((500, 9), (1370, 2))]
    board.events.sort(key=lambda event: event[0])
    (finding,) = report("--describe", role, "-", stdin=board.text())["findings"]
    assert "the driver's counter isp.lost rose by 2: it lost data." in finding["text"]


def test_drivers_error_counters_are_read(tmp_path):
    loss = "sys/kernel/debug/ff910000.isp0/data_loss"
    usb = "sys/kernel/debug/usb/uvcvideo/1-2-1/stats"
    root = tree(made_up_board(tmp_path), {loss: "5\n", usb: "frames:  9\nerrors:  1\ninvalid: 0\n"})
    output = run("stat", "-f", "json", "--root", root, "--", "sh", "-c",
                 f"sleep 0.2; sed -i s/5/8/ {root / loss}; sed -i s/1/2/ {root / usb}").stdout
    assert {counter["name"]: counter["total"] for counter in json.loads(output)["counters"]
            if counter["quantity"] == "errors"} == \
        {"isp.data_loss": 3, "uvc.errors": 1, "uvc.invalid": 0}
