"""Writes Perfetto traces. A message is a dict by field number, in which a list repeats a field."""

import re
import struct
import zlib

MS = 1_000_000
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6
STATES = {"R": 0, "R+": 256, "S": 1, "D": 2}
FLAGS = {".": 0, "h": 0x08, "s": 0x10}


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, each) for each in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = (message(value) if isinstance(value, dict)
            else value.encode() if isinstance(value, str) else value)
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(number, value) for number, value in fields.items())


def trace(*packets):
    return field(1, [{10: 1, **packet} for packet in packets])


def compressed(data):
    return field(1, {50: zlib.compress(data)})


def snapshot(readings, primary=BOOTTIME):
    return {6: {1: [{1: clock, 2: ns} for clock, ns in readings.items()], 2: primary}}


def thread(uuid, pid, tid, name):
    return {60: {1: uuid, 4: {1: pid, 2: tid, 5: name}}}


def event(ms, kind, uuid, name=None, value=None):
    return {8: round(ms * MS), 11: {9: kind, 11: uuid, **({23: name} if name else {}),
                                    **({} if value is None else {44: float(value)})}}


def span(ms, length, uuid, name):
    return [event(ms, BEGIN, uuid, name), event(ms + length, END, uuid)]


def frame(cookie, ms, length, jank=1, present=1, pid=100, layer="TX - com.app/com.app.Main#1"):
    """Of an application, or with no layer of the compositor."""
    start = ({4: {1: cookie, 2: cookie, 4: pid, 5: layer, 6: present, 9: jank}} if layer
             else {2: {1: cookie, 2: cookie, 3: pid, 4: present, 7: jank}})
    return [{8: round(ms * MS), 76: start}, {8: round((ms + length) * MS), 76: {5: {1: cookie}}}]


def with_distinct_times(text):
    """Compact events lie apart from the others, so their order rests on their times."""
    times = []

    def distinct(found):
        times.append(max(int(found[1] + found[2]) * 1000, times[-1] + 1 if times else 0))
        return f" {times[-1] // 10 ** 9}.{times[-1] % 10 ** 9:09}: "

    return re.sub(r" (\d+)\.(\d{6}): ", distinct, text.decode()).encode()


def kernel_events(text):
    """Each line of a trace's text as (ns, CPU, thread, flags, event, fields)."""
    for tid, cpu, context, seconds, name, body in re.findall(
            r"-(\d+) +\[(\d+)\] ..(.).. +([\d.]+): (\w+): (.*)",
            with_distinct_times(text).decode()):
        fields = {key: int(value) if value.isdigit() and key != "owner" else value
                  for key, value in re.findall(r"(\w+) ?= ?([^ ,]+)", body)}
        yield int(seconds.replace(".", "")), int(cpu), int(tid), FLAGS[context], name, fields


def vb2_fields(fields):
    return {"owner": int(fields["owner"], 16), "queued_count": fields["queued"],
            "owned_by_drv_count": fields["owned_by_drv"], "index": fields["index"],
            "type": fields["type"], "bytesused": fields["bytesused"]}


VB2_NUMBERS = {"vb2_buf_queue": 65536, "vb2_buf_done": 65537, "vb2_dqbuf": 65538}
VB2_FIELDS = ["owner", "queued_count", "owned_by_drv_count", "index", "type", "bytesused"]
VB2_DESCRIPTORS = [
    {1: number, 3: "vb2", 2: {1: name, 2: [{1: key, 3: place, 5: 4}
                                           for place, key in enumerate(VB2_FIELDS, 1)]}}
    for name, number in VB2_NUMBERS.items()]


def payload(name, fields, described):
    if name == "sched_switch":
        return {4: dict(enumerate({**fields, "prev_state": STATES[fields["prev_state"]]}.values(),
                                  1))}
    if name == "v4l2_dqbuf":
        return {423: {3: 0x2001, 4: fields["index"], 5: 0, 6: fields["sequence"], 18: 1}}
    if name in VB2_NUMBERS and described:
        return {VB2_NUMBERS[name]: dict(enumerate(vb2_fields(fields).values(), 1))}
    if name in VB2_NUMBERS:
        return {327: {1: name, 2: [{1: key, 5: value}
                                   for key, value in vb2_fields(fields).items()]}}
    number = {"sched_waking": 20, "irq_handler_entry": 36, "irq_handler_exit": 37}[name]
    return {number: dict(enumerate(fields.values(), 1))}


def packed(values):
    return b"".join(map(varint, values))


