"""Inputs past the limits of docs/limits.md, under a cap on memory and on CPU time."""

import json
import os
import resource
import struct
import subprocess
import zlib

import pytest

import descriptions
import made_perf_data
import mcap
import perfetto_traces
from harness import PROGRAM, REPO, write
from made_traces import BEGIN, PVA0, trace_line

MIB = 1 << 20
MAX_SECONDS = 30
MAX_MIB = 400
PAGE_HEADER = (b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
               b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
               b"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")


def capped(*arguments, stdin=b"", status=0, mib=MAX_MIB):
    """ASan reserves too much address space for the kernel's cap, and has one of its own."""
    sanitized = b"__asan_init" in PROGRAM.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (mib * MIB, mib * MIB))

    options = (f"{os.environ['ASAN_OPTIONS']}:quarantine_size_mb=4:malloc_context_size=0:"
               f"hard_rss_limit_mb={mib}:max_allocation_size_mb={mib}")
    result = subprocess.run([PROGRAM, *map(str, arguments)], input=stdin, capture_output=True,
                            env={**os.environ, "ASAN_OPTIONS": options}, preexec_fn=limit)
    assert result.returncode == status, result.stderr.decode()[:2000]
    return result.stdout.decode() + result.stderr.decode()


def refusal(data):
    return capped("report", "-", stdin=data, status=1)


def report(data):
    return json.loads(capped("report", "-f", "json", "-", stdin=data))


def losses(result):
    return {loss["reason"]: loss["records"] for loss in result["losses"]}


def data_packet(payload, channel=1, time_ns=0):
    return mcap.message(channel, 0, time_ns, b"\0" + payload)


def page_layout(*formats):
    return b"h" + mcap.sized("header_page") + mcap.sized(PAGE_HEADER) + b"".join(
        b"f" + mcap.sized("test") + mcap.sized(text) for text in formats)


def page_stream(*formats, number=1):
    return mcap.stream(number, "ftrace", "ftrace.pages/1", page_layout(*formats))


def page(time_ns, events, cpu=0, flags=0):
    return struct.pack("<IIQQ", cpu, flags, time_ns, len(events)) + events


# Compression and expansion

def test_a_chunk_that_unpacks_to_gigabytes():
    bomb = mcap.zstd_of_zeros(8 << 30)
    assert "past the limit of 64 MiB" in refusal(mcap.capture(mcap.chunk(bomb, "zstd", 8 << 30)))
    lying = mcap.chunk(bomb, "zstd", 64 * MIB)
    assert "damaged" in "".join(losses(report(mcap.capture(lying))))
    assert "too damaged" in refusal(mcap.capture(
        mcap.chunk(mcap.zstd_of_zeros(64 * MIB), "zstd", 64 * MIB) * 1000))


def trace_dat(compression, *sections):
    return (b"\x17\x08\x44tracing7\0\0\x08" + struct.pack("<I", 4096) + compression + b"\0\0"
            + bytes(8) + b"".join(sections))


def packed_section(kind, packed, size):
    return struct.pack("<HHIQII", kind, 1, 0, 8 + len(packed), len(packed), size) + packed


def test_trace_dat_sections_that_unpack_to_gigabytes():
    huge = packed_section(18, mcap.zstd_of_zeros(4 << 30), (4 << 30) - 1)
    assert "limit of 64 MiB" in "".join(losses(report(trace_dat(b"zstd", huge))))
    for name, packed in ((b"zstd", mcap.zstd_of_zeros(32 * MIB)),
                         (b"zlib", zlib.compress(bytes(32 * MIB), 1))):
        many = packed_section(0, packed, 32 * MIB) * 200
        assert "limit of 64 MiB" in "".join(losses(report(trace_dat(name, many))))


def page_buffer(packed, cpus):
    """The sections of an instance whose CPUs all have these bytes for their pages."""
    header = b"header_page\0" + struct.pack("<Q", len(PAGE_HEADER)) + PAGE_HEADER + bytes(9)
    sections = struct.pack("<HHIQ", 16, 0, 0, len(header)) + header
    at = len(trace_dat(b"zstd", sections))
    table = (struct.pack("<Q", at) + b"\0local\0" + struct.pack("<II", 4096, cpus)
             + b"".join(struct.pack("<IQQ", cpu, at + 16, len(packed)) for cpu in range(cpus)))
    return (sections + struct.pack("<HHIQ", 3, 1, 0, 4 + len(packed)) + bytes(4) + packed
            + struct.pack("<HHIQH", 0, 0, 0, 6 + len(table), 3) + mcap.sized(table))


