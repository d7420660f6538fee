"""Makes up perf.data files, for what the perf of a test machine cannot record."""

import struct
import subprocess

from made_traces import words

IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW, REGISTERS, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 4, 5, 7, 8, 10, 12, 16))
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
OUT, EXEC, PREEMPTED = 1 << 13, 1 << 13, 1 << 14
MS = 1_000_000
TEXT = 0xffff800010000000

CYCLES, INSTRUCTIONS, CPU_CLOCK, FAULTS, SCHED_SWITCH = (0, 0), (0, 1), (1, 0), (1, 2), (2, 300)
HEADER_PAGE = b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
SWITCH_FORMAT = b"name: sched_switch\nID: 300\nformat:\n" + b"".join(
    b"\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:1;\n" % field for field in [
        (b"int common_pid", 4, 4), (b"char prev_comm[16]", 8, 16), (b"pid_t prev_pid", 24, 4),
        (b"int prev_prio", 28, 4), (b"long prev_state", 32, 8), (b"char next_comm[16]", 40, 16),
        (b"pid_t next_pid", 56, 4), (b"int next_prio", 60, 4)]) + b"\nprint fmt: \"\"\n"


def longs(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


def sized(data):
    return words(len(data)) + data


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attr(event, fields=USUAL, period=1000, read_format=0, registers=0):
    return (words(event[0], 96) + longs(event[1], period, fields, read_format, 1 << 18) + bytes(32)
            + longs(registers, 0))


def told(kind, body, ns=0, tid=0, cpu=0, misc=0):
    """A record that is no sample, from the first event."""
    return record(kind, body + words(tid, tid) + longs(ns, cpu, 1), misc)


def comm(tid, name, ns=0, misc=0):
    return told(3, words(tid, tid) + padded(name), ns, tid, misc=misc)


def mmap(pid, path, start, size=0x1000, offset=0, ns=0, misc=USER, protection=5):
    return told(10, words(pid, pid) + longs(start, size, offset, 0, 0, 0) + words(protection, 0)
                + padded(path), ns, misc=misc)


def kernel_map(path="[kernel.kallsyms]_stext", start=TEXT, size=1 << 24):
    return mmap(2**32 - 1, path, start, size, start, misc=KERNEL)


def sample(ns, *calls, tid=7, event=1, period=1000, cpu=0, counts=b"", rest=b""):
    """Events count from 1."""
    mode, mark = (KERNEL, IN_KERNEL) if calls[0] >> 63 else (USER, IN_USER)
    return record(9, longs(event, calls[0]) + words(tid, tid) + longs(ns, cpu, period) + counts
                  + longs(len(calls) + 1, mark, *calls) + rest, mode)


def sched_switch(ns, previous, following, state=1, cpu=0):
    raw = struct.pack("<HHi16siiq16sii4x", 300, 0, previous, b"t%d" % previous, previous, 120,
                      state, b"t%d" % following, following, 120)
    return sample(ns, TEXT, tid=previous, period=1, cpu=cpu, rest=sized(raw))


def tracing_data():
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + words(4096) + b"header_page\0"
            + longs(len(HEADER_PAGE)) + HEADER_PAGE + b"header_event\0" + longs(0) + words(0, 1)
            + b"sched\0" + words(1) + longs(len(SWITCH_FORMAT)) + SWITCH_FORMAT)


def build_id(path, digits, misc=USER):
    """As old versions write it: padded, with no size."""
    return record(0, words(0) + bytes.fromhex(digits).ljust(24, b"\0") + padded(path), misc)


