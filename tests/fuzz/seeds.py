"""seeds.py DIRECTORY: writes small first inputs for each target, from the project's own samples."""

import gzip
import json
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from itertools import islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import adreno  # noqa: E402
import descriptions  # noqa: E402
import kernel_seeds  # noqa: E402
import made_perf_data  # noqa: E402
import markers  # noqa: E402
import mcap  # noqa: E402
import perfetto_traces  # noqa: E402
import profiled  # noqa: E402
from harness import DATA, EXAMPLES, REPO, SHARED, UNSHARED, as_text, run, tree  # noqa: E402
from made_traces import MS, trace_line, words  # noqa: E402
from ring_writers import Region  # noqa: E402
from schedules import FUTEX, Schedule, Thread  # noqa: E402

MARK = b"\n%%%\n"
VECTORS = SHARED / "vectors"
SIZE = 6000
USED_EVENTS = (rb"name: (b?print|kernel_stack|sched_switch|"
               rb"v4l2_d?qbuf|vb2_(buf|d?q)\w+|dma_fence_signaled|block_bio_queue)\n")

PERF_STAT = [
    "# started on Thu Jan  1 00:00:00 2026\n\n"
    "1.001000000,CPU0,2003.5,msec,cpu-clock,2003500000,100.00,2.0,CPUs utilized\n"
    "1.001000000,CPU1,<not counted>,,imx8_ddr0/axid-read,axi_id=0x70/,0,50.00,,\n"
    "2.002000000,CPU0,17,,imx8_ddr0/read-cycles/,1000,25.00,,\n"
    "2.002000000,,,,,,,0.5,insn per cycle\n",
    "12;;cs;0.50%;1000;100.00;5.9;K/sec\nsh-12;3.5;MiB;ddr/read/;cg;1000;99.00;2;MB  metric\n",
    "S0-D0-C1,2,120,,cycles,1000,100.00,,\nsummary,<not supported>,,faults,0,100.00,,\n",
    '{"interval" : 1.0, "cpu" : "0", "counter-value" : "12.0", "unit" : "msec", "event" : "cs", '
    '"event-runtime" : 1000, "pcnt-running" : 100.00, "metric-value" : 2, "metric-unit" : "/s"}\n',
    " Performance counter stats for 'a' (2 runs):\n\n 1,105.13 msec task-clock # 0.5 CPUs\n"
    "CPU1 2.048  ddr/read/ cg # 2,0 KB  read ( +- 1.0% )\n # 0.3 stalled (75.00%)\n"
    "a b-7 <not counted>  cs\n\n 0.69 +- 0.01 seconds time elapsed\n",
    "# time counts unit events\n 1.000000000 S0 2 1 000  cs\n 2.000000000 S0 2 7  cs [9.00%]\n",
]
LOGGED = "0:00:01.000000000  41 0x55d0 TRACE \033[34m GST_TRACER :0::\033[00m "
LATENCY = (LOGGED + 'element-latency, element=(string)"a\\ \\303\\251", time=(guint64)7;\n'
           + LOGGED + "latency, src=(string)a, sink=(string)b, time=(guint64)9, ts=(guint64)9;\n")
PMUS = """<pmus><pmu pmnc_name="Acme" cpuid="0x41d03" core_name="A" pmnc_counters="6"/>
<uncore_pmu id="ddr" counter_set="Acme" core_name="D" pmnc_counters="4"/></pmus>"""
FILE_EVENTS = """<events><category name="Files"><event counter="filesystem_load" path="/proc/load"
regex="([0-9]+) " title="A" name="B" class="absolute" display="average"/></category></events>"""
TRACE_EVENTS = """<events><category name="Ftrace">
<event counter="ftrace_a" title="t" name="a" class="incident" tracepoint="v4l2/v4l2_dqbuf"
 arg="bytesused" regex="^v4l2_dqbuf:.* bytesused = ([0-9]+)"/>
<event counter="ftrace_b" title="t" name="b" class="absolute" regex="^tracing_mark_write: (.*)$"/>
</category></events>"""
ROLES = {"socscope_board": 1, "tracepoints": [
    {"event": f"v4l2:v4l2_{event}", "role": role, "family": "a", "key": "index", "engine": "A"}
    for event, role in (("qbuf", "begin"), ("dqbuf", "end"))]}
