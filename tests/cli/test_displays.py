"""Flips and missed flips, against simulated displays whose losses are known."""

import random
import re

import pytest

from cameras import BY_NAME, Board, steady
from harness import named, report, run, write
from made_traces import MS
from screens import CLIENT, Screen, paced, without

NOBODY = "0000000000000000"
# A source's frames a second, and the display's.
RATES = [(60, 60), (30, 60), (24, 60), (25, 60), (50, 60), (40, 60), (15, 60), (29.97, 60),
         (25, 49.3), (30, 49.3), (55, 60), (90, 144), (120, 120)]


def display(text):
    """The one stream, and the kinds of finding."""
    result = report("-", stdin=text)
    (stream,) = result["frame_streams"]
    return stream, [finding["kind"] for finding in result["findings"]]


def side_by_side(screens):
    """The streams of several screens, from one run."""
    result = report("-", stdin=screens[0].text(*(screen.all_events() for screen in screens[1:])))
    return [named(result["frame_streams"], f"crtc{screen.crtc}") for screen in screens]


def test_rates_and_missed_flips():
    text = Screen().show(without(paced(60, 3), 50, 51, 120)).text()
    stream, findings = display(text)
    assert (stream["name"], stream["kind"], stream["frames"]) == ("crtc0", "display", 177)
    assert stream["refresh_hz"] == pytest.approx(60, rel=1e-3)
    assert stream["fps"] == pytest.approx(59, rel=1e-3)
    assert [(gap["after_sequence"], gap["missing"], gap["detected_by"])
            for gap in stream["gaps"]] == [(7050, 2, "cadence"), (7120, 1, "cadence")]
    assert findings == ["dropped_frames"]
    assert run("report", "-", stdin=text).stdout.startswith(
        "crtc0 missed 3 of 180 flips (1.7%), in 2 gaps. It refreshes at 60.0 Hz")


@pytest.mark.parametrize("seed", range(3))
def test_an_even_cadence_is_no_drop(seed):
    rng = random.Random(seed)
    screens = [Screen(hz, crtc).show(paced(fps, 3, lambda: rng.uniform(-MS, MS),
                                           rng.randrange(2 * MS, 20 * MS) if fps < hz else 3 * MS))
               for crtc, (fps, hz) in enumerate(RATES)]
    for stream, rate in zip(side_by_side(screens), RATES):
        assert (stream["dropped"], stream["late"]) == (0, []), rate
        assert stream["fps"] == pytest.approx(rate[0], rel=0.02)


def test_a_break_counts_in_the_frames_of_its_cadence():
    screens = [Screen(hz, crtc).show(without(paced(fps, 3), round(fps), round(fps) + 1))
               for crtc, (fps, hz) in enumerate(RATES)]
    assert [stream["dropped"] for stream in side_by_side(screens)] == [2] * len(RATES)


def test_frames_that_catch_up_are_late_but_not_missed():
    times = paced(30, 3)
    stream, findings = display(Screen().show(
        max(time, times[45]) if frame >= 40 else time for frame, time in enumerate(times)).text())
    assert (stream["dropped"], findings) == (0, ["late_frames"])
    assert stream["late"][0]["latency_ns"] == pytest.approx(167 * MS, abs=MS)


def test_a_screen_with_nothing_new_to_show_misses_nothing():
    rng, cursor, now = random.Random(1), [], 0
    for _ in range(30):
        cursor += paced(60, rng.uniform(0.05, 0.35), first=now)
        now = cursor[-1] + rng.choice([3, 9, 20, 45, 60]) * 17 * MS
    sources = {
        "still": paced(60, 2) + paced(60, 2, first=2400 * MS) + paced(60, 2, first=9000 * MS),
        "start-up": [MS, 70 * MS, 90 * MS] + paced(60, 2, first=150 * MS),
        "end": paced(60, 2) + [2050 * MS],
        "fewer frames": [*paced(60, 2), *paced(20, 1, first=2003 * MS),
                         *paced(60, 2, first=3003 * MS)],
        "blinking": without(paced(2, 20), 20),
        "cursor": cursor,
        "typing": sorted(rng.randrange(10_000 * MS) for _ in range(200)),
    }
    screens = [Screen(crtc=crtc).show(times) for crtc, times in enumerate(sources.values())]
    assert {name: (stream["dropped"], stream["late"]) for name, stream
            in zip(sources, side_by_side(screens))} == dict.fromkeys(sources, (0, []))


def test_waits_for_vblanks_and_a_cursors_commits_are_no_flips():
    screen = Screen().show(paced(24, 3))
    for vblank in set(range(1, 180)) - {50, 51, 52, 120}:
        screen.await_vblank(vblank, CLIENT if vblank % 2 else "00000000aaaa0000")
        screen.send(vblank, client=NOBODY)
    stream, findings = display(screen.text())
    assert (stream["frames"], stream["dropped"], findings) == (72, 0, [])


def test_blocking_commits_are_flips():
    stream, _ = display(Screen().show(without(paced(30, 3), 40), NOBODY).text())
    assert (stream["frames"], stream["dropped"]) == (89, 1)


def test_vblanks_alone_make_no_stream():
    assert report("-", stdin=Screen().text())["frame_streams"] == []


def test_a_device_with_no_vblanks_is_left_out_aloud():
    screen = Screen(first_sequence=0)
    for ns in paced(30, 1):
        screen.send(0, ns=ns)
    result = report("-", stdin="".join(line for _, line in screen.events).encode())
    assert result["frame_streams"] == []
    assert "no vblank" in result["notes"][0]["text"]


