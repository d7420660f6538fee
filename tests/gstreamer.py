"""Real pipelines, and what socscope must say of them, by the account that their elements give.

They run on this machine and in the guest. On a busy machine they drop other numbers of buffers, so
no number is stored.
"""

import re
from typing import NamedTuple

VIDEO = "video/x-raw,format=I420,width=64,height=48,framerate=100/1"
LIVE = f"videotestsrc name=pace is-live=true num-buffers=30 ! {VIDEO}"
ENDLESS = f"videotestsrc name=pace ! {VIDEO} ! identity sleep-time=5000"
FILE = f"videotestsrc name=pace num-buffers=30 ! {VIDEO}"
SLOW = "identity name=slow sleep-time=25000"
STRICT = "fakesink name=out sync=true max-lateness=1000000"
OUT = "fakesink name=out"
FLUSHES = re.compile("seek|restart|branch")


def leaky(end="downstream", buffers=3, more=""):
    return f"queue name=head leaky={end} max-size-buffers={buffers} {more}"


def leaked(own):
    return own["received"] - own["sent"]


def by_statistics(own):
    return own["dropped"]


def by_messages(own):
    return own["qos_messages"]


def by_overruns(own):
    """For a queue that is also flushed. It may find room between the signal and the leak."""
    return range(own["overruns"] - 2, own["overruns"] + 1)


class Case(NamedTuple):
    description: str
    droppers: dict = {}  # how the drops of each are known; all other elements must have none
    actions: str = ""


CASES = {
    "leaks_old": Case(f"{LIVE} ! {leaky()} ! {SLOW} ! {OUT}", {"head": leaked}),
    "leaks_new": Case(f"{LIVE} ! {leaky('upstream')} ! {SLOW} ! {OUT}", {"head": leaked}),
    "leaks_by_time": Case(
        f"{LIVE} ! {leaky(buffers=0, more='max-size-time=30000000 silent=true')} ! {SLOW} ! {OUT}",
        {"head": leaked}),
    "leaks_at_full_speed": Case(
        f"fakesrc num-buffers=1500 ! {leaky(buffers=1)} ! identity sleep-time=1 ! {OUT}",
        {"head": leaked}),
    "tee": Case(f"{LIVE} ! tee name=t ! queue ! fakesink name=all t. ! ( {leaky()} ! {SLOW} ) ! "
                f"tee name=u ! queue ! {OUT} u. ! queue ! fakesink name=twin", {"head": leaked}),
    "lists": Case(f"{leaky(buffers=10)} ! identity sleep-time=4000 ! {OUT}", {"head": leaked},
                  "lists"),
    "lists_to_the_sink": Case(f"{leaky(buffers=200)} ! {OUT}", {}, "lists"),
    "late_at_the_sink": Case(f"{FILE} ! {SLOW} ! {STRICT} qos=true", {"out": by_statistics}),
    "late_in_silence": Case(f"{FILE} ! {SLOW} ! {STRICT} qos=false", {"out": by_statistics}),
    "decoder_skips": Case(f"{FILE} ! jpegenc ! jpegdec name=decoder ! {SLOW} ! {STRICT} qos=true",
                          {"decoder": by_messages, "out": by_statistics}),
    "converter_skips": Case(
        f"{FILE} ! videoconvert name=converter ! video/x-raw,format=RGB ! {SLOW} ! {STRICT} "
        "qos=true", {"converter": by_messages, "out": by_statistics}),
    "seek": Case(f"{ENDLESS} ! {leaky(buffers=5)} ! {SLOW} ! {OUT}", {"head": by_overruns},
                 "pause seek pause seek pause end"),
    "seek_with_no_leak": Case(f"{ENDLESS} ! queue max-size-buffers=3 ! {SLOW} ! {OUT}", {},
                              "seek seek end"),
    "restart": Case(f"{ENDLESS} ! {leaky(buffers=5)} ! {SLOW} ! {OUT}", {"head": by_overruns},
                    "pause restart pause restart end"),
    "rebuilt": Case(f"{ENDLESS} ! tee name=tee allow-not-linked=true ! queue ! {OUT}",
                    {"side": by_overruns}, "branch pause branch branch pause branch end"),
    "flush_on_eos": Case(f"{LIVE} ! {leaky(buffers=8, more='flush-on-eos=true')} ! {SLOW} ! {OUT}",
                         {"head": by_overruns}),
    "sink_ends_early": Case(f"{LIVE} ! {leaky(buffers=5)} ! {SLOW} ! {OUT} num-buffers=6",
                            {"head": by_overruns}),
    "on_purpose": Case(
        f"{LIVE} ! videorate ! video/x-raw,framerate=50/1 ! identity drop-probability=0.3 ! {OUT}"),
    "probe": Case(f"{LIVE} ! {leaky(buffers=100)} ! {OUT}", {}, "thin"),
    "throttled": Case(f"{FILE} ! videoconvert name=converter ! video/x-raw,format=RGB ! {OUT} "
                      "sync=true qos=true throttle-time=50000000"),
    "mixed_and_muxed": Case(
        f"{FILE} ! compositor name=mixer ! tee name=t ! queue ! {OUT} t. ! queue ! jpegenc ! "
        f"matroskamux ! fakesink name=file videotestsrc num-buffers=9 ! mixer."),
}


def check(case, account, report):
    streams = {each["name"]: each for each in report["frame_streams"] if each["kind"] == "pipeline"}
    assert {"out", *case.droppers} <= set(streams)
    assert "file" not in streams
    for name, stream in streams.items():
        own = account[name]
        expected = case.droppers[name](own) if name in case.droppers else 0
        assert stream["dropped"] in (expected if isinstance(expected, range) else [expected]), name
        passed = own["sent"] or own["handoffs"]
        if name == "converter":  # counted from when a sink has first told it how late it is
            assert 0 < stream["frames"] <= passed
        else:  # a flush may overtake a buffer that only one side has counted
            assert abs(stream["frames"] - passed) <= len(FLUSHES.findall(case.actions)), name
        if own["rendered"] and not case.actions:
            assert stream["frames"] == own["rendered"], name
    kinds = {finding["kind"] for finding in report["findings"]}
    assert kinds - {"coincidence"} == ({"dropped_frames"} if case.droppers else set())
    assert not case.droppers or streams[next(iter(case.droppers))]["dropped"] > 0