def test_trace_dat_blocks_that_overlap():
    block = struct.pack("<II", 2 * MIB, 4096) + b"\x28\xb5\x2f\xfd"
    result = report(trace_dat(b"zstd", page_buffer(block * 280_000, cpus=1)))
    assert list(losses(result)) == ["CPU 0: the file is cut or damaged in its pages"]
    result = report(trace_dat(b"zstd", page_buffer(block[8:] * 1000, cpus=4096)))
    assert "the file is damaged in its table of CPUs" in losses(result)


def test_packed_records_of_perf_data_that_unpack_to_gigabytes():
    unknown = made_perf_data.record(200, bytes(65_000))
    bomb = made_perf_data.packed([unknown * 256]) * 100
    assert "unpacks past the limit" in refusal(made_perf_data.perf_data(bomb))


def test_xml_entities_are_never_expanded(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    path = write(tmp_path / "events.xml", (
        f'<!DOCTYPE events [<!ENTITY e0 "ha">{entities}]>\n'
        '<events><category name="&e12;"/></events>'))
    assert "DOCTYPE" in capped("check", path, status=1)


def test_metrics_that_double_at_each_step(tmp_path):
    metrics = [{"MetricName": f"m{n}", "MetricExpr": f"m{n + 1} + m{n + 1}" if n < 50 else "cs"}
               for n in range(51)]
    path = write(tmp_path / "metrics.json", metrics)
    assert "1 counter in" in capped("plan", "--root", tmp_path, "--describe", path, "-M", "m0")


# Many of one thing

def test_a_million_distinct_task_keys():
    packets = [data_packet(b"".join(struct.pack("<Q5I", 1, BEGIN, 12, PVA0, syncpoint, value)
                                    for value in range(1000))) for syncpoint in range(1000)]
    result = report(mcap.capture(mcap.stream(1, "eventlib", "eventlib.messages/1",
                                             (REPO / "data/tegra-r32.json").read_bytes(),
                                             tick_rate="1000"), *packets))
    assert losses(result) == {
        "running tasks past the limit of 16384 open ones were cut short": 1_000_000 - 16384}


def test_many_counters():
    log = "".join(f"1,,event{number},1000,100.00,,\n" for number in range(20_000))
    result = report(log.encode())
    assert len(result["counters"]) == 16384
    assert list(losses(result)) == ["counters past the limit of 16384 were left out"]


def test_many_kinds_of_event():
    text = "".join(trace_line(number, f"event{number}", "a=1") for number in range(50_000))
    assert losses(report(text.encode())) == {"events past the limit of 8192 kinds": 50_000 - 8192}


def test_many_span_names():
    names = (str(number).translate(str.maketrans("0123456789", "abcdefghij"))
             for number in range(5000))
    text = "".join(trace_line(number, event, f"driver={name} timeline=t context=1 seqno=1")
                   for number, name in enumerate(names)
                   for event in ("dma_fence_wait_start", "dma_fence_wait_end"))
    result = report(text.encode())
    ((reason, left_out),) = losses(result).items()
    assert len(result["spans"]) + left_out == 5000 and "more than 4096 names" in reason


def test_many_streams_and_clocks():
    for count, varied in ((1025, "name"), (257, "clock")):
        streams = [mcap.stream(number, **{varied: f"x{number}"}) + data_packet(b"", number)
                   for number in range(1, count + 1)]
        assert "limit of 1024 streams or 256 unaligned clocks" in refusal(mcap.capture(*streams))


def test_many_streams_that_share_a_large_layout():
    fields = "".join(f"\tfield:int f{n};\toffset:8;\tsize:4;\tsigned:0;\n" for n in range(200))
    stream = page_stream(*(f"name: e{n}\nID: {n}\nformat:\n{fields}" for n in range(500)))
    channel = stream[mcap.records(mcap.MAGIC + stream + mcap.record(mcap.DATA_END, b""))[1].start
                     - len(mcap.MAGIC):]
    sharers = [channel[:9] + struct.pack("<H", number) + channel[11:]
               + data_packet(bytes(8), number) for number in range(2, 1000)]
    assert "limit of 128 MiB" in refusal(mcap.capture(stream, *sharers))


def test_streams_that_each_keep_to_their_limits():
    """In each, a task's arrows touch every page of a table of 3 MiB."""
    varint = perfetto_traces.varint
    task = b"\x0b\2\1\1" + b"".join(varint(170 * number + 1) for number in range(770))
    streams = (mcap.stream(number, "perfetto", "translated/1", b"\3\1\1\6")
               + data_packet(b"\0" + varint(len(task)) + task, number) for number in range(1, 1025))
    assert "limit of 1024 MiB of memory" in capped("report", "-", stdin=mcap.capture(*streams),
                                                   status=1, mib=2500)


def test_large_json_inside_a_capture():
    tree = b'{"a": [' + b"[]," * (4 * MIB)
    for source, encoding, layout in (("perf", "counts/1", tree),
                                     ("eventlib", "eventlib.messages/1", tree),
                                     ("files", "files/1", bytes(4) + mcap.sized(tree))):
        stream = mcap.stream(1, source, encoding, layout, tick_rate="1000")
        assert "limit of 8 MiB" in refusal(mcap.capture(stream, data_packet(b"")))
    result = report(mcap.capture(mcap.stream(1, "perf_stat", "perf_stat.lines/1"),
                                 data_packet(tree)))
    assert losses(result) == {"lines past the limit of 256 KiB": 1}


def test_tiny_pages_fill_the_backlog_too():
    """Their bytes alone would stay below the limit, and all would be put in order."""
    def tiny(time_ns, cpu):
        return data_packet(page(time_ns, struct.pack("<II", 1, 1), cpu))

    result = report(mcap.capture(page_stream("name: e\nID: 1\nformat:\n"),
                                 tiny(2 * 10**9, 0) * 900_000, tiny(10**9, 1)))
    assert [note for note in result["notes"] if "steps back at 1 event" in note["text"]]


def test_many_files():
    assert "past the limit of 256" in capped("report", *["-"] * 257, status=1)


# Work that must not grow faster than the input

def test_many_marks_of_loss_after_a_long_page():
    waiting = data_packet(page(10**9, struct.pack("<II", 1 << 5 | 1, 1) * 120_000))
    result = report(mcap.capture(page_stream("name: e\nID: 1\nformat:\n"), waiting,
                                 data_packet(struct.pack("<II", 0, 1)) * 100_000))
    assert result["duration_ns"] == 10**9 + 120_000


def test_keys_that_differ_only_in_their_upper_half():
    packet = perfetto_traces.trace(perfetto_traces.event(1, perfetto_traces.INSTANT, 1 << 63, "a"))
    before, after = packet.split(perfetto_traces.varint(1 << 63))
    result = report(b"".join(before + perfetto_traces.varint(1 << 63 | number << 32 | 1 << 31)
                             + after for number in range(120_000)))
    assert {each["name"]: each["count"] for each in result["event_kinds"]} == {
        "track events": 120_000}


def test_many_lengths_that_reach_past_the_end():
    sound = perfetto_traces.trace({8: 1}, {8: 2})
    trace = perfetto_traces.trace(*perfetto_traces.span(1, 1, 1, "a") * 2)
    assert list(losses(report(trace + (b"\n\xff\xff\xff\x1f" + sound) * 600_000))) == [
        "the file is cut short, or damaged near its end"]


def test_many_starts_that_lead_nowhere():
    assert "unknown kind" in refusal(b"[\n" * 100_000 + b" " * 800_000)
    refusal(b"<!DOCTYPE html>\n" + b'<script class="trace-data">\n' * 200_000)


def test_many_losses_after_many_threads_with_open_spans():
    def begin(tid):
        return f"a-{tid} [000] ..... 1.{tid:06}: tracing_mark_write: B|1|a\n"

    text = "".join(begin(tid) + "CPU:0 [LOST 1 EVENTS]\n" * (tid > 60_000)
                   for tid in range(1, 120_000))
    assert sum(losses(report(text.encode())).values()) == 59_999


def test_perf_data_with_many_threads_and_leaps_in_time():
    made = made_perf_data
    result = report(made.perf_data([*(made.comm(tid, "a") for tid in range(1, 28_000)),
                                    *(made.sample(1 + n * 6 * 10**9, 16) for n in range(50_000))]))
    assert result["profile"]["samples"] == 50_000


@pytest.mark.parametrize("source, line", [
    ("perf_stat", "100,00 " + "1,1,00," * 37_000 + "100.00"),
    ("perf_stat", "0" * 250_000), ("perf_stat", "," * 250_000),
    ("tegrastats", "RAM 1/2MB CPU [" + "1%@1," * 50_000),
    ("tegrastats", "RAM 1/2MB" + " [" * 100_000),
    ("tegrastats", "RAM 1/2MB" + " (a" * 80_000), ("tegrastats", "RAM 1/2MB" + " A 1" * 60_000),
    ("ftrace", "a-1 [0] " * 30_000), ("ftrace", " " * 250_000 + "["), ("ftrace", "[" * 250_000),
    ("ftrace", "a-1 [0] 1.000001: e: " + "a " * 120_000),
    ("ftrace", "a-1 [0] 1.000001: e: " + "a=(" * 80_000),
    ("ttrace", "PVR_K: " * 35_000), ("ttrace", "[1.0] <1>" * 25_000), ("ttrace", "00 " * 80_000),
], ids=lambda value: value[:24])
def test_long_lines(source, line):
    capped("report", "--source", source, "-", stdin=(line + "\n").encode() * 8,
           status=int(source != "tegrastats" and "1.000001" not in line))


@pytest.mark.parametrize("source", ["ftrace", "perf_stat", "tegrastats", "ttrace"])
def test_a_line_with_no_end(source):
    assert "limit of 256 KiB" in capped("report", "--source", source, "-", stdin=b"x" * 2**20,
                                        status=1)


def test_files_with_no_end():
    assert "limit of 256 KiB" in capped("report", "--source", "ftrace", "/dev/zero", status=1)
    assert "unknown kind of file" in capped("report", "/dev/zero", status=1)
    assert "limit of 8 MiB" in capped("check", "/dev/zero", status=1)
    capped("report", "--source", "eventlib", "/dev/zero", status=1)


# Descriptions

def provider(events, fields):
    return {**descriptions.PROVIDER, "EventTypes": [
        {"Name": f"e{event}", "Fields": [{"Name": f"f{field}", "Type": "uint8_t", "Format": "%u"}
                                         for field in range(fields)]} for event in range(events)]}


@pytest.mark.parametrize("content, message", [
    (provider(4097, 0), "limit of 4096 event types"),
    (provider(1, 257), "limit of 256 fields"),
    ({"chip": "A7XX", "groups": [{}] * 257}, "limit of 256 groups"),
    ([{"MetricName": "m", "MetricExpr": "(" * 100_000}], "limit of 64 levels"),
    ([{"MetricName": "m", "MetricExpr": "-" * 100_000 + "1"}], "limit of 64 levels"),
    ([{"MetricName": "m", "MetricExpr": "1 if 1 else " * 100_000 + "1"}], "limit of"),
    ([{"MetricName": "m", "MetricExpr": "+".join(map("e{}".format, range(100_000)))}],
     "limit of 4096 steps"),
    ('<category name="c" counter_set="s">' + '<option_set name="o">'
     + "".join(f'<option event_delta="{n}" name="o{n}"/>' for n in range(2000)) + "</option_set>"
     + "".join(f'<event event="{n}" option_set="o" title="t" name="e{n}"/>' for n in range(5000))
     + "</category>", "limit of 200000 items"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "")
def test_large_descriptions(tmp_path, content, message):
    assert message in capped("check", write(tmp_path / "file", content), status=1)


def test_deep_directories(tmp_path):
    write(tmp_path.joinpath(*"a" * 17, "perf.json"), descriptions.PERF)
    assert "limit of 16 directories" in capped("check", tmp_path, status=1)