def test_two_devices_that_number_a_crtc_alike():
    other = Screen(50, first_sequence=90_000).show(paced(50, 3))
    result = report("-", stdin=Screen().show(without(paced(60, 3), 90)).text(other.all_events()))
    assert {(round(stream["refresh_hz"]), stream["dropped"])
            for stream in result["frame_streams"]} == {(60, 1), (50, 0)}


def test_the_count_of_vblanks_wraps():
    text = Screen(first_sequence=2**32 - 50).show(without(paced(30, 3), 60)).text()
    for vblank in range(200):
        text = text.replace(b"seq=%d\n" % (2**32 + vblank), b"seq=%d\n" % vblank)
    assert display(text)[0]["dropped"] == 1


def test_a_long_pause_counts_only_if_the_committer_was_at_work():
    def at_100(ms, otherwise):
        return lambda frame: (ms if frame == 100 else otherwise) * MS

    busy = report("-", stdin=Screen().draw(200, work=at_100(1004, 4)).text())
    assert busy["frame_streams"][0]["dropped"] == 60
    cause = busy["findings"][0]["cause"]
    assert (cause["kind"], cause["thread"]) == ("cpu", "player")
    assert display(Screen().draw(200, rest=at_100(1000, 0)).text())[0]["dropped"] == 0


def test_a_slower_rate_counts_only_if_the_work_grew():
    def midway(ms, otherwise):
        return lambda frame: (ms if 60 <= frame < 160 else otherwise) * MS

    assert display(Screen().draw(200, work=midway(20, 12)).text())[0]["dropped"] == 100
    assert display(Screen().draw(200, midway(12, 12), midway(10, 0)).text())[0]["dropped"] == 0


def rendered(job_ms, cap=lambda frame: 0):
    screen, now = Screen(), 0
    for frame in range(150):
        submit = now + (1 + cap(frame)) * MS
        screen.job(frame, submit, submit + job_ms(frame) * MS)
        now = screen.flip(submit + job_ms(frame) * MS)
    return screen


def test_gpu_jobs_that_overrun_miss_flips():
    result = report("-", stdin=rendered(lambda frame: 24 if 50 <= frame < 130 else 9).text())
    assert result["frame_streams"][0]["dropped"] == 80
    finding = result["findings"][0]
    assert (finding["cause"]["kind"], finding["cause"]["resource"]) == ("engine", "gpu")
    assert finding["text"].startswith("crtc0 missed 80 flips in 80 gaps, because player (300) "
                                      "waited 24.0 ms a frame for a job of gpu.")
    capped = rendered(lambda frame: 9, lambda frame: 10 * (50 <= frame < 130))
    assert display(capped.text())[0]["dropped"] == 0


def test_another_programs_long_job_makes_no_pause_a_drop():
    screen = Screen().show(paced(60, 2) + paced(60, 2, first=3003 * MS))
    screen.job(1, 1990 * MS, 3000 * MS, "compute-400")
    assert display(screen.text())[0]["dropped"] == 0


def test_lost_events_are_no_missed_flips():
    lines = Screen().show(paced(60, 3)).text().splitlines(keepends=True)
    stream, findings = display(b"".join([*lines[:200], b"CPU:0 [LOST 6 EVENTS]\n", *lines[206:]]))
    assert (stream["dropped"], stream["gaps"], findings) == (None, [], [])


def test_a_frame_that_the_camera_dropped_counts_once(tmp_path):
    board = Board(BY_NAME["unicam"], steady(150), unseen={40, 41})
    screen = Screen().show(ns + 5 * MS for ns, frame in board.received if frame != 110)
    trace = write(tmp_path / "trace.txt", screen.text(board.events).decode())
    result = report(trace)
    camera, shown = (named(result["frame_streams"], name) for name in ("video0", "crtc0"))
    assert (camera["dropped"], shown["dropped"], shown["dropped_upstream"]) == (2, 1, 2)
    assert ["flips of the display crtc0" in each["text"] for each in result["findings"]] == \
        [True, False]
    run("report", "--budget", "dropped < 4", "--budget", "late < 1", trace)
    run("report", "--budget", "crtc0.dropped < 1", trace, status=3)


def test_a_frame_dropped_while_others_catch_up_counts_once():
    board = Board(BY_NAME["unicam"], steady(150), unseen={46})
    resumed = board.received[43][0]
    screen = Screen().show(max(ns, resumed * (frame >= 40)) for ns, frame in board.received)
    streams = report("-", stdin=screen.text(board.events))["frame_streams"]
    assert [(each["dropped"], each["dropped_upstream"]) for each in streams] == [(0, 1), (1, 0)]


def test_the_headline_says_when_there_was_no_cadence_to_miss():
    rng = random.Random(1)
    for times, said in (paced(24, 4), False), (sorted(rng.sample(range(4000 * MS), 100)), True):
        text = run("report", "-", stdin=Screen().show(times).text()).stdout
        assert ("no steady cadence" in " ".join(text.split())) == said


def test_budgets_and_top_know_a_display(tmp_path):
    trace = write(tmp_path / "trace.txt", Screen().show(without(paced(30, 4), 40)).text().decode())
    run("report", "--budget", "crtc0.refresh_hz > 59", trace)
    assert re.search(r"crtc0 .* fps .* 1\b", run("top", trace).stdout)


def test_the_headline_says_what_was_in_sight():
    board = Board(BY_NAME["unicam"], steady(30))
    assert "covers capture only" in run("report", "-", stdin=board.text()).stdout
    both = Screen().show(ns for ns, _ in board.received).text(board.events)
    assert "covers capture and the display" in run("report", "-", stdin=both).stdout
