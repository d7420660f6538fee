"""Stand-ins that write eventlib rings while socscope reads them, from the format alone."""

import fcntl
import json
import mmap
import struct
import time
import zlib

from harness import REPO

R32 = (REPO / "data/tegra-r32.json").read_bytes()


class Region:
    """A file with one ring. `label` lies between the header and the ring."""

    def __init__(self, path, size=16384, label=b""):
        offset = 24 + (len(label) + 7) // 8 * 8
        self.length, self.data = size - offset - 40, offset + 40
        self.wraps = self.valid = self.written = 0
        head = (b"ELWR" + struct.pack("<5I", 1, offset, size - offset, 0, 0) + label).ljust(
            offset, b"\0") + struct.pack("<QQQQII", 0, 0x10020, 0, 1, self.length,
                                         (self.length // 16 - 24) // 8 * 8)
        self.path, draft = path, path.with_name("draft")
        draft.write_bytes(head.ljust(size, b"\0"))
        self.file = draft.open("r+b")
        fcntl.lockf(self.file, fcntl.LOCK_EX)
        self.memory = mmap.mmap(self.file.fileno(), size)
        self.words = memoryview(self.memory).cast("Q")  # each is stored in one piece
        draft.rename(path)

    def set_position(self, reserve):
        self.words[self.data // 8 - 3] = self.wraps % 65536 << 48 | reserve << 24 | self.valid

    def write(self, ticks, kind, payload, finish=True, stated_size=None):
        padded = payload.ljust((len(payload) + 7) // 8 * 8, b"\0")
        size, at = len(padded) + 32, self.valid
        self.written += 1
        self.words[self.data // 8 - 2] = self.written + 1
        if at + size > self.length:
            self.wraps, at = self.wraps + 1, 0
        self.set_position(at + size)
        if at < self.valid < self.length:
            self.words[(self.data + self.length) // 8 - 1] = \
                0xFFFFCAFE << 32 | self.length - self.valid
        self.memory[self.data + at:self.data + at + size] = padded + struct.pack(
            "<QQIIQ", ticks, self.written, len(payload), kind, stated_size or size)
        if finish:
            self.valid = at + size
            self.set_position(self.valid)

    def write_all(self, records):
        for record in records:
            self.write(*record)


def tegra_provider(root, name, schema=R32, size=16384):
    folder = root / "sys/kernel/eventlib" / name
    folder.mkdir(parents=True, exist_ok=True)
    if schema is not None:
        (folder / "schema").write_bytes(schema)
    return Region(folder / "events", size)


def tegra_self_test(root):
    region = tegra_provider(root, "test", None, 4096)
    for number in range(32):
        data = bytes([number] * 16)
        region.write(number, 10, struct.pack("<III", 0x11223344, 16, zlib.crc32(data)) + data)
    return region


def schema_of(*names, fields=()):
    return json.dumps({"Type": "EventProvider", "EventProviderName": "made", "EventTypes": [
        {"Name": name, "Fields": [{"Name": field, "Type": "uint32_t"} for field in fields]}
        for name in names]}).encode()


def application_ring(root, name, schema=schema_of("work_begin", "work_end"), pid=7,
                     schema_size=None, program=b"made", size=16384):
    """What libsocscope-emit would make, or would never make."""
    label = struct.pack("<4sIQQQI28s", b"SOC1", pid, 1, time.monotonic_ns(), 0,
                        schema_size or len(schema), program)
    return Region(root / f"dev/shm/socscope-{name}.ring", size, label + schema)


def log(region, kind, *fields, tid=8, ns=None):
    region.write(time.monotonic_ns() if ns is None else ns, kind,
                 struct.pack(f"<{len(fields) + 1}I", *fields, tid))