def packed(records, kind=81):
    """In two records, whose border falls within one of those inside."""
    data = subprocess.run(["zstd", "-c"], input=b"".join(records), capture_output=True,
                          check=True).stdout
    halves = data[:len(data) // 2], data[len(data) // 2:]
    return [record(kind, half if kind == 81 else longs(len(half)) + half + bytes(3))
            for half in halves]


def perf_data(records, attrs=(attr(CYCLES),), features=None):
    features = sorted((features or {}).items())
    data, count = b"".join(records), len(attrs)
    start = 104 + count * 120
    entries = b"".join(each + longs(104 + 8 * number, 8) for number, each in enumerate(attrs))
    table, offset = b"", start + len(data) + 16 * len(features)
    for _, feature in features:
        table += longs(offset, len(feature))
        offset += len(feature)
    return (b"PERFILE2" + longs(104, 112, 104 + 8 * count, 112 * count, start, len(data), 0, 0)
            + sum(1 << number for number, _ in features).to_bytes(32, "little")
            + longs(*range(1, count + 1)) + entries + data + table
            + b"".join(feature for _, feature in features))


def piped(records, attrs=(attr(CYCLES),), features=None):
    return b"".join([
        b"PERFILE2", longs(16),
        *(record(64, each + longs(number)) for number, each in enumerate(attrs, 1)),
        *(record(66, words(len(data))) + data if number == 1 else record(80, longs(number) + data)
          for number, data in (features or {}).items()),
        *records])


def simpleperf_file(path, kind, address, offset, symbols):
    return sized(path.encode() + b"\0" + words(kind) + longs(address) + words(len(symbols))
                 + b"".join(longs(start) + words(size) + name.encode() + b"\0"
                            for start, size, name in symbols)
                 + (b"" if offset is None else longs(offset)))


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def message(*fields):
    """The fields are numbered from 1, unless they are pairs with a number."""
    pairs = [field if isinstance(field, tuple) else (at, field)
             for at, field in enumerate(fields, 1)]
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in pairs)


def simpleperf_file_2(path, kind, address, offset, symbols):
    return sized(message(path.encode(), kind, address,
                         *((4, message(start, size, name.encode()))
                           for start, size, name in symbols),
                         *([] if offset is None else [(6, message(offset))])))


def android(make_file=simpleperf_file, feature=128):
    """A sample in the kernel, below compiled Java, below a library."""
    jit = "/data/perf.data_jit_app_cache:0-800"
    return perf_data(
        [kernel_map(), comm(7, "com.example.a.long.name"),
         mmap(7, "/lib/libx.so", 0x7000, offset=0x3000),
         mmap(7, jit, 0x9100, offset=0x68b0, protection=0x4005),
         sample(MS, TEXT + 8, IN_USER, 0x9110, 0x7024)],
        features={feature: make_file("[kernel.kallsyms]", 0, 0, None, [(TEXT, 16, "schedule")])
                  + make_file(jit, 2, 0, 0, [(0x9100, 64, "a.B.run")])
                  + make_file("/lib/libx.so", 2, 0x5000, 0x3000, [(0x5020, 8, "_Z4drawv")]),
                  129: b"event_type_info\0cpu-cycles,0,0\0"})


def two_events():
    """Their samples are out of order, as those of two CPUs are."""
    return perf_data(
        [kernel_map(), kernel_map("/lib/modules/snd-soc.ko", TEXT - 0x2000, 0x1000), comm(7, "app"),
         mmap(7, "/bin/app", 0x1000), sample(MS, 0x1010, period=100),
         sample(5 * MS, 0x1010, period=700), sample(6 * MS, TEXT - 0x1ff0, tid=0, period=200),
         *(sample(2 * MS + at, 0x1020, event=2, period=1, cpu=1) for at in range(4)),
         mmap(7, "/lib/libnew.so", 0x1000, ns=3 * MS)],
        [attr(CYCLES), attr(FAULTS)])


def scheduled(make=perf_data, lose=False):
    """Thread 7 runs twice for 2 ms. The kernel may lose what came between."""
    return make(
        [sched_switch(MS, 0, 7), sched_switch(3 * MS, 7, 0),
         *([told(2, longs(1, 12), 5 * MS)] if lose else []),
         sched_switch(6 * MS, 0, 7), sched_switch(8 * MS, 7, 0)],
        [attr(SCHED_SWITCH, USUAL | RAW)], {1: tracing_data()})


def own_switches():
    """Thread 7 runs for 1 ms, waits 2 ms for a CPU, runs for 3 ms, sleeps 4 ms, and runs for 5."""
    return perf_data(
        [comm(7, "app", MS, EXEC), mmap(7, "/bin/app", 0x1000, ns=MS),
         *(told(14, b"", ms * MS, 7, misc=misc)
           for ms, misc in [(2, OUT | PREEMPTED), (4, 0), (7, OUT), (11, 0)]),
         sample(12 * MS, 0x1010), told(4, words(7, 1, 7, 1) + longs(16 * MS), 16 * MS, 7)])
