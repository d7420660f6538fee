"""perf.data: public files from real devices, and made-up ones."""

import collections
import re
import subprocess

import pytest

import made_perf_data as made
from harness import dump, named, report, run, shared
from made_perf_data import MS, TEXT, attr, comm, longs, mmap, perf_data, sample
from profiled import build_workload


def counted(rows, key="samples"):
    counts = collections.Counter()
    for row in rows:
        counts[row["name"]] += row[key]
    return counts


def stacks(data, *options):
    return [record["fields"]["stack"] for record in dump("-", *options, stdin=data)]


def address_of(program, symbol):
    listed = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    return int(re.search(rf"^(\w+) . {symbol}$", listed, re.M)[1], 16)


# The figures are perf report's. It calls simpleperf's kernel unknown, and counts one module apart.
@pytest.mark.parametrize("name, samples, objects, threads, functions", [
    ("quipper-armv7", 700, {"libc-2.15.so": 87, "kernel": 575, "libncursesw.so.5.9": 10},
     {"swapper": 369, "watch": 141}, {None: 700}),
    ("quipper-arm64-branch-stack", 5, {"chrome": 3, "msm_dri.so": 2}, {}, {None: 5}),
    ("quipper-x86-piped", 9, {None: 2, "libc.so.6": 1, "ld-linux-x86-64.so.2": 6}, {}, {None: 9}),
    ("simpleperf-arm64-bitmaps", 525, {"libart.so": 173, "libllvm-glnext.so": 109, "kernel": 71},
     {"RenderThread": 271, "com.example.android.displayingbitmaps": 164},
     {"art::mirror::Class::FindClassMethod": 12}),
    ("simpleperf-arm64-two-process", 271, {"etm_test_loop": 179, "linker64": 77, "libc.so": 14}, {},
     {"Loop": 179, "soinfo::gnu_lookup": 12}),
])
def test_files_from_real_devices(name, samples, objects, threads, functions):
    profile = report(shared(f"corpus/real/perf-data/{name}.data"))["profile"]
    assert profile["samples"] == samples
    for expected, found in [(objects, counted(profile["objects"])),
                            (threads, counted(profile["threads"])),
                            (functions, counted(profile["functions"], "self_samples"))]:
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.02)
    if name == "quipper-armv7":
        share = counted(profile["threads"], "weight")["watch"] / profile["weight"]
        assert round(share, 4) == 0.6045


def test_events_stay_apart_and_samples_weigh_their_periods():
    result = report("-", stdin=made.two_events())
    cycles, (faults,) = result["profile"], result["other_profiles"]
    assert [cycles[key] for key in ("event", "samples", "weight", "weight_unit")] == [
        "cycles", 3, 1000, "events"]
    assert [(row["name"], row["weight"]) for row in cycles["objects"]] == [
        ("libnew.so", 700), ("snd_soc", 200), ("app", 100)]
    assert (faults["event"], counted(faults["objects"])) == ("page-faults", {"app": 4})
    assert "[libnew.so], with 70.0% of the cycles" in run("report", "-",
                                                          stdin=made.two_events()).stdout


def test_a_flame_graph_has_one_event_and_says_so():
    folded = run("export", "-f", "folded", "-", stdin=made.two_events())
    assert folded.stdout == "app;[app] 100\napp;[libnew.so] 700\nswapper;[snd_soc] 200\n"
    assert "--samples-of can choose page-faults" in folded.stderr
    assert run("export", "-f", "folded", "--samples-of", "page-faults", "-",
               stdin=made.two_events()).stdout == "app;[app] 4\n"


def test_a_groups_members_weigh_what_they_counted_since_the_last_sample():
    fields = made.USUAL | made.READ
    result = report("-", stdin=perf_data(
        [sample(MS, 1, counts=longs(2, 900, 1, 40, 2)),
         sample(2 * MS, 1, counts=longs(2, 2000, 1, 70, 2))],
        [attr(event, fields, read_format=12) for event in (made.CYCLES, made.INSTRUCTIONS)]))
    assert (result["profile"]["weight"], result["other_profiles"][0]["weight"]) == (2000, 70)


@pytest.mark.parametrize("form", [
    made.piped, lambda records: perf_data(made.packed(records)),
    lambda records: made.piped(made.packed(records, 83)),
    lambda records: perf_data([made.record(71, longs(5, 0, 0, 0, 0)) + b"trace", *records]),
    lambda records: b"PERFFILE" + perf_data(records)[8:],
], ids=["pipe", "packed", "packed as from Linux 6.16", "hardware trace", "before Linux 3.4"])
def test_forms(form):
    records = [mmap(7, "/bin/app", 0x1000, offset=0x200), sample(MS, 0x1010), sample(MS, 0x1020)]
    assert stacks(form(records)) == ["app+0x210", "app+0x220"]


@pytest.mark.parametrize("arguments", [(), (made.simpleperf_file_2, 132)], ids=["old", "protobuf"])
def test_simpleperfs_tables(arguments):
    assert stacks(made.android(*arguments)) == ["schedule < a.B.run < draw"]


