"""Simulates a sensor, a capture driver and an application, and writes the trace that they leave.

The drivers follow the slots of the real ones' code. The truth is counted apart from the trace.
"""

import collections
import heapq
import itertools
import os
from dataclasses import dataclass

from harness import tree
from made_traces import MS, trace_line

FRAME_SIZE = 614400


@dataclass(frozen=True)
class Driver:
    name: str
    numbering: str  # frames, delivered, stuck or dequeues
    slots: int = 1  # with more, a buffer is latched that many frame ends before it is full
    keeps_last: bool = False  # it overwrites its last buffer rather than return it
    holds: int = 0  # finished buffers that it returns only as later frames start
    drains: bool = False  # after a frame with no buffer, it throws the next away
    has_handle: bool = True


DRIVERS = [
    Driver("unicam", "frames"),
    Driver("uvcvideo", "frames", has_handle=False),
    Driver("tegra-camrtc-capture-vi", "delivered"),
    Driver("tegra-vi4", "delivered", holds=2),
    Driver("j721e-csi2rx", "delivered", drains=True),
    Driver("rkisp1", "frames", slots=2),
    Driver("qcom-camss", "delivered", slots=2),
    Driver("rcar-vin", "frames", slots=3),
    Driver("sun6i-csi", "frames", keeps_last=True),
    Driver("vvcam-video", "dequeues", keeps_last=True, has_handle=False),
    Driver("unlisted", "stuck"),
]
BY_NAME = {driver.name: driver for driver in DRIVERS}


@dataclass
class Buffer:
    index: int
    frame: int = 0
    sequence: int = 0
    stamp: int = 0


class Board:
    """Runs until the sensor has made a frame at each of `starts`, a list of times in ns.

    `work(n)` is how long the application keeps its nth buffer. The frames in `unseen` never reach
    the driver; those in `flagged` and `short` arrive so. `jitter()` delays each interrupt.
    """

    def __init__(self, driver, starts, work=lambda n: 2 * MS, buffers=4, unseen=(), flagged=(),
                 short=(), jitter=lambda: 0, polls=lambda: False, minor=0, tid=100):
        self.driver, self.work, self.jitter, self.polls = driver, work, jitter, polls
        self.unseen, self.flagged, self.short = unseen, flagged, short
        self.minor, self.thread = minor, f"cam-{tid}"
        self.events, self.received = [], []  # (ns, line); (ns, the sensor's number)
        self.agenda, self.order, self.now = [], itertools.count(), 0
        self.waiting, self.full, self.finished = (collections.deque() for _ in range(3))
        self.slots = collections.deque()
        self.in_driver = self.numbered = self.dequeues = 0
        self.busy = self.starved = False
        for index in range(buffers):
            self.queue(Buffer(index))
        self.slots.extend(self.take() for _ in range(driver.slots * (driver.slots > 1)))
        length = min(later - start for start, later in zip(starts, starts[1:])) * 9 // 10
        for frame, start in enumerate(starts):
            self.at(start, self.start_frame, frame, length)
        while self.agenda and self.agenda[0][0] < starts[-1] + 2 * length:
            self.now, _, action, arguments = heapq.heappop(self.agenda)
            action(*arguments)

    def at(self, ns, action, *arguments):
        heapq.heappush(self.agenda, (ns, next(self.order), action, arguments))

    def log(self, event, body, by_driver=False):
        where = {"thread": "<idle>-0", "cpu": 0} if by_driver else {"thread": self.thread, "cpu": 1}
        self.events.append((self.now, trace_line(self.now, event, body, **where)))

    def log_vb2(self, event, buffer, **where):
        handle = 0xabc0 + self.minor if self.driver.has_handle else 0
        size = FRAME_SIZE // (2 if buffer.frame in self.short else 1)
        self.log(event, f"owner = {handle:016x}, queued = {self.in_driver + len(self.full)}, "
                 f"owned_by_drv = {self.in_driver}, index = {buffer.index}, type = 1, "
                 f"bytesused = {size}, timestamp = {buffer.stamp}", **where)

    def take(self):
        return self.waiting.popleft() if self.waiting else None

    def start_frame(self, frame, length):
        if frame in self.unseen:
            return
        buffer = None
        if self.driver.slots == 1 and not self.driver.keeps_last:
            drained = self.driver.drains and self.starved and self.waiting
            buffer = None if drained else self.take()
            self.starved = not buffer and not drained
        if buffer and len(self.finished) == self.driver.holds > 0:
            self.give_back(self.finished.popleft())
        self.at(self.now + length + self.jitter(), self.end_frame, frame, buffer)

    def end_frame(self, frame, buffer):
        if self.driver.keeps_last:
            buffer = self.take() if len(self.waiting) > 1 else None
        elif self.slots:
            buffer = self.slots.popleft()
            self.slots.append(self.take())
        if not buffer:
            return
        buffer.frame, buffer.stamp = frame, self.now + 7000 * MS
        buffer.sequence = {"frames": frame, "stuck": 0}.get(self.driver.numbering, self.numbered)
        self.numbered += 1
        if self.driver.holds:
            self.finished.append(buffer)
        else:
            self.give_back(buffer)

    def give_back(self, buffer):
        self.in_driver -= 1
        self.full.append(buffer)
        self.log_vb2("vb2_buf_done", buffer, by_driver=True)
        self.at(self.now + 100_000, self.dequeue)

    def dequeue(self):
        if self.busy or not self.full:
            return
        buffer, self.busy = self.full.popleft(), True
        sequence = self.dequeues if self.driver.numbering == "dequeues" else buffer.sequence
        self.dequeues += 1 + (not self.full and self.polls())
        self.log_vb2("vb2_dqbuf", buffer)
        self.log("v4l2_dqbuf", f"minor = {self.minor}, index = {buffer.index}, "
                 "type = VIDEO_CAPTURE, bytesused = 0, "
                 f"flags = MAPPED|{'ERROR|' * (buffer.frame in self.flagged)}TIMESTAMP_MONOTONIC, "
                 f"timestamp = {buffer.stamp // 1000 * 1000}, sequence = {sequence}")
        self.received.append((self.now, buffer.frame))
        self.at(self.now + int(self.work(len(self.received))), self.queue, buffer)

    def queue(self, buffer):
        self.in_driver += 1
        self.waiting.append(buffer)
        self.log_vb2("vb2_buf_queue", buffer)
        self.busy = False
        self.at(self.now + 10_000, self.dequeue)

    def text(self, since=0):
        return "".join(line for ns, line in self.events if ns >= since).encode()

    def dropped(self, since=0):
        frames = [frame for ns, frame in self.received if ns >= since]
        return frames[-1] - frames[0] + 1 - len(frames)


def steady(count, period=100 * MS // 3, first=10 * MS):
    return [first + period * frame for frame in range(count)]


def video_nodes(root, *nodes):
    """A tree for --root, from (minor, node, driver)."""
    for minor, node, driver in nodes:
        folder = f"sys/class/video4linux/{node}"
        tree(root, {f"{folder}/dev": f"81:{minor}\n", f"{folder}/device/uevent": ""})
        os.symlink(f"../../bus/platform/drivers/{driver}", root / folder / "device/driver")
    return root
