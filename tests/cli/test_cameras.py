"""Frames and drops on each kind of capture driver, against simulations whose losses are known."""

import random
import re

import pytest

from cameras import BY_NAME, DRIVERS, Board, steady, video_nodes
from harness import named, report, run, write
from made_traces import MS, trace_line

PERIOD = 100 * MS // 3
JETSON, RKISP1, UVC = (BY_NAME[name] for name in ("tegra-camrtc-capture-vi", "rkisp1", "uvcvideo"))


def camera(text, *arguments):
    """The one stream, and the kinds of finding other than late frames."""
    result = report(*arguments, "-", stdin=text)
    (stream,) = result["frame_streams"]
    return stream, [each["kind"] for each in result["findings"] if each["kind"] != "late_frames"]


def causes(stream):
    return {gap["cause"] for gap in stream["gaps"]}


def stall_at(frame, ms):
    return lambda n: ms * MS if n == frame else 2 * MS


def until(ms):
    """An event that only makes the trace longer."""
    return trace_line(ms * MS, "tick", "n=1").encode()


def random_board(driver, fault, rng):
    period = 10**9 // rng.choice([15, 25, 30, 60, 120])
    jitter, polling, slowness = (period // rng.choice([15, 50, 1000]), rng.choice([0, 0.1, 0.5]),
                                 rng.uniform(1.1, 4))
    stalls = 0.04 * (fault == "stalls")

    def work(_):
        if fault == "slow":
            return period * slowness * rng.uniform(0.9, 1.1)
        return period * (rng.uniform(1, 14) if rng.random() < stalls else rng.uniform(0.05, 0.7))

    unseen = {first + later for first in range(12, 140, 7) if rng.random() < 0.4
              for later in range(rng.choice([1, 1, 2, 4]))} if fault == "sensor" else ()
    return period, Board(driver, steady(150, period), work, rng.randint(4, 8), unseen,
                         jitter=lambda: rng.randrange(jitter), polls=lambda: rng.random() < polling)


@pytest.mark.parametrize("fault", ["none", "stalls", "slow", "sensor"])
@pytest.mark.parametrize("driver", DRIVERS, ids=lambda driver: driver.name)
def test_random_applications(driver, fault, tmp_path):
    root = video_nodes(tmp_path, (0, "video0", driver.name))
    guilty = "driver" if fault == "sensor" else "no_buffer"
    for seed in range(2):
        rng = random.Random(f"{driver.name} {fault} {seed}")
        period, board = random_board(driver, fault, rng)
        joined = rng.randrange(20 * period, 60 * period)
        for since, known in (0, True), (0, False), (joined, seed):
            stream, findings = camera(board.text(since), *["--root", root] * known)
            assert stream["dropped"] == board.dropped(since)
            assert stream["period_ns"] == pytest.approx(period, rel=0.01)
            assert findings == ["dropped_frames"] * len(findings)
            assert bool(findings) == bool(stream["dropped"])
            assert causes(stream) <= {guilty, "unknown"}
            # Only a driver that needs three buffers must be named for its causes to be known.
            if not since and (known or (driver.slots < 3 and not driver.holds)):
                assert "unknown" not in causes(stream)


@pytest.mark.parametrize("driver, evidence", [(RKISP1, "sequence"), (JETSON, "timestamp")])
def test_a_gap_says_how_it_was_seen(driver, evidence):
    result = report("-", stdin=Board(driver, steady(60), stall_at(20, 400)).text())
    assert [gap["detected_by"] for gap in result["frame_streams"][0]["gaps"]] == [evidence]
    assert ("time stamps" in result["findings"][0]["text"]) == (evidence == "timestamp")


@pytest.mark.parametrize("joined_ms", [0, 655, 700, 760, 900])
def test_joining_a_stall_gives_the_same_answer(joined_ms):
    board = Board(JETSON, steady(90), stall_at(20, 600), buffers=6)
    result = report("-", stdin=board.text(joined_ms * MS))
    (stream,) = result["frame_streams"]
    assert (stream["dropped"], stream["buffers"], causes(stream)) == (13, 6, {"no_buffer"})
    assert stream["period_ns"] == pytest.approx(PERIOD, rel=0.001)
    assert "held 1 of 6 buffers and left the rest" in result["findings"][0]["text"]


def test_with_no_buffer_events_a_slow_application_still_shows():
    board = Board(JETSON, steady(150), lambda n: 2 * PERIOD if n > 20 else MS)
    lines = [line for line in board.text().splitlines(True) if b"vb2" not in line]
    stream, findings = camera(b"".join(lines))
    assert (stream["dropped"], causes(stream), findings) == (
        board.dropped(), {"unknown"}, ["dropped_frames"])