BUDGETS = ["dropped < 1", "new.dropped > old.dropped * 1.1 | max(lost, 2) < 3", "GPU.busy < 0.5"]
STANDARD = [{"EventName": "CYCLES", "EventCode": "0x11", "BriefDescription": "Cycles"}]
MODEL = [{"ArchStdEvent": "CYCLES"}, {"EventName": "b", "ConfigCode": "3", "UMask": "1"},
         {"MetricName": "m", "MetricExpr": "b / CYCLES if #num_cpus > 1 else duration_time",
          "MetricGroup": "G;H", "ScaleUnit": "100%", "MetricThreshold": "m > 0.2"}]
EXPRESSIONS = [
    ["d_ratio(x, y) * 1e3 % 7", "min(a, 2) if #smt_on else max(a, -z) ^ 1", "(a + b) / a < 0x10"],
    [r"source_count(x) | has_event(p@e\=1\,u\-v@) & !strcmp_cpuid_str(0x410fd030)"], ["1.5ms"],
]
PMU = ["9", "i.MX8MP", "0-1,3", "config:0-7", "config1:0-15", "config1:16-30,40", "event=0x00",
       "event=0x41,axi_id=?", "6.1e-5", "MiB", "1"]
SELECTIONS = ["imx8_ddr0/axid-read,axi_id=0x70,axi_mask=1/,{imx8_ddr0/event=2/u,imx8_ddr0/cycles/}",
              "imx8mp_ddr_*", "r1a:uk,L1-dcache-load-misses,imx8_ddr/config=1,config1=2/,cpu-*"]
MANGLED = ["_ZN1a1fIJicEEEvDpT_", "_ZZN1aC2ERKS_ENKUlPFvvEE_clES3_.cold",
           "_ZNSt6vectorIiSaIiEEixILm3EEEDTplfp_Li1EET_"]
STACK = (profiled.an_object("/lib/a.so", b"id") + profiled.location("_ZN1a1fIJicEEEvDpT_", 0, 16)
         + b"kf [m]\0" + profiled.sample(1, 1, 0, 0, link_at=2))
CHROME = {"traceEvents": [{"ph": phase, "name": "thread_name", "ts": 1.5 * us, "dur": 2, "pid": 1,
                           "tid": "a" if us == 9 else 2, "id": "0x1", "args": {"name": "b", "c": 3}}
                          for us, phase in enumerate("BXiEbneCMSF")],
          "samples": [{"ts": 1, "tid": 2, "sf": 2, "cpu": 0}],
          "stackFrames": {"1": {"name": "a", "category": "b"}, "2": {"name": "c", "parent": "1"}}}
DAMAGED_CHROME = (b'title\n{"ph":"B","ts":1e1,"pid":1,"tid":1,"name":"a","args":{"x":NaN}},,\n'
                  b'{"ph":"E",x},{"ph":"b","ts":2,"id2":{"global":"1"},"s":"g"}]')
SMALL_ELF = ["-nostdlib", "-Wl,-z,noseparate-code,-z,norelro"]


def parts(*contents):
    return MARK.join(each if isinstance(each, bytes) else as_text(each).encode()
                     for each in contents)


def found(*patterns):
    """Vectors from beside the checkout are used if they are there."""
    return [path for pattern in patterns for top in (DATA, EXAMPLES, VECTORS)
            for path in sorted(top.glob(pattern)) if "expected" not in path.name]


def whole(*patterns, size=None):
    return [path.read_bytes()[:size] for path in found(*patterns)]


