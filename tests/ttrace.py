"""Writes Timed Trace items and dumps, and stands in for /dev/kmsg."""

import errno
import os
import struct

from served import ServedDevice

KICK, TRANSFER, QUEUE, POWER, MKSYNC = range(5)
ENTER, EXIT, SYNC, CCB, START, END, COMP_START, COMP_END, FLAGS = range(9)
NONE = 255
INTERRUPT = 4294967295


class Trace:
    """The driver's rings, as lists of items. Set `now_us` and `uid` at will."""

    def __init__(self, now_us=1_000_000, uid=0):
        self.now_us, self.uid, self.rings = now_us, uid, {}

    def item(self, pid, group, kind, token, payload=b"", shape=None):
        shape = (len(payload) << 16 | 0x2001 if payload else 0) if shape is None else shape
        header = struct.pack("<4I", group << 24 | kind << 16 | token, int(self.now_us) % 2**32,
                             self.uid % 2**32, shape)
        self.rings.setdefault(pid, []).append(header + payload)
        self.uid += 1

    def number(self, pid, group, token, value):
        self.item(pid, group, NONE, token, struct.pack("<I", value))

    def sync(self, pid, group, token, sync, writes=(0, 0), reads=(0, 0), queue_reads=(0, 0)):
        words = [sync, *writes, *reads, 0xd800004, 0xd80000c, 0]
        words += [*queue_reads, 0xd800014] if queue_reads else []
        self.item(pid, group, SYNC, token, struct.pack(f"<{len(words)}I", *words),
                  len(words) << 18 | 0xf001)

    def kick(self, pid, takes_us=0, last=True, retried=False, returns=True):
        self.item(pid, KICK, ENTER, 0)
        self.item(pid, KICK, START, 0)
        if last:
            self.item(pid, KICK, FLAGS, 8)
        self.sync(pid, KICK, 5, 7, writes=(1, 2**32 - 1), reads=(9, 8))
        if not returns:
            return
        self.item(pid, KICK, END, 0)
        self.now_us += takes_us
        if not retried:
            for token, value in enumerate((1, 200_000_000, 200_000)):
                self.number(pid, MKSYNC, token, value)
        self.item(pid, KICK, EXIT, 0)

    def insert(self, pid, command_type, sync, **counters):
        self.item(pid, QUEUE, START, 1)
        self.number(pid, QUEUE, 10, command_type)
        self.sync(pid, QUEUE, 9, sync, **counters)
        self.item(pid, QUEUE, END, 1)

    def complete(self, sync, token=7, **counters):
        self.item(INTERRUPT, QUEUE, COMP_START, 5)
        self.sync(INTERRUPT, QUEUE, token, sync, **counters)
        self.item(INTERRUPT, QUEUE, COMP_END, 5)

    def item_count(self):
        return sum(map(len, self.rings.values()))

    def dump(self):
        """The messages, as DDK 1.12 and later print them."""
        lines = ["PVR_K: SGX debug (SGX_DDK sgxddk 1.17@4948957)"]
        for pid, items in {INTERRUPT: [], **self.rings}.items():
            lines += block(pid, b"".join(items))
        return lines


def block(pid, ring):
    lines = [f"PVR_K: TTB for PID {pid}:\n"]
    for at in range(0, len(ring), 16):
        words = " ".join(f"{word:08X}" for (word,) in struct.iter_unpack("<I", ring[at:at + 16]))
        lines.append(f"PVR_K: \t(TTB-{len(ring) - at:X}) {words} [")
    return lines


def log_of(lines):
    return "".join(line + "\n" for line in lines).encode()


class Kmsg(ServedDevice):
    """One record a read. A reader whose next record was overwritten gets EPIPE, once."""

    def __init__(self, root, capacity=100_000):
        (root / "sys/module/pvrsrvkm").mkdir(parents=True)
        self.records, self.capacity = [], capacity
        self.open_error = self.read_error = None
        super().__init__(root / "dev/kmsg")

    def printk(self, lines):
        with self.lock:
            for line in lines:
                text = line.replace("\t", r"\x09").replace("\n", r"\x0a")
                self.records.append(f"6,{len(self.records)},5000000,-;{text}\n".encode())

    def open(self, reader, flags):
        if self.open_error:
            raise OSError(self.open_error, "refused")
        reader.blocks = not flags & os.O_NONBLOCK

    def seek(self, reader, whence):
        reader.position = len(self.records) if whence == os.SEEK_END else 0

    def read(self, reader, size):
        if self.read_error:
            raise OSError(self.read_error, "broken")
        if reader.position < len(self.records) - self.capacity:
            reader.position = len(self.records) - self.capacity
            raise OSError(errno.EPIPE, "overwritten")
        if reader.position == len(self.records):
            raise OSError(errno.EDEADLK if reader.blocks else errno.EAGAIN, "nothing new")
        if size < len(self.records[reader.position]):
            raise OSError(errno.EINVAL, "no room for the record")
        reader.position += 1
        return self.records[reader.position - 1]