def test_every_second_frame_is_unknown_unless_the_start_was_seen():
    board = Board(JETSON, steady(150), lambda n: 2 * PERIOD - 10_000)
    assert camera(board.text())[0]["dropped"] == board.dropped()
    stream, findings = camera(board.text(1000 * MS))
    assert (stream["dropped"], findings) == (None, ["starved_stream"])
    run("report", "--budget", "dropped < 1", "-", stdin=board.text(1000 * MS), status=3)


def test_two_buffers_are_enough_for_a_driver_that_has_shown_it():
    stream, _ = camera(Board(UVC, steady(60), buffers=2, unseen={30}).text())
    assert (stream["dropped"], causes(stream)) == (1, {"driver"})


def spaced(intervals):
    return [10 * MS + sum(intervals[:count]) for count in range(len(intervals) + 1)]


@pytest.mark.parametrize("buffers", [2, 4])
@pytest.mark.parametrize("intervals, words", [
    ([PERIOD] * 30 + [2 * PERIOD] * 3 + [PERIOD] * 30, "from 30 fps to 15 fps"),
    ([PERIOD] * 30 + [40 * MS] * 30, "from 30 fps to 25 fps"),
    ([2 * PERIOD] * 30 + [PERIOD] * 30, "from 15 fps to 30 fps"),
    ([PERIOD] * 30 + [2 * PERIOD] + [3 * PERIOD] * 30, "to 10 fps"),
    ([PERIOD] * 30 + [PERIOD + step * PERIOD // 8 for step in range(8)] + [2 * PERIOD] * 70,
     "to 15 fps"),
], ids=["brief", "small", "faster", "steps", "ramp"])
def test_exposure_changes_the_rate_and_drops_nothing(intervals, words, buffers):
    result = report("-", stdin=Board(JETSON, spaced(intervals), buffers=buffers).text())
    (finding,) = result["findings"]
    assert result["frame_streams"][0]["dropped"] == 0
    assert finding["kind"] == "rate_change"
    assert words in re.sub(r"\.\d fps", " fps", finding["text"])


def test_a_long_exposure_at_the_start_drops_nothing():
    stream, findings = camera(Board(JETSON, spaced([2 * PERIOD] * 4 + [PERIOD] * 60)).text())
    assert (stream["dropped"], findings) == (0, ["rate_change"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("interval", [
    lambda rng, n: rng.randrange(40 * MS, 400 * MS),
    lambda rng, n: rng.randrange(80 * MS, 120 * MS),
    lambda rng, n: 110 * MS + rng.randrange(300 * MS) * (n > 15) if n % 15 == 14 else 20 * MS,
], ids=["uneven", "shaky", "bursts"])
def test_triggers_drop_nothing(interval, seed):
    rng = random.Random(seed)
    stream, findings = camera(Board(JETSON, spaced([interval(rng, n) for n in range(150)])).text())
    assert (stream["dropped"], findings) == (0, [])


def test_a_few_triggers_that_fall_near_a_beat_drop_nothing():
    for seed in range(40):
        rng = random.Random(seed)
        starts = spaced([int(rng.expovariate(1 / 200) * MS) + 30 * MS for _ in range(30)])
        assert camera(Board(JETSON, starts).text())[0]["dropped"] == 0, seed


def test_one_pause_off_the_beat_does_not_end_the_counting():
    starts = spaced([PERIOD] * 20 + [PERIOD * 8 // 5] + [PERIOD] * 120)
    assert camera(Board(JETSON, starts, unseen={70, 100, 130}).text())[0]["dropped"] == 3


@pytest.mark.parametrize("work", [stall_at(55, 1000), lambda n: 110 * MS], ids=["stall", "slow"])
@pytest.mark.parametrize("before, after", [(PERIOD, 50 * MS), (2 * PERIOD, PERIOD)])
def test_true_numbers_hold_through_a_change_of_rate(work, before, after):
    board = Board(UVC, spaced([before] * 62 + [after] * 90), work)
    assert camera(board.text())[0]["dropped"] == board.dropped()


def test_numbers_that_always_skip_need_the_drivers_name(tmp_path):
    text = Board(UVC, steady(80)).text()
    text = re.sub(rb"sequence = (\d+)", lambda match: b"sequence = %d" % (2 * int(match[1])), text)
    assert camera(text)[0]["dropped"] is None
    root = video_nodes(tmp_path, (0, "video0", "vvcam-video"))
    assert camera(text, "--root", root)[0]["dropped"] == 0


def test_an_uneven_stream_that_runs_out_has_an_unknown_count():
    rng = random.Random(1)
    starts = spaced([rng.randrange(40 * MS, 200 * MS) for _ in range(80)])
    stream, findings = camera(Board(JETSON, starts, stall_at(40, 1500)).text())
    assert (stream["dropped"], findings) == (None, ["starved_stream"])


def test_a_late_interrupt_and_a_set_clock_drop_nothing():
    delays = iter([0] * 30 + [PERIOD - MS] + [0] * 30)
    board = Board(BY_NAME["qcom-camss"], steady(60), jitter=lambda: next(delays))
    assert camera(board.text())[1] == []
    text = Board(JETSON, steady(60)).text().replace(b"timestamp = 8", b"timestamp = 908")
    assert camera(text)[1] == []


def test_damaged_frames_are_counted_apart():
    text = Board(UVC, steady(60), flagged={5, 6, 40}, short={2, 20, 21, 22, 23, 40}).text()
    result = report("-", stdin=text)
    stream = result["frame_streams"][0]
    assert (stream["frames"], stream["dropped"], stream["damaged"]) == (60, 0, 8)
    assert [(each["kind"], each["evidence"][0]["value"]) for each in result["findings"]] == [
        ("damaged_frames", 5), ("damaged_frames", 3)]
    run("report", "--budget", "video0.damaged < 1", "-", stdin=text, status=3)


@pytest.mark.parametrize("short", [{0}, set(range(50, 90)) - {70}, set(range(111, 120))],
                         ids=["first", "run", "last"])
def test_short_frames_count_wherever_they_come(short):
    assert camera(Board(UVC, steady(120), short=short).text())[0]["damaged"] == len(short)


@pytest.mark.parametrize("size", [lambda n: 90000 + n * 7919 % 5000,
                                  lambda n: 90000 if n < 100 else 80000 + n % 7],
                         ids=["moving", "still, then moving"])
def test_compressed_frames_are_not_short(size):
    lines = Board(UVC, steady(60)).text().splitlines(True)
    text = b"".join(line.replace(b"614400", b"%d" % size(n)) for n, line in enumerate(lines))
    assert camera(text)[0]["damaged"] == 0


def test_a_frame_whose_size_is_not_in_the_trace_is_not_short():
    """A multi-planar buffer has its size only in the vb2 events."""
    lines = Board(UVC, steady(60)).text().splitlines(True)
    text = b"".join(line.replace(b"614400", b"0") if b"v4l2_dqbuf" in line else line
                    for n, line in enumerate(lines)
                    if not (100 < n < 120 and b"vb2_dqbuf" in line))
    assert camera(text)[0]["damaged"] == 0


def switch_off(board, ms):
    """Has the driver return its buffers, as a stream-off does."""
    board.now = ms * MS
    for buffer in [*filter(None, board.slots), *board.waiting]:
        board.in_driver -= 1
        board.log_vb2("vb2_buf_done", buffer)
    return board


@pytest.mark.parametrize("driver", DRIVERS, ids=lambda driver: driver.name)
def test_an_application_that_hangs_is_a_stall(driver, tmp_path):
    root = video_nodes(tmp_path, (0, "video0", driver.name))
    text = Board(driver, steady(120), stall_at(30, 10**6)).text() + until(4000)
    stream, findings = camera(text, "--root", root)
    (stall,) = stream["stalls"]
    assert (stream["dropped"], findings) == (None, ["stalled_stream"])
    assert (stall["cause"], stall["over"]) == ("no_buffer", False)
    assert stall["time_ns"] == pytest.approx(1100 * MS, abs=100 * MS)


def test_a_sensor_that_stops_is_a_stall_unless_the_stream_was_switched_off():
    def board():
        return Board(JETSON, steady(30))

    assert camera(switch_off(board(), 1020).text() + until(4000))[1] == []
    for text, over in (board().text(), False), (switch_off(board(), 3000).text(), True):
        stream, findings = camera(text + until(4000))
        assert [(stall["cause"], stall["over"]) for stall in stream["stalls"]] == [("driver", over)]
        assert (stream["dropped"], findings) == (None, ["stalled_stream"])


def test_a_camera_that_never_gives_a_frame_is_a_stall():
    dead = Board(JETSON, steady(30), unseen=range(30)).text()
    assert not report("-", stdin=dead + until(2000))["frame_streams"]
    stream, findings = camera(dead + until(6000))
    assert (stream["frames"], stream["dropped"], findings) == (0, None, ["stalled_stream"])
    restarted = (switch_off(Board(JETSON, steady(30)), 1020).text()
                 + dead.replace(b" 100.000000", b" 102.000000"))
    stream, _ = camera(restarted + until(8000))
    assert [stall["time_ns"] for stall in stream["stalls"]] == [2000 * MS]


def test_lost_events_do_not_hide_a_stall():
    text = (Board(JETSON, steady(60), stall_at(30, 10**6)).text() + until(2000)
            + b"CPU:0 [LOST 5 EVENTS]\n" + until(2100) + until(6000))
    stream, findings = camera(text)
    assert (stream["dropped"], findings) == (None, ["stalled_stream"])


def test_a_pause_off_the_beat_is_a_stall_that_ended():
    board = Board(JETSON, spaced([PERIOD] * 30 + [2015 * MS] + [PERIOD] * 9))
    stream, findings = camera(board.text())
    (stall,) = stream["stalls"]
    assert stall["over"] and stall["duration_ns"] == pytest.approx(2015 * MS)
    assert (stream["dropped"], findings) == (None, ["stalled_stream"])


def test_a_restart_drops_nothing_though_the_numbers_go_on():
    first = switch_off(Board(RKISP1, steady(30)), 1020)
    second = Board(RKISP1, steady(130), unseen=range(100))
    again = [line.replace(" 100.000000", " 103.300000") for _, line in second.events]
    stream, findings = camera(first.text() + "".join(again).encode())
    assert (stream["frames"], stream["dropped"], findings) == (60, 0, [])


def test_a_buffer_that_the_driver_requeues_is_a_drop_and_no_restart():
    lines = Board(UVC, steady(60)).text().decode().splitlines(True)
    at = next(n for n, line in enumerate(lines) if "sequence = 30" in line)
    requeue = lines[at - 2].replace("buf_done", "buf_queue").replace("drv = 3", "drv = 4")
    lines[at - 1:at + 2] = [requeue]
    stream, _ = camera("".join(lines).encode())
    assert (stream["dropped"], causes(stream)) == (1, {"driver"})


def test_two_cameras_with_no_handle_keep_their_own_causes():
    boards = (Board(UVC, steady(90), stall_at(30, 400)),
              Board(UVC, steady(90, first=25 * MS), unseen={60}, minor=2, tid=200))
    lines = sorted((event for board in boards for event in board.events), key=lambda pair: pair[0])
    streams = report("-", stdin="".join(line for _, line in lines).encode())["frame_streams"]
    assert [(each["dropped"], causes(each)) for each in streams] == [
        (boards[0].dropped(), {"no_buffer"}), (1, {"driver"})]


def without(board, from_ms, to_ms):
    def part(keep):
        return "".join(line for ns, line in board.events if keep(ns / MS))

    return (part(lambda ms: ms < from_ms) + "CPU:0 [LOST 9 EVENTS]\nCPU:1 [LOST 9 EVENTS]\n"
            + part(lambda ms: ms > to_ms)).encode()


def test_lost_events_leave_the_count_unknown_unless_the_drivers_numbers_tell(tmp_path):
    text = without(Board(JETSON, steady(90), stall_at(60, 400)), 500, 900)
    stream, _ = camera(text)
    assert (stream["dropped"], [gap["missing"] for gap in stream["gaps"]]) == (None, [9])
    assert "at least 9" in run("report", "-", stdin=text).stdout
    assert "cannot be checked" in run("report", "--budget", "dropped < 99", "-", stdin=text,
                                      status=3).stderr
    root = video_nodes(tmp_path, (0, "video0", JETSON.name))
    assert camera(text, "--root", root)[0]["dropped"] == 9


def test_the_node_and_its_driver_stay_in_a_capture(tmp_path):
    root = video_nodes(tmp_path / "root", (2, "video1", "rkisp1"), (0, "video2", "hantro"))
    trace = write(tmp_path / "trace", Board(RKISP1, steady(20), minor=2).text().decode())
    run("export", "--root", root, "-f", "mcap", "-o", tmp_path / "capture", trace)
    assert named(report(tmp_path / "capture")["frame_streams"], "video1")["driver"] == "rkisp1"
    assert named(report(trace)["frame_streams"], "video2")["driver"] is None


def test_a_board_file_describes_another_driver(tmp_path):
    root = video_nodes(tmp_path / "root", (0, "video0", "acme-csi"))
    board = write(tmp_path / "board.json", {"socscope_board": 1, "cameras": [
        {"driver": "acme-*", "sequence": "other", "ahead": 2}]})
    rng = random.Random(1)
    text = Board(BY_NAME["vvcam-video"], spaced([rng.randrange(40, 400) * MS for _ in range(40)]),
                 polls=lambda: True).text()
    assert camera(text, "--root", root)[0]["dropped"] > 0
    assert camera(text, "--root", root, "--describe", board)[0]["dropped"] == 0