def compact_sched(events):
    names = sorted({fields.get("next_comm") or fields["comm"] for *_, fields in events})
    switches, wakings = ([each for each in events if each[4] == name]
                         for name in ("sched_switch", "sched_waking"))

    def steps(rows):
        return packed(row[0] - (rows[i - 1][0] if i else 0) for i, row in enumerate(rows))

    def column(rows, key, convert=int):
        return packed(convert(row[5][key]) for row in rows)

    return {5: names, 1: steps(switches), 2: column(switches, "prev_state", STATES.get),
            3: column(switches, "next_pid"), 4: column(switches, "next_prio"),
            6: column(switches, "next_comm", names.index),
            7: steps(wakings), 8: column(wakings, "pid"), 9: packed(0 for _ in wakings),
            10: column(wakings, "prio"), 11: column(wakings, "comm", names.index),
            12: packed(row[3] for row in wakings)}


def bundles(text, modern=True, size=50):
    """All of one CPU and then all of the next, as a file is in no order of time."""
    by_cpu = {}
    for each in kernel_events(text):
        by_cpu.setdefault(each[1], []).append(each)
    for cpu, events in by_cpu.items():
        for first in range(0, len(events), size):
            part = events[first:first + size]
            compact = [each for each in part if modern and each[4].startswith("sched_")]
            yield {1: {1: cpu, 11: VB2_DESCRIPTORS if modern and not first else [],
                       2: [{1: ns, 2: tid, 5: flags, **payload(name, fields, modern)}
                           for ns, _, tid, flags, name, fields in part
                           if not (modern and name.startswith("sched_"))],
                       4: [compact_sched(compact)] if compact else []}}


def a_bit_of_everything():
    """Small, and with each kind of packet that is used."""
    scheduled = "".join(
        f"a-{out} [000] ..... {0.001 * ms:.6f}: sched_switch: prev_comm=a prev_pid={out} "
        f"prev_prio=120 prev_state=S ==> next_comm=app next_pid={into} next_prio=120\n"
        f"a-{into} [000] ..... {0.001 * ms + 1e-4:.6f}: sched_waking: comm=b pid={out} prio=120\n"
        for ms, out, into in ((1, 0, 100), (9, 100, 101), (12, 101, 0))).encode()
    interned = {2: {1: 1, 2: "draw"}, 5: {1: 1, 2: "main"}, 17: {1: 1, 2: "app"},
                19: {1: 1, 7: 1}, 6: {1: 1, 2: 1, 3: 1}, 7: {1: 1, 2: 1}, 23: {1: 1, 2: 100},
                24: [{1: 1, 2: "3D"}, {1: 2, 2: "Surface"}]}
    return trace(
        snapshot({BOOTTIME: 0, MONOTONIC: 5 * MS, REALTIME: 10 ** 18}),
        {13: 1, 12: interned, 59: {11: {11: 1}}},
        {2: {1: {1: 100, 3: "/usr/bin/app"}, 2: {1: 101, 2: "worker", 3: 100}}},
        thread(1, 100, 100, "app"), {60: {1: 2, 2: "level", 8: {6: "items"}}},
        *bundles(scheduled),
        {1: {1: 0, 2: [{1: 2 * MS, 2: 100, 3: {2: "B|100|step\n"}},
                       {1: 3 * MS, 2: 100, 3: {2: "E|100\n"}},
                       {1: 3 * MS, 2: 100, 327: {1: "acme", 2: {1: "a", 4: -1}}}]}},
        {8: 2 * MS, 13: 2, 11: {9: BEGIN, 10: 1}}, {8: 6 * MS, 13: 2, 11: {9: END}},
        {8: 7 * MS, 11: {23: "old", 6: {2: ord("X"), 3: 500}}}, event(4, COUNTER, 2, value=3),
        *frame(1, 1, 8), *frame(2, 9, 20, jank=64), *frame(3, 9, 5, layer=None, pid=50),
        {8: MS, 40: {1: {1: 0, 2: "GPU"}, 2: {1: 0, 2: 1, 3: 1000}}},
        {8: 11 * MS, 40: {2: {1: 0, 2: 11, 3: 6000}}},
        {8: MS, 7: {11: [600_000, 1_200_000], 15: {2: 45, 3: "soc"}, 1: {1: 3, 2: 2048}}},
        {8: MS, 38: {3: -250_000}},
        {8: MS, 52: {1: {1: {1: 7, 2: "Read", 7: 9, 8: 22}}, 2: {1: 7, 3: 2.5}}},
        {8: 2 * MS, 53: {2: 3 * MS, 5: 1, 13: 1, 14: 2}},
        {8: 3 * MS, 66: {1: 0, 2: 100, 3: 100, 4: 1}},
    )
