"""Takes MCAP files apart and makes them up, from the specification alone."""

import struct
import subprocess
import zlib
from collections import namedtuple

MAGIC = b"\x89MCAP0\r\n"
HEADER, FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX = range(1, 8)
DATA_END = 15

Record = namedtuple("Record", "opcode start end")


def records(data, opcode=None):
    """The records of the data section."""
    found, at = [], len(MAGIC)
    while not found or found[-1].opcode != DATA_END:
        code, size = struct.unpack_from("<BQ", data, at)
        found.append(Record(code, at, at + 9 + size))
        at += 9 + size
    return [item for item in found if opcode in (None, item.opcode)]


def message_counts(data):
    """How many messages each chunk holds, by the indexes that follow it."""
    counts = []
    for item in records(data):
        if item.opcode == CHUNK:
            counts.append(0)
        elif item.opcode == MESSAGE_INDEX:
            counts[-1] += (item.end - item.start - 15) // 16
    return counts


def unpacked(data):
    """All that a capture holds, to be searched: itself, and what its chunks unpack to."""
    frames = b"".join(data[item.start + 53:item.end] for item in records(data, CHUNK))
    return data + subprocess.check_output(["zstd", "-dc"], input=frames)


def sized(value):
    value = value.encode() if isinstance(value, str) else value
    return struct.pack("<I", len(value)) + value


def record(opcode, body):
    return struct.pack("<BQ", opcode, len(body)) + body


def stream(number, source="clocks", encoding="clocks/1", layout=b"", **metadata):
    name = sized(f"socscope/{source}/test")
    metadata = {"source": source, "name": "test", "clock": "mono", "tick_rate": "0", **metadata}
    entries = b"".join(sized(key) + sized(value) for key, value in metadata.items())
    return (record(SCHEMA, struct.pack("<H", number) + name + sized(encoding) + sized(layout))
            + record(CHANNEL, struct.pack("<HH", number, number) + name
                     + sized("socscope.packet/1") + sized(entries)))


def message(channel, sequence, time_ns, payload=b"\0"):
    return record(MESSAGE, struct.pack("<HIQQ", channel, sequence, time_ns, time_ns) + payload)


def chunk(contents, compression="", size=None):
    crc = zlib.crc32(contents) if size is None else 0
    return record(CHUNK, struct.pack("<QQQI", 0, 0, len(contents) if size is None else size, crc)
                  + sized(compression) + struct.pack("<Q", len(contents)) + contents)


def capture(*parts, profile="socscope"):
    data = MAGIC + record(HEADER, sized(profile) + sized("test")) + b"".join(parts)
    return (data + record(DATA_END, struct.pack("<I", zlib.crc32(data)))
            + record(FOOTER, bytes(20)) + MAGIC)


def zstd_of_zeros(size):
    """A frame of run-length blocks, which does not state its size."""
    block, count = 1 << 17, size >> 17
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        struct.pack("<I", block << 3 | 2 | (index == count - 1))[:3] + b"\0"
        for index in range(count))