def test_arm64s_link_register_gives_a_leafs_caller():
    assert stacks(perf_data(
        [*(mmap(7, f"/{name}", at << 12) for at, name in enumerate("abc", 1)),
         sample(MS, 0x1010, 0x3010, rest=longs(2, 0x2010))],
        [attr(made.CYCLES, made.USUAL | made.REGISTERS, registers=1 << 30)])) == [
            "a+0x10 < [b] < [c]"]


def test_only_the_same_build_gives_names_also_to_a_capture_made_without_it(tmp_path):
    app = build_workload(tmp_path / "app", "-Wl,--build-id=0x" + "ab" * 16)
    heavy = address_of(app, "heavy")

    def recording(path, digits):
        return perf_data([mmap(7, str(path), 0x10000, 0x4000), sample(MS, 0x10000 + heavy)],
                         features={2: made.build_id(str(path), digits) if digits else b""})

    assert stacks(recording(app, "ab" * 16)) == ["heavy"]
    assert stacks(recording(app, "cd" * 16)) == stacks(recording(app, "")) == [f"app+{heavy:#x}"]
    subprocess.run("objcopy --only-keep-debug app app.debug && strip app", shell=True, check=True,
                   cwd=tmp_path)
    elsewhere = recording("/on/the/board/app", "ab" * 16)
    capture = run("export", "-f", "mcap", "-", stdin=elsewhere, binary=True).stdout
    assert [stacks(data, "--symfs", tmp_path) for data in (elsewhere, capture)] == [["heavy"]] * 2


def test_a_kernel_that_has_moved_is_named_from_the_same_build_alone(tmp_path):
    vmlinux = build_workload(tmp_path / "vmlinux", "-Wl,--build-id=0x" + "ab" * 20,
                             "-Wl,--defsym=_stext=0x1000")
    heavy = address_of(vmlinux, "heavy") - 0x1000
    (tmp_path / ".build-id/cd" / ("cd" * 19)).mkdir(parents=True)
    (tmp_path / ".build-id/cd" / ("cd" * 19) / "kallsyms").write_text(
        f"8000 T _stext\n{0x8000 + heavy:x} t from_the_cache\n")
    for digits, name in [("ab", "heavy"), ("cd", "from_the_cache"), ("ef", f"kernel+{heavy:#x}")]:
        assert stacks(perf_data(
            [made.kernel_map(), sample(MS, TEXT + heavy)],
            features={2: made.build_id("[kernel.kallsyms]", digits * 20, made.KERNEL)}),
            "--symfs", tmp_path) == [name]


def states(data, name):
    result = report("-", stdin=data)
    thread = named(result["threads"], name)
    return [thread[f"{state}_ns"] / MS for state in ("running", "runnable", "sleeping")], result


@pytest.mark.parametrize("form", [perf_data, made.piped])
def test_tracepoints_give_threads(form):
    times, result = states(made.scheduled(form), "t7")
    assert (times, result["profile"], result["losses"]) == ([4, 0, 3], None, [])


def test_lost_records_are_counted_and_their_time_is_no_sleep():
    times, result = states(made.scheduled(lose=True), "t7")
    assert (times, [loss["records"] for loss in result["losses"]]) == ([4, 0, 0], [12])


def test_a_threads_own_switches_give_its_states_and_say_nothing_of_cpus():
    times, result = states(made.own_switches(), "app")
    assert (times, result["cpus"]) == ([9, 2, 4], [])


def test_switches_of_some_threads_do_not_make_others_seem_to_run():
    result = report("-", stdin=perf_data(
        [made.sched_switch(MS, 7, 8), made.sched_switch(9 * MS, 7, 8, cpu=1)],
        [attr(made.SCHED_SWITCH, made.USUAL | made.RAW)], {1: made.tracing_data()}))
    assert result["threads"] == [] and "record with -a" in result["notes"][0]["text"]


WHOLE = perf_data([comm(7, "app"), sample(MS, 1), sample(2 * MS, 1)])


@pytest.mark.parametrize("data, samples, reason", [
    (WHOLE[:-5], 1, "cut short"), (WHOLE[:48] + bytes(8) + WHOLE[56:], 2, "killed"),
    (WHOLE + WHOLE, 2, "another file follows"),
    (perf_data([sample(MS, 1), made.record(9, b"short"), sample(2 * MS, 1)]), 2, "damaged"),
], ids=["cut", "killed", "joined", "damaged"])
def test_what_can_be_read_of_a_broken_file_is(data, samples, reason):
    result = report("-", stdin=data)
    (loss,) = result["losses"]
    assert result["profile"]["samples"] == samples and reason in loss["reason"]


@pytest.mark.parametrize("data, cause", [(b"2ELIFREP" + WHOLE[8:], "big-endian"),
                                         (WHOLE[:60], "header is cut")], ids=["order", "header"])
def test_refusals(data, cause):
    assert cause in run("report", "-", stdin=data, status=1).stderr
