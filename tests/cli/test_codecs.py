"""Memory-to-memory devices, whose jobs no event marks."""

import collections

import pytest

from harness import report
from made_traces import MS, trace_line

INPUT, PICTURE = 10, 9


class Decoder:
    """Takes `work_ms` for each input, and releases the picture from `delay` inputs earlier.

    The player keeps four inputs queued, and returns a picture's buffer every `pace_ms`. Firmware
    that `copies_input` is fed one at a time, and returns each at once.
    """

    def __init__(self, work_ms, pace_ms, delay=0, buffers=3, copies_input=False):
        self.events = []
        free = collections.deque((index * pace_ms / 100, index) for index in range(buffers))
        held, end, self.busy_ms = collections.deque(), 0, 90 * work_ms
        for ms, index in free:
            self.events.append((ms, "vb2_buf_queue", PICTURE, index))
        if not copies_input:
            self.events += [(0, "vb2_buf_queue", INPUT, index) for index in range(4)]
        for job in range(90):
            ready, index = free.popleft()
            begin = max(ready, end)
            end = begin + work_ms
            held.append(index)
            returned = begin + 0.05 if copies_input else end
            self.events += [(returned, "vb2_buf_done", INPUT, job % 4),
                            (returned + 0.1, "vb2_dqbuf", INPUT, job % 4)]
            self.events.append((begin if copies_input else end + 0.2, "vb2_buf_queue", INPUT,
                                job % 4))
            if len(held) > delay:
                picture, shown = held.popleft(), max(end + 1, (job - delay + 1) * pace_ms)
                free.append((shown, picture))
                self.events += [(end + 0.01, "vb2_buf_done", PICTURE, picture),
                                (end + 0.3, "vb2_dqbuf", PICTURE, picture),
                                (shown, "vb2_buf_queue", PICTURE, picture)]

    def lines(self):
        owned = collections.Counter()
        for ms, event, kind, index in sorted(self.events, key=lambda event: event[0]):
            owned[kind] += {"vb2_buf_queue": 1, "vb2_buf_done": -1}.get(event, 0)
            yield ms, trace_line(ms * MS, event, f"owner = {1:016x}, queued = 4, "
                                 f"owned_by_drv = {owned[kind]}, index = {index}, type = {kind}, "
                                 "bytesused = 64, timestamp = 0")
            if event == "vb2_dqbuf" and kind == PICTURE:
                yield ms, trace_line(ms * MS, "v4l2_dqbuf", f"minor = 3, index = {index}, type = "
                                     "VIDEO_CAPTURE_MPLANE, flags = TIMESTAMP_COPY, sequence = 0")

    def engine(self, since_ms=0):
        result = report("-", stdin="".join(line for ms, line in self.lines()
                                           if ms >= since_ms).encode())
        assert result["frame_streams"] == []
        return result["engines"][0]


@pytest.mark.parametrize("work_ms", [5, 20, 40])
@pytest.mark.parametrize("delay, buffers", [(0, 1), (0, 4), (2, 3), (2, 6), (4, 5)])
def test_a_decoder_is_timed_by_its_inputs(work_ms, delay, buffers):
    decoder = Decoder(work_ms, 33, delay, buffers)
    engine = decoder.engine()
    assert (engine["tasks"], engine["estimated"]) == (90, True)
    assert engine["busy_ns"] == pytest.approx(decoder.busy_ms * MS, rel=0.03)


def test_what_cannot_be_told_has_no_load():
    assert Decoder(5, 33, delay=2).engine(since_ms=500)["busy_percent"] is None
    assert Decoder(20, 33, copies_input=True).engine()["busy_percent"] is None
