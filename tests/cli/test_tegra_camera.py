"""Cameras as Jetson's firmware shows them, in traces made up from the driver's formats."""

import pytest

from cameras import BY_NAME, Board, steady, video_nodes
from harness import report
from made_traces import MS, trace_dat, trace_line

PERIOD = 100 * MS // 3
COUNTER_NS = 941_000 * MS
TAGS = {"FS": 0, "CHANSEL_PXL_SOF": 4, "CHANSEL_PXL_EOF": 5, "CHANSEL_FAULT": 9,
        "CHANSEL_NOMATCH": 11, "CHANSEL_SHORT_FRAME": 13, "ATOMP_FE": 17, "ATOMP_FRAME_DONE": 18}


def notices(starts, channel=0x23, faulty=(), short=(), unseen=()):
    """(ns, tag, channel, frame, data) for each step of each frame."""
    for frame, ns in enumerate(starts):
        if frame in unseen:
            continue
        yield ns, "FS", 0, frame, 0x10
        yield ns + 20_000, "CHANSEL_PXL_SOF", channel, frame, 1
        if frame in faulty:
            yield ns + 9 * MS, "CHANSEL_FAULT", channel, frame, 0x1a00100
        if frame in short:
            yield ns + 25 * MS, "CHANSEL_SHORT_FRAME", 1, frame, 0x1000000
        else:
            yield ns + 25 * MS, "CHANSEL_PXL_EOF", channel, frame, 2
            yield ns + 25 * MS + 900, "ATOMP_FRAME_DONE", channel, frame, 0


def ticks(ns):
    return (COUNTER_NS + ns) // 32


def jetpack5(ns, tag, channel, frame, data):
    return "rtcpu_vinotify_event", (f"tstamp:{ticks(ns) + 6000} cch:0 vi:0 tag:{tag} "
                                    f"channel:0x{channel:02x} frame:{frame} "
                                    f"vi_tstamp:{COUNTER_NS + ns} data:0x{data:016x}")


def tx2(ns, tag, channel, frame, data):
    """Its stamps have 32 bits, and it marks no frame's end on its channel."""
    return "rtcpu_vinotify_handle_msg", (
        f"tstamp:{ticks(ns) + frame % 3 * 200_000} "
        f"tag:{'ATOMP_FE' if tag.endswith(('EOF', 'DONE')) else tag} channel:0x{channel:02x} "
        f"frame:{frame} vi_tstamp:{ticks(ns) % 2**32} data:0x{data:08x}")


