"""Simulates a display and a program that draws on it, and writes the trace that they leave."""

import math

from made_traces import MS, trace_line

CLIENT = "000000005be1a940"
PLAYER = "player-300"


def paced(fps, seconds, jitter=lambda: 0, first=3 * MS):
    """The times at which a source has its frames ready."""
    return [first + round(frame * 1e9 / fps + jitter()) for frame in range(round(fps * seconds))]


def without(times, *frames):
    return [time for frame, time in enumerate(times) if frame not in frames]


class Screen:
    """Shows each frame at the first vblank after it is ready, and one at most at each."""

    def __init__(self, hz=60, crtc=0, first_sequence=7000):
        self.refresh, self.crtc, self.first_sequence = 1e9 / hz, crtc, first_sequence
        self.events, self.flips = [], []  # (ns, line); vblanks

    def log(self, ns, event, body, thread="<idle>-0", flags="....."):
        self.events.append((ns, trace_line(ns, event, body, thread).replace(".....", flags)))

    def time(self, vblank):
        return round(vblank * self.refresh)

    def send(self, vblank, event="delivered", client=CLIENT, ns=None):
        self.log(ns or self.time(vblank) + 5000, f"drm_vblank_event_{event}",
                 f"file={client}, crtc={self.crtc}, seq={self.first_sequence + vblank}",
                 flags="d.h3.")

    def flip(self, ready, client=CLIENT):
        """The time of the flip."""
        vblank = max(math.floor(ready / self.refresh), *self.flips[-1:], 0) + 1
        self.flips.append(vblank)
        self.send(vblank, client=client)
        return self.time(vblank) + 5000

    def show(self, times, client=CLIENT):
        for ready in times:
            self.flip(ready, client)
        return self

    def await_vblank(self, vblank, client=CLIENT):
        self.send(vblank, "queued", client, self.time(vblank) - 2 * MS)
        self.send(vblank, client=client)

    def job(self, number, submit, end, thread=PLAYER):
        body = f"entity=00000000d07c41e2, id={number}, fence={number + 4096:016x}, ring=gpu, " \
            "job count:0, hw job count:0"
        self.log(submit, "drm_sched_job", body, thread)
        self.log(submit + 1000, "drm_run_job", body, "gpu-140")
        self.log(end, "drm_sched_process_job", f"fence={number + 4096:016x} signaled")

    def switch(self, ns, previous, state, following):
        (name, tid), (next_name, next_tid) = previous.rsplit("-", 1), following.rsplit("-", 1)
        self.log(ns, "sched_switch", f"prev_comm={name} prev_pid={tid} prev_prio=120 "
                 f"prev_state={state} ==> next_comm={next_name} next_pid={next_tid} "
                 "next_prio=120", previous)

    def wake(self, ns, thread):
        name, tid = thread.rsplit("-", 1)
        self.log(ns, "sched_waking", f"comm={name} pid={tid} prio=120 target_cpu=000",
                 flags="d.h4.")

    def draw(self, frames, work=lambda n: 4 * MS, rest=lambda n: 0):
        """The player works on each frame as soon as the last is shown, or `rest` later."""
        now = MS
        for frame in range(frames):
            self.switch(now + 50_000, "swapper-0", "R", PLAYER)
            if rest(frame):
                self.switch(now + 90_000, PLAYER, "S", "swapper-0")
                now += rest(frame)
                self.wake(now, PLAYER)
                self.switch(now + 50_000, "swapper-0", "R", PLAYER)
            self.switch(now + work(frame), PLAYER, "S", "swapper-0")
            now = self.flip(now + work(frame))
            self.wake(now + 2000, "kworker/u4:2-42")
            self.wake(now + 4000, PLAYER)
        return self

    def all_events(self):
        vblanks = [(self.time(vblank), trace_line(
            self.time(vblank), "drm_vblank_event",
            f"crtc={self.crtc}, seq={self.first_sequence + vblank}", "<idle>-0"))
            for vblank in range(max(self.flips, default=60) + 1)]
        return vblanks + self.events

    def text(self, *others):
        """With the events of other screens and cameras, each a list of (ns, line)."""
        events = self.all_events() + [event for other in others for event in other]
        return "".join(line for _, line in sorted(events, key=lambda event: event[0])).encode()