def excerpts(*patterns):
    """The first lines, then some from the start, the middle or the end."""
    for text in whole(*patterns):
        lines = text.splitlines(keepends=True)
        for start in {12, len(lines) // 2, max(12, len(lines) - 25)}:
            yield b"".join(lines[:12] + lines[start:start + 25])


def unzstd(data):
    return subprocess.run(["zstd", "-dc"], input=data, check=True, capture_output=True).stdout


def records(data):
    while data:
        opcode, size = struct.unpack_from("<BQ", data)
        body, data = data[9:9 + size], data[9 + size:]
        if opcode == mcap.CHUNK:
            yield from records(unzstd(body[44:]))
        elif opcode == mcap.DATA_END:
            return
        else:
            yield opcode, body


def strings(data):
    while data:
        (size,) = struct.unpack_from("<I", data)
        yield data[4:4 + size]
        data = data[4 + size:]


def pages_layout(layout):
    """Leaves out what the pages do not need, which is most of it."""
    kept = b""
    while layout:
        name, body = islice(strings(layout[1:]), 2)
        size = 9 + len(name) + len(body)
        if layout[:1] != b"f" or re.match(USED_EVENTS, body):
            kept += layout[:1] + mcap.sized(name) + mcap.sized(body[:2000])
        layout = layout[size:]
    return kept


def packets(capture):
    """The start of a capture, in the form that targets.c describes."""
    result, schemas, numbers, room = [], {}, {}, SIZE
    for opcode, body in records(capture[len(mcap.MAGIC):]):
        if opcode == mcap.SCHEMA:
            schemas[body[:2]] = list(strings(body[2:]))
        elif opcode == mcap.CHANNEL and body[2:4] in schemas:
            _, encoding, layout = schemas[body[2:4]]
            if encoding.endswith(b"+zstd"):
                encoding, layout = encoding.removesuffix(b"+zstd"), unzstd(layout)
            pairs = list(strings(list(strings(body[4:]))[2]))
            about = dict(zip(pairs[::2], pairs[1::2]))
            numbers[body[:2]] = len(numbers) + 1
            result.append(b"\0".join([b"", about[b"source"], encoding, about[b"clock"], b""])
                          + struct.pack("<Q", int(about[b"tick_rate"]))
                          + (pages_layout(layout) if b"pages" in encoding else layout))
        elif opcode == mcap.MESSAGE and body[:2] in numbers and room > 0:
            result.append(bytes([numbers[body[:2]]]) + body[6:14] + body[22:22 + SIZE])
            room -= len(result[-1])
    return parts(*result)


def unpacked(capture):
    """A short capture with the same records, once in a plain chunk and once in none."""
    kept = [mcap.record(opcode, body) for opcode, body in records(capture[len(mcap.MAGIC):])
            if mcap.SCHEMA <= opcode <= mcap.MESSAGE and len(body) < SIZE][:12]
    return [mcap.capture(*kept), mcap.capture(mcap.chunk(b"".join(kept), size=sum(map(len, kept))))]


def long_capture():
    """Ten minutes in plain chunks of one line each, so that --time reads a part of it."""
    made = []
    for number in range(30):
        line = trace_line((1 + 20 * number) * 10**9, "tracing_mark_write", f"C|1|depth|{number}")
        found = list(records(exported([line.encode()])[0][len(mcap.MAGIC):]))
        made = made or [mcap.record(*each) for each in found
                        if each[0] in (mcap.SCHEMA, mcap.CHANNEL)][:2]
        body = next(body for opcode, body in found if opcode == mcap.MESSAGE)
        channel, time = body[:2], body[6:14]
        message = mcap.record(mcap.MESSAGE, channel + struct.pack("<I", number) + body[6:])
        chunk = mcap.chunk(message, size=len(message))
        made += [chunk[:9] + 2 * time + chunk[25:],
                 mcap.record(mcap.MESSAGE_INDEX, channel + mcap.sized(time + bytes(8)))]
    return mcap.capture(*made)


def exported(inputs, *arguments):
    return [run("export", "-f", "mcap", *arguments, "-", stdin=data, binary=True,
                status=(0, 1)).stdout for data in inputs]


def recorded(*arguments, **options):
    return run("record", "-o", "-", *arguments, "--duration", "0.25", binary=True,
               status=(0, 1), **options).stdout


def adreno_counts(scratch):
    boards = [adreno.Board(scratch / driver, driver) for driver in ("kgsl", "msm")]
    return [recorded("--root", board.root, "-e", ",".join(board.names("RBBM", 6)), "-M", "*busy*",
                     env=adreno.PRELOAD) for board in boards]


def pages_with_roles(scratch):
    folder = tree(scratch / "roles", {"board.json": ROLES, "events.xml": TRACE_EVENTS})
    return exported([small_dat()], "--describe", folder)


def schedules():
    """A few healthy frames, and then a fault for the walk to follow."""
    other = Thread("other", 200, 49)
    for fault in (lambda s, ms: s.give_way(ms, (other, 300)),
                  lambda s, ms: s.ask(ms, other, 1, lambda ms: s.block(
                      ms, 300, FUTEX, thread=other, cpu=1))):
        schedule = Schedule()
        yield schedule.play(lambda ms, frame: fault(schedule, ms) if frame == 10 else ms + 1,
                            frames=16).text()


def roles():
    """Each built-in tracepoint's role as a user's, with the lines that it reads."""
    lines = (REPO / "tests/fuzz/inputs/trace_text/one-of-each-tracepoint").read_text()
    built_in = json.loads((REPO / "data/tracepoints.json").read_text())["tracepoints"]
    for start in range(0, len(built_in), 4):
        some = built_in[start:start + 6]
        names = "|".join(f" {role['event'].partition(':')[2]}:" for role in some)
        yield parts({**ROLES, "tracepoints": some}, "", "# tracer: nop\n" + "".join(
            line for line in lines.splitlines(keepends=True) if re.search(names, line)))
    yield parts(ROLES, TRACE_EVENTS, "# tracer: nop\n" + "".join(
        trace_line(ms * MS, *line) for ms, line in enumerate((
            ("v4l2_qbuf", "index = 1"), ("tracing_mark_write", "12"),
            ("v4l2_dqbuf", "index = 1, bytesused = 9")))))


def ring_file(scratch, schema, events):
    """Made in the far future, so that all of it is read."""
    schema = parts(schema)
    label = struct.pack("<IIQQQI28s", 0x31434f53, 7, 1, 2**62, 1, len(schema), b"app") + schema
    region = Region(scratch / "ring", len(label) // 8 * 8 + 2048, label)
    region.write_all(events)
    return region.path.read_bytes()


def converted(path, *options):
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run([*UNSHARED, "trace-cmd", "convert", "-i", path, "-o", output.name, *options],
                       check=True, capture_output=True)
        return Path(output.name).read_bytes()


def small_dat():
    """Version 6, with one page for each of two CPUs and few formats."""
    source = packets(exported(whole("v4l2/v6.dat"))[0]).split(MARK)
    layout, formats = source[0].split(b"\0", 4)[4][8:], []
    while layout:
        name, body = islice(strings(layout[1:]), 2)
        formats.append((layout[:1], struct.pack("<Q", len(body)) + body))
        layout = layout[9 + len(name) + len(body):]
    events = [body for tag, body in formats if tag == b"f" and b"dqbuf" in body]
    head = (b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0"
            + dict(formats)[b"h"] + b"header_event\0" + bytes(8) + struct.pack("<II", 0, 1)
            + b"v4l2\0" + struct.pack("<I", len(events)) + b"".join(events) + bytes(8)
            + dict(formats)[b"t"] + struct.pack("<I", 2) + b"options  \0" + bytes(2)
            + b"flyrecord\0")
    start = (len(head) + 4200) // 4096 * 4096
    page = max(source[1:], key=len)[18:].ljust(4096, b"\0")
    table = struct.pack("<4Q", start, 4096, start + 4096, 4096)
    return (head + table).ljust(start, b"\0") + 2 * page


def traces():
    with tempfile.NamedTemporaryFile() as small:
        small.write(small_dat())
        small.flush()
        return [small_dat()] + [converted(small.name, "--file-version", "7", "--compression", kind)
                                for kind in ("none", "zstd")]


def application():
    """A schema, and two of each of its events as libsocscope-emit's rings give them."""
    events = {"task_submit": "engine task", "task_begin": "engine task", "task_end": "engine task",
              "task_fence": "engine task awaited_engine awaited_task",
              "step_begin": "", "step_end": ""}
    schema = {**descriptions.PROVIDER, "Engines": ["a", "b"], "EventTypes": [
        {"Name": name, "Fields": [{"Name": field, "Type": "uint32_t", "Format": "%u"}
                                  for field in fields.split()]} for name, fields in events.items()]}
    records = [(100 * turn + number, number, words(*[turn, 1, 0, 1][:len(fields.split())], 7))
               for turn in (0, 1) for number, fields in enumerate(events.values())]
    messages = b"".join(struct.pack("<QI", ticks, kind) + mcap.sized(payload)
                        for ticks, kind, payload in records)
    return parts(b"\0emit\0emit.messages/1\0mono\0" + bytes(8) + parts(schema),
                 b"\1" + bytes(8) + b"\2",
                 b"\1" + words(500, 0) + b"\0" + words(0, 0, 7, 0, 0) + mcap.sized("app") + bytes(8)
                 + messages), schema, records


def packed(text):
    """Level 0 leaves the text in sight of the fuzzer. The zstd frame is one raw block."""
    frame = b"\x28\xb5\x2f\xfd\0\x58" + (len(text) << 3 | 1).to_bytes(3, "little") + text
    atrace = b"TRACE:\n" + zlib.compress(text, 0)
    return [gzip.compress(text) * 2, frame * 2, gzip.compress(frame, 0), atrace,
            atrace.replace(b"\n", b"\r\n")]


def perf_data():
    made = made_perf_data
    grouped = made.attr(made.CYCLES, made.USUAL | made.READ | made.REGISTERS, read_format=12,
                        registers=1 << 30)
    records = [made.mmap(7, "/a", 0), made.told(7, words(8, 7, 8, 7, 0, 0), MS),
               made.told(15, words(8, 8), MS, 7, misc=made.OUT), made.sample(2 * MS, 16, 32)]
    return [made.android(), made.android(made.simpleperf_file_2, 132), made.two_events(),
            made.scheduled(lose=True), made.scheduled(made.piped), made.own_switches(),
            made.piped(made.packed(records)),
            made.perf_data([made.record(32769, made.sized(kernel_seeds.KALLSYMS)),
                            made.kernel_map(), made.sample(MS, made.TEXT + 20)]),
            made.perf_data(records,
                           features={2: made.build_id("/a", "ab"), 3: made.sized(b"host")}),
            made.perf_data([made.sample(MS, 1, counts=made.longs(1, 9, 1), rest=made.longs(2, 8))],
                           [grouped])]


def perfetto():
    everything = perfetto_traces.a_bit_of_everything()
    camera = Schedule().play(lambda ms, frame: ms + 2, frames=3).text()
    exports = [run("export", "-f", "perfetto", "--time", period, path, binary=True).stdout
               for period, path in (("0,0.07", DATA / "capture/emit.mcap"),
                                    ("0,0.01", EXAMPLES / "traces/stall3.dat"))]
    older = perfetto_traces.trace(
        {43: {1: 5, 2: "app"}}, {44: {1: 5, 2: 6, 5: "a", 6: 10}}, {60: {1: 1, 3: {1: 5, 6: "b"}}},
        {6: {1: [{1: 6, 2: 9}, {1: 3, 2: 5}, {1: 64, 2: 1, 3: 1, 4: 1000}]}, 59: {58: 64}},
        {8: 1, 11: {1: 2, 23: "c", 6: {2: ord("b"), 6: 1, 18: 5}}}, {45: {1: {3: "4.9"}}},
        {42: 1, 35: {1: {3: 1, 18: 1}}})
    tasks = run("export", "-f", "perfetto", "--time", "0,0.01", DATA / "capture/eventlib.mcap",
                binary=True).stdout
    return [everything, perfetto_traces.compressed(everything), *exports, older, tasks[:SIZE],
            *(perfetto_traces.trace(*perfetto_traces.bundles(camera, modern))
              for modern in (True, False))]


def libraries(scratch):
    """With all its symbols, with only the exported ones, and of 32 bits."""
    path = profiled.build_plugin(scratch / "plugin.so", "f", *SMALL_ELF)
    for options in ([], ["--strip-all"], ["-O", "elf32-little", "-R", ".rel*"]):
        subprocess.run(["objcopy", *options, path, scratch / "copy.so"], check=True)
        yield (scratch / "copy.so").read_bytes()


def seeds(scratch):
    emitted, schema, events = application()
    files = {
        "chrome_json": [json.dumps(each).encode() for each in (
            CHROME, CHROME["traceEvents"],
            {"systemTraceEvents": markers.marked()[:600], "traceEvents": CHROME["traceEvents"][:2],
             "metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}})] + [DAMAGED_CHROME],
        "eventlib": whole("eventlib/**/*.bin", "traces/tegra*/*.bin"),
        "gstreamer": [LATENCY.encode()],
        "kernel_log": whole("kernel_log/*.txt") + [log.encode() for log in kernel_seeds.LOGS],
        "mali_video": whole("mali-video/*.bin", size=SIZE),
        "markers": [markers.marked().encode(), markers.marked("print", "ip=0x1 buf=").encode()],
        "packed": packed(markers.marked().encode()),
        "perf_data": perf_data(),
        "perf_stat": [text.encode() for text in PERF_STAT],
        "perfetto": perfetto(),
        "systrace": [text.encode() for text in (
            markers.page(markers.PROCESS_DUMP, markers.marked(), markers.CONTROLLER),
            markers.old_page(markers.marked("0")))],
        "tegrastats": whole("**/tegrastats/*.log"),
        "trace_dat": traces() + [kernel_seeds.trace_dat()],
        "trace_text": list(excerpts("v4l2/**/*.trace.txt", "v4l2/**/*.report*.txt"))
        + list(schedules()) + [kernel_seeds.text()]
        + whole("faults/screen/*/trace.txt", size=SIZE),
        "ttrace": whole("ttrace/[aef]*.bin") + list(excerpts("ttrace/*.*.txt")),
    }
    logs = exported(files["mali_video"] + files["perf_stat"] + files["tegrastats"]
                    + files["ttrace"][::5] + files["trace_text"][:1] + files["gstreamer"]
                    + files["kernel_log"])
    counts = [recorded("-e", "cs,{faults,cpu-clock}"), recorded("-M", "*", "-e", "task-clock")]
    boards = [recorded("--root", board.parent) for board in VECTORS.glob("boards/*/proc")]
    captures = {
        "counts_packets": counts + adreno_counts(scratch) + whole("capture/*.mcap"),
        "fdinfo_packets": whole("capture/fdinfo.mcap"),
        "eventlib_packets": exported(files["eventlib"]),
        "files_packets": boards,
        "log_packets": logs,
        "stacks_packets": whole("capture/stacks.mcap", "capture/perf_data.mcap")
        + [profiled.capture(STACK)],
        "tracer_packets": whole("capture/gstreamer.mcap"),
        "translated_packets": exported(files["chrome_json"][:1] + files["perfetto"]),
        "page_packets": exported(whole("**/*.dat") + [kernel_seeds.trace_dat()])
        + pages_with_roles(scratch),
    }
    captures = {name: [packets(each) for each in made if each] for name, made in captures.items()}
    captures["page_packets"][-2] += MARK + parts(*kernel_seeds.list_packets())
    return {
        **files,
        **captures,
        "emit_packets": [emitted],
        "capture": [*unpacked(counts[0]), *unpacked(logs[0]), counts[0], long_capture()],
        "adreno": [parts(descriptions.ADRENO, descriptions.REGISTERS),
                   parts(descriptions.ADRENO, '<database><import file="more.xml"/></database>',
                         descriptions.REGISTERS)],
        "board": [parts(descriptions.BOARD)] + [
            path.read_bytes() for path in (REPO / "data").glob("*.json")
            if path.stat().st_size < 2 * SIZE],
        "mali_database": [parts(descriptions.MALI_COUNTERS, descriptions.MALI_LAYOUT,
                                descriptions.MALI_PRODUCTS)],
        "gator": [parts(descriptions.GATOR, PMUS), parts(FILE_EVENTS)],
        "perf_events": [parts(descriptions.PERF),
                        parts(MODEL, STANDARD, "0x410fd030,v1,acme,core")],
        "provider": [parts(descriptions.PROVIDER), parts(schema)],
        "tokens": [parts(descriptions.TTRACE)],
        "roles": list(roles()),
        "ring_file": [ring_file(scratch, schema, events * turns) for turns in (1, 5)],
        "budget": [parts(budget, trace) for budget in BUDGETS for trace in files["trace_text"][:2]],
        "elf_file": list(libraries(scratch)),
        "symbol_text": [parts(kernel_seeds.KALLSYMS, kernel_seeds.MAPS, name) for name in MANGLED],
        "expression": [parts(*each) for each in EXPRESSIONS],
        "selection": [parts(each, *PMU) for each in SELECTIONS],
    }


if __name__ == "__main__":
    shutil.copytree(REPO / "tests/fuzz/inputs", sys.argv[1], dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        made = seeds(Path(scratch))
    for target, inputs in made.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"first-{number}").write_bytes(content)
