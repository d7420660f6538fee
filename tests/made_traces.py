"""Makes small kernel traces and Tegra ring images for cases that no real one shows."""

import struct

MS = 1_000_000


def trace_line(ns, event, body, thread="cam-100", cpu=0):
    return f"{thread:>21} [{cpu:03}] ..... {100 + ns / 1e9:12.6f}: {event}: {body}\n"


class Camera:
    """Lines for a camera, one call for each step in a buffer's life. Its counts are as told."""

    def __init__(self, minor=0, owner="00000000aabbccdd"):
        self.lines, self.minor, self.owner = [], minor, owner

    def add(self, ms, event, body, **where):
        self.lines.append(trace_line(round(ms * MS), event, body, **where))

    def vb2(self, ms, event, index, owned, **where):
        self.add(ms, event, f"owner = {self.owner}, queued = 2, owned_by_drv = {owned}, "
                 f"index = {index}, type = 1, bytesused = 64, timestamp = 0", **where)

    def done(self, ms, index, owned=3):
        self.vb2(ms, "vb2_buf_done", index, owned, thread="irq-7")

    def receive(self, ms, sequence, index=0, **where):
        self.vb2(ms, "vb2_dqbuf", index, 1, **where)
        self.add(ms, "v4l2_dqbuf", f"minor = {self.minor}, index = {index}, type = VIDEO_CAPTURE, "
                 f"flags = MAPPED|TIMESTAMP_MONOTONIC, sequence = {sequence}", **where)

    def requeue(self, ms, index, owned=4):
        self.vb2(ms, "vb2_buf_queue", index, owned)

    def steady(self, sequences, start_ms=0, **where):
        """A frame every 40 ms, collected at once."""
        for count, sequence in enumerate(sequences):
            ms, index = start_ms + 40 * count, count % 2
            self.done(ms, index)
            self.receive(ms + 1, sequence, index, **where)
            self.requeue(ms + 2, index)

    def switch_out(self, ms, state):
        self.add(ms, "sched_switch", f"prev_comm=cam prev_pid=100 prev_prio=120 prev_state={state} "
                 "==> next_comm=hog next_pid=200 next_prio=120")

    def switch_in(self, ms):
        self.add(ms, "sched_switch", "prev_comm=hog prev_pid=200 prev_prio=120 prev_state=S "
                 "==> next_comm=cam next_pid=100 next_prio=120", thread="hog-200")

    def text(self):
        return "".join(self.lines).encode()


SUBMIT, BEGIN, END, FENCE = range(4)
PVA0, DLA0, VIC = 0xF1, 0xF3, 0x5D
ONE_GHZ = ("--clock-rate", "1GHz")


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def task(engine, fence, submit=None, begin=None, end=None, pid=7, waits=()):
    """The R32 records of one task, as (ticks, type, payload)."""
    records = [(submit or 0, FENCE, words(engine, 0, 0, *awaited, *fence, 0, 0, 0, 0))
               for awaited in waits]
    for ticks, kind, extra in ((submit, SUBMIT, (pid, pid)), (begin, BEGIN, ()), (end, END, ())):
        if ticks is not None:
            records.append((ticks, kind, words(engine, *fence, *extra)))
    return records


def ring_image(records):
    """A region with one ring that has not wrapped."""
    data = b"".join(
        payload.ljust((len(payload) + 7) // 8 * 8, b"\0")
        + struct.pack("<QQIIQ", ticks, number, len(payload), kind, 32 + (len(payload) + 7) // 8 * 8)
        for number, (ticks, kind, payload) in enumerate(records, 1))
    length = len(data) + 4096
    return (b"ELWR" + words(1, 24, length + 40, 0, 0)
            + struct.pack("<QQQQII", 0, 0x10020, len(data) << 24 | len(data), len(records) + 1,
                          length, (length // 16 - 24) // 8 * 8)
            + data.ljust(length, b"\0"))


PAGE_HEADER = "".join(
    f"\tfield: {field};\toffset:{offset};\tsize:{size};\tsigned:0;\n" for field, offset, size in
    [("u64 timestamp", 0, 8), ("local_t commit", 8, 8), ("char data", 16, 4080)])
COMMON = [("unsigned short common_type", 2), ("unsigned char common_flags", 1),
          ("unsigned char common_preempt_count", 1), ("int common_pid", 4)]


def trace_dat(hits):
    """Version 6, with one page. A hit is a system, an event and its fields; each is made a u64."""
    def sized(text):
        return struct.pack("<Q", len(text)) + text.encode()

    systems, page = b"", b""
    for number, (system, event, fields) in enumerate(hits, 100):
        text, offset = f"name: {event}\nID: {number}\nformat:\n", 0
        for field, size in COMMON + [(f"u64 {name}", 8) for name in fields]:
            text += "\n" * (offset == 8)
            text += f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
            offset += size
        systems += f"{system}\0".encode() + words(1) + sized(text + '\nprint fmt: "x"\n')
        page += struct.pack(f"<IHHi{len(fields)}Q", 1000 << 5 | offset // 4, number, 0, 100,
                            *fields.values())
    head = (b"\x17\x08Dtracing6\0\0\x08" + words(4096) + b"header_page\0" + sized(PAGE_HEADER)
            + b"header_event\0" + sized("") + words(0, len(hits)) + systems + words(0, 0)
            + sized("") + words(1) + b"flyrecord\0" + struct.pack("<QQ", 65536, 4096))
    return head.ljust(65536, b"\0") + (struct.pack("<QQ", MS, len(page)) + page).ljust(4096, b"\0")