def logged(steps, form=jetpack5):
    """A worker logs them every 56 ms, and an error twice."""
    events = []
    for step in sorted(steps):
        ns, (event, body) = (step[0] // (56 * MS) + 1) * 56 * MS, form(*step)
        events.append((ns, trace_line(ns, event, body, "kworker/2:4-188")))
        if form is jetpack5 and step[1] in ("CHANSEL_FAULT", "CHANSEL_NOMATCH"):
            events.append((ns, trace_line(ns, "rtcpu_vinotify_error", body, "kworker/2:4-188")))
    return events


def report_of(events, *arguments):
    text = "".join(line for _, line in sorted(events, key=lambda event: event[0]))
    return report(*arguments, "-", stdin=text.encode())


def counts(result):
    return {stream["name"]: (stream["frames"], stream["dropped"])
            for stream in result["frame_streams"]}


@pytest.mark.parametrize("form", [jetpack5, tx2])
def test_a_fault_costs_its_frame_and_is_put_in_words(form):
    result = report_of(logged(notices(steady(60), faulty={20, 21, 45}), form))
    assert counts(result) == {"vi0_ch35": (57, 3)}
    assert result["frame_streams"][0]["period_ns"] == pytest.approx(PERIOD, rel=1e-4)
    (finding,) = result["findings"]
    assert finding["cause"]["kind"] == "device"
    assert '"CHANSEL_FAULT channel:0x23 frame:20 data:0x1a00100" and 2 more' in finding["text"]
    assert "more pixels than the mode's width" in finding["text"]


def test_a_binary_trace_gives_the_same():
    events = [("tegra_rtcpu", "rtcpu_vinotify_event", dict(
        tstamp=ticks(ns), unit=1, tag_tag=TAGS[tag] << 1 | 1, tag_channel=channel, tag_frame=frame,
        vi_ts=COUNTER_NS + ns, data=data))
        for ns, tag, channel, frame, data in notices(steady(12), faulty={5})]
    result = report("-", stdin=trace_dat(events))
    assert counts(result) == {"vi1_ch35": (11, 1)}
    assert "CHANSEL_FAULT" in result["findings"][0]["text"]


def test_two_cameras_each_have_their_own_losses():
    result = report_of(logged([*notices(steady(60), short={30}),
                               *notices(steady(60, first=14 * MS), 0x22, unseen={10, 11})]))
    assert counts(result) == {"vi0_ch35": (59, 1), "vi0_ch34": (58, 2)}
    unseen, short = (finding["text"] for finding in result["findings"])
    assert "never began" in unseen and "CHANSEL_SHORT_FRAME" in short


def test_starting_and_stopping_is_no_fault():
    steps = [*notices(steady(40), short={39}), *notices(steady(40, first=9000 * MS), short={39}),
             (MS, "CHANSEL_NOMATCH", 1, 0, 0x569), (8990 * MS, "CHANSEL_NOMATCH", 1, 0, 0x569)]
    result = report_of(logged(steps))
    assert (counts(result), result["findings"]) == ({"vi0_ch35": (78, 0)}, [])


def test_frames_that_match_no_channel():
    result = report_of(logged((ns, "CHANSEL_NOMATCH", 1, 0, 0x569) for ns in steady(24)))
    (finding,) = result["findings"]
    assert counts(result) == {} and finding["evidence"][0]["value"] == 24
    assert finding["text"].startswith("CHANSEL_NOMATCH: data came that no capture channel")


def test_a_camera_whose_every_frame_is_faulty_has_stalled():
    result = report_of(logged(notices(steady(30), faulty=range(30))))
    (finding,) = result["findings"]
    assert counts(result) == {"vi0_ch35": (0, None)}
    assert finding["kind"] == "stalled_stream" and "CHANSEL_FAULT" in finding["text"]


def test_lost_events_are_no_drops():
    events = logged(notices(steady(60)))
    result = report_of([*events[:100], (events[100][0], "CPU:0 [LOST 20 EVENTS]\n"), *events[120:]])
    assert (counts(result)["vi0_ch35"][1], result["findings"]) == (None, [])


def test_a_camera_that_v4l2_shows_too_counts_once():
    board = Board(BY_NAME["tegra-camrtc-capture-vi"], steady(90), unseen={40})
    result = report_of(board.events + logged(notices(steady(90), faulty={40})))
    (finding,) = result["findings"]
    assert counts(result) == {"video0": (89, 1)} and "CHANSEL_FAULT" in finding["text"]


def test_stamps_tell_which_of_two_cameras_v4l2_shows():
    board = Board(BY_NAME["tegra-camrtc-capture-vi"], steady(90))
    # The simulated driver's stamps are 30 ms after a frame's start, on a clock that is 7 s ahead.
    steps = [*notices(steady(90, first=40 * MS)), *notices(steady(90, first=25 * MS), 0x22)]
    events = logged(steps, lambda ns, *rest: jetpack5(ns + 7000 * MS - COUNTER_NS, *rest))
    assert set(counts(report_of(board.events + events))) == {"video0", "vi0_ch34"}


def test_a_usb_camera_of_the_same_rate_is_another_camera(tmp_path):
    events = Board(BY_NAME["uvcvideo"], steady(90)).events + logged(notices(steady(90)))
    result = report_of(events, "--root", video_nodes(tmp_path, (0, "video0", "uvcvideo")))
    assert counts(result) == {"video0": (90, 0), "vi0_ch35": (90, 0)}


def test_errors_on_the_link_count_once_each():
    events = [(ns, trace_line(ns, "rtcpu_nvcsi_intr", f"tstamp:{ticks(ns)} class:{kind} "
                              "type:PHY_INTR0 phy:0 cil:0 st:0 vc:0 status:0x00000044"))
              for ns in steady(10) for kind in ("GLOBAL", "CORRECTABLE_ERR")]
    (finding,) = report_of(events)["findings"]
    assert '"NVCSI_INTR status:0x44" and 9 more' in finding["text"]
