"""Makes the trace of a camera's client, for faults that the emulated board cannot have."""

from collections import deque
from typing import NamedTuple

PERIOD = 40  # all times are in ms
BUFFERS = 4
SENSOR_CPU = 7


class Thread(NamedTuple):
    name: str
    tid: int
    priority: int = 120


IDLE = Thread("swapper", 0)
CLIENT = Thread("cam", 100)
FUTEX = ("schedule", "futex_wait_queue", "futex_wait", "do_futex")
NANOSLEEP = ("schedule", "do_nanosleep")


class Schedule:
    """Each step takes the time at which it begins, and returns that at which it ends."""

    def __init__(self, client=CLIENT):
        self.client, self.cpu, self.events = client, 0, []
        self.empty, self.full = deque(), deque()
        self.sequence = self.taken = self.dropped = 0

    def add(self, ms, event, body, cpu=None, context=".", after=""):
        cpu = self.cpu if cpu is None else cpu
        self.events.append((ms, len(self.events), cpu, context, event, body, after))

    def switch(self, ms, out, state, into, cpu=None, stack=()):
        frames = "".join(f" => {name}\n" for name in stack)
        self.add(ms, "sched_switch", (out, state, into), cpu, after=frames)

    def wake(self, ms, thread, cpu=None, context="."):
        self.add(ms, "sched_waking",
                 f"comm={thread.name} pid={thread.tid} prio={thread.priority}", cpu, context)

    def interrupt(self, ms, name, length=0.002, cpu=None, inside=lambda ms: None):
        self.add(ms, "irq_handler_entry", f"irq=9 name={name}", cpu, "h")
        inside(ms)
        self.add(ms + length, "irq_handler_exit", "irq=9 ret=handled", cpu, "h")
        return ms + length

    def block(self, ms, length, stack=(), state="S", irq="arch_timer", before=lambda ms: None,
              thread=None, cpu=None):
        """A sleep that an interrupt ends, once it has done `before`."""
        thread = thread or self.client
        self.switch(ms, thread, state, IDLE, cpu, stack)
        ms = self.interrupt(ms + length, irq, cpu=cpu, inside=lambda ms: (
            before(ms), self.wake(ms, thread, cpu, "h")))
        self.switch(ms, IDLE, "R", thread, cpu)
        return ms

    def give_way(self, ms, *turns):
        """The client stays ready to run, while each thread has the CPU for its time."""
        previous, state = self.client, "R+"
        for thread, length in turns:
            self.switch(ms, previous, state, thread)
            previous, state, ms = thread, "S" if thread.tid else "R", ms + length
        self.switch(ms, previous, state, self.client)
        return ms

    def ask(self, ms, server, cpu, work, thread=None, from_cpu=None):
        """The thread wakes a server, and waits for it."""
        thread = thread or self.client
        self.wake(ms, server, from_cpu)
        self.switch(ms, thread, "S", IDLE, from_cpu, FUTEX)
        self.switch(ms, IDLE, "R", server, cpu)
        ms = work(ms + 0.01)
        self.wake(ms, thread, cpu)
        self.switch(ms, server, "S", IDLE, cpu, FUTEX)
        self.switch(ms + 0.01, IDLE, "R", thread, from_cpu)
        return ms + 0.01

    def vb2(self, ms, event, index, cpu=None, context="."):
        self.add(ms, event, f"owner = 00000000aabbccdd, queued = {len(self.empty) + len(self.full)}"
                 f", owned_by_drv = {len(self.empty)}, index = {index}, type = 1, bytesused = 64, "
                 "timestamp = 0", cpu, context)

    def film(self, until):
        while (ms := (self.sequence + 1) * PERIOD) <= until:
            if self.empty:
                self.full.append((self.empty.popleft(), self.sequence))
                self.vb2(ms, "vb2_buf_done", self.full[-1][0], SENSOR_CPU, "h")
            self.sequence += 1

    def take(self, ms):
        self.film(ms)
        if not self.full:
            self.switch(ms, self.client, "S", IDLE)
            self.film(ms := (self.sequence + 1) * PERIOD)
            self.wake(ms, self.client, SENSOR_CPU, "h")
            self.switch(ms := ms + 0.01, IDLE, "R", self.client)
        index, sequence = self.full.popleft()
        self.taken, self.dropped = self.taken + 1, sequence - self.taken
        self.vb2(ms, "vb2_dqbuf", index)
        self.add(ms, "v4l2_dqbuf", f"minor = 0, index = {index}, type = VIDEO_CAPTURE, "
                 f"flags = MAPPED|TIMESTAMP_MONOTONIC, sequence = {sequence}")
        return ms, index

    def requeue(self, ms, index):
        self.film(ms)
        self.empty.append(index)
        self.vb2(ms, "vb2_buf_queue", index)

    def play(self, work, frames=80):
        """`work(ms, frame)` is what the client does with each frame."""
        self.switch(ms := 1, IDLE, "R", self.client)
        for index in range(BUFFERS):
            self.requeue(ms := ms + 0.1, index)
        for frame in range(frames):
            ms, index = self.take(ms + 0.01)
            self.requeue(ms := work(ms + 0.1, frame), index)
        return self

    def text(self, without=()):
        """`without` names events to leave out, and may have "stacks"."""
        lines, current = [], {}
        for ms, _, cpu, context, event, body, frames in sorted(self.events):
            thread = current.get(cpu, IDLE)
            if event == "sched_switch":
                thread, state, into = body
                current[cpu] = into
                body = (f"prev_comm={thread.name} prev_pid={thread.tid} "
                        f"prev_prio={thread.priority} prev_state={state} ==> "
                        f"next_comm={into.name} next_pid={into.tid} next_prio={into.priority}")
            head = f"{thread.name:>16}-{thread.tid} [{cpu:03}] ..{context}.. {100 + ms / 1e3:.6f}:"
            if not event.startswith(tuple(without)):
                lines.append(f"{head} {event}: {body}\n")
                if frames and "stacks" not in without:
                    lines.append(f"{head} <stack trace>\n{frames}")
        return "".join(lines).encode()
