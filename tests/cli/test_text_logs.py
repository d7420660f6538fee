import csv
import json

import pytest

from harness import named, report, run, shared

ORIN = ("11-02-2025 10:00:{second:02} RAM 1024/2048MB (lfb 2x4MB) CPU [30%@1728,10%@729,off] "
        "EMC_FREQ 27%@3199 GR3D_FREQ {load}%@[917,815] NVENC {nvenc} OFA off gpu@45.5C cv0@-256C "
        "VDD_IN 9840mW/5000mW NC 0mW/0mW\n")
PERF_CSV = """# started on Mon Jan  5 10:00:00 2026

     0.100000000,1.50,msec,task-clock,1500000,100.00,0.015,CPUs utilized
     0.100000000,<not supported>,,cycles,0,100.00,,
     0.100000000,2048,,ddr/read,id=1/,50000000,50.00,2.0,KB  ddr_read.gpu
     0.150000000,0.50,msec,task-clock,500000,100.00,0.010,CPUs utilized
     0.150000000,<not supported>,,cycles,0,100.00,,
     0.150000000,1024,,ddr/read,id=1/,25000000,50.00,1.0,KB  ddr_read.gpu
         summary,2.00,msec,task-clock,2000000,100.00,0.013,CPUs utilized
"""


def orin(second=0, load=50, nvenc="off"):
    return ORIN.format(second=second, load=load, nvenc=nvenc)


def read(text, *options):
    return report(*options, "-", stdin=text.encode())


def whole(result):
    return {counter["name"]: counter for counter in result["counters"] if not counter["labels"]}


@pytest.mark.parametrize("release", ["jp4", "jp5", "jp6"])
def test_each_line_of_the_tegrastats_vectors(release):
    path = f"vectors/boards/tegrastats/{release}"
    lines = [whole(read(line)) for line in shared(path + ".log").read_text().splitlines(True)]

    def rows(kind):
        table = shared(path + ".log").with_suffix(f".{kind}.tsv")
        for row in csv.DictReader(table.read_text().splitlines() if table.exists() else [],
                                  delimiter="\t"):
            engine = row["engine"].split(":")[-1].lower().replace("emc", "ddr")
            yield row, lines[int(row["file"].split(":")[1]) - 1][f"{engine}.{row['quantity']}"]

    assert list(rows("expected"))
    for row, counter in rows("expected"):
        assert counter["mean"] == pytest.approx(float(row["value"]))
        assert counter["unit"] == row["unit"]
    for row, counter in rows("unknown"):
        assert counter["mean"] is None and counter["reason"]


def test_tegrastats_figures():
    counters = whole(read(orin(0) + orin(1, 70, "60%@473") + orin(2)))
    assert {name: counter["mean"] for name, counter in counters.items()} == pytest.approx({
        "ram.memory": 2**30, "cpu.load": 20, "ddr.load": 27, "ddr.frequency": 3199e6,
        "gpu.load": 170 / 3, "gpu.frequency": 917e6, "nvenc.load": 20, "nvenc.frequency": 473e6,
        "ofa.load": None, "gpu.temperature": 45.5, "cv0.temperature": None, "vdd_in.power": 9.84})


def test_lines_that_share_a_stamp_are_spread_over_its_second():
    assert read(orin(0) * 2 + orin(1) * 4)["duration_ns"] == 1.75e9


def test_a_log_without_times_says_what_it_assumes():
    log = orin()[20:] * 3
    assert "--log-interval" in read(log)["notes"][0]["text"]
    result = read(log, "--log-interval", "100ms")
    assert (result["duration_ns"], result["notes"]) == (200e6, [])


def test_an_impossible_load_is_null_with_a_finding_that_quotes_it():
    result = read(orin(load=4711))
    assert whole(result)["gpu.load"]["mean"] is None
    assert "4711%" in result["findings"][0]["text"]


def test_a_clock_cut_short_is_a_loss_and_no_figure():
    result = read(orin().split("99 GR3D")[0])
    assert "ddr.frequency" not in whole(result) and result["losses"]


def test_perf_csv():
    result = read(PERF_CSV)
    clock, traffic = named(result["counters"], "task-clock"), whole(result)["ddr_read.gpu"]
    assert (result["duration_ns"], clock["total"], clock["unit"]) == (150e6, 2e6, "ns")
    assert named(result["counters"], "cycles")["total"] is None
    assert named(result["counters"], "ddr/read,id=1/")["total"] == 3072
    assert [traffic[key] for key in ("total", "unit", "coverage", "estimated", "ci95")] == [
        3072, "bytes", 0.5, True, None]


@pytest.mark.parametrize("place, labels", [
    ("CPU3", {"core": "3"}), ("S0-D0-C1,1", {"cpus": "S0-D0-C1"}), ("cam-77", {"thread": "cam-77"}),
])
def test_perf_rows_for_a_part_of_the_system(place, labels):
    (counter,) = read(f"  0.100000000,{place},7,,cs,1.5%,100,100.00,70,/sec\n")["counters"]
    assert (counter["labels"], counter["rate"]) == (labels, 70)


def test_perf_json():
    rows = [{"interval": end, "cpu": "1", "counter-value": "5.000000", "unit": "", "event": "cs",
             "event-runtime": 100, "pcnt-running": 100.0} for end in (0.5, 1.0)]
    (counter,) = read("".join(json.dumps(row) + "\n" for row in rows))["counters"]
    assert (counter["labels"], counter["total"], counter["rate"]) == ({"core": "1"}, 10, 10)


@pytest.mark.parametrize("log", [
    "     0,100219527,1,60,msec,task-clock,1604348,100,00,0,016,CPUs utilized\n",
    "     0.100219527;1,60;msec;task-clock;1604348;100,00;0,016;CPUs utilized\n",
    '{"interval" : 0.100219527, "counter-value" : "1,600000", "pcnt-running" : 100,00, "a" : 1}\n',
])
def test_decimal_commas_are_named_as_the_cause(log):
    assert "LC_ALL=C" in run("report", "-", stdin=log.encode(), status=1).stderr


@pytest.mark.parametrize("log", [PERF_CSV, orin(0) + orin(1)], ids=["perf", "tegrastats"])
@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "Run 3, with the fan off\n\n" + text.replace("\n", "\n\n"),
    lambda text: text.rstrip(),
    lambda text: "".join("[10:00:01] " + line for line in text.splitlines(True)),
], ids=["windows", "title", "no last newline", "log prefix"])
def test_logs_as_people_save_them(log, change):
    assert read(change(log)) == read(log)


@pytest.mark.parametrize("damaged", [
    orin(1).split("50%@")[0] + "5\n", orin(1).split("40mW")[0] + "\n", orin(1)[30:],
], ids=["in a load", "in a rail", "at the start"])
def test_a_line_cut_in_the_middle_of_a_log_is_a_loss_and_no_figure(damaged):
    result = read(orin(0) + damaged + orin(2))
    assert result["losses"] and whole(result).keys() == whole(read(orin())).keys()
    assert whole(result)["gpu.frequency"]["min"] == 917e6


def test_perf_totals_have_no_known_length_or_rate():
    result = read("47,,page-faults,710000,100.00,66.2,K/sec\n")
    assert (result["duration_ns"], result["counters"][0]["rate"]) == (None, None)


def test_jetpack_3():
    result = read("RAM 1510/3995MB (lfb 301x4MB) cpu [20%,off,10%,30%]@1224 EMC 9%@1600 APE 25 "
                  "GR3D 24%@384 EDP limit 1734\n")
    means = {(each["name"], *each["labels"].values()): each["mean"] for each in result["counters"]}
    assert [means[name, ] for name in ("cpu.load", "ddr.load", "gpu.load")] == [20, 9, 24]
    assert means["cpu.frequency", "3"] == 1224e6 and ("cpu.frequency", "1") not in means


@pytest.mark.parametrize("per_second, seconds", [(10, 60), (1000, 9)])
def test_a_long_fast_log_keeps_its_length(per_second, seconds):
    line = orin().replace("\n", " " * 400 + "\n")
    result = read("".join(line.replace("10:00:00", f"10:00:{second:02}") * per_second
                          for second in range(seconds)))
    assert (result["duration_ns"], result["notes"]) == (seconds * 1e9 - 1e9 / per_second, [])


@pytest.mark.parametrize("stamps, seconds, jumps", [
    ("10:00:00 10:00:01 10:00:02 10:05:00 10:05:01", 4, True),
    ("10:00:00 10:20:00 10:20:01", 2, True),
    ("10:00:00 10:00:01 10:00:04 10:00:05", 5, False),
    ("10:00:00 10:01:00 10:02:00", 120, False),
    ("10:00:00 10:01:00 10:02:00 11:00:00", 180, True),
])
def test_a_jump_in_the_stamps_is_closed_up(stamps, seconds, jumps):
    result = read("".join(orin().replace("10:00:00", stamp) for stamp in stamps.split()))
    assert (result["duration_ns"], "jumps ahead" in str(result["notes"])) == (seconds * 1e9, jumps)


def test_the_pmics_placeholders():
    counters = whole(read("RAM 1/2MB CPU [1%@1] PMIC@50C CPU@50C\nRAM 1/2MB PMIC@100C\n"))
    assert (counters["pmic.temperature"]["mean"], counters["cpu.temperature"]["mean"]) == (None, 50)


def test_long_lists_are_whole_or_a_loss():
    cores = ",".join(["0%@1"] * 64 + ["100%@1"] * 16)
    result = read(f"RAM 1/2MB CPU [{cores}] PVA0_FREQ [{','.join(['1%'] * 65)}]@1\n")
    assert whole(result)["cpu.load"]["mean"] == 20 and "limit of 64" in str(result["losses"])


ASLEEP = "<not counted>,,cs,0,100.00,,"
AWAKE = "6,,cs,5000,100.00,3,KB  traffic"


def intervals(*rows):
    return "".join(f"{end}.000000000,{row}\n" for end, row in enumerate(rows, 1) if row)


@pytest.mark.parametrize("rows", [
    [AWAKE, ASLEEP, ASLEEP], [ASLEEP, ASLEEP, AWAKE], [ASLEEP, AWAKE, ASLEEP] * 2])
def test_perfs_sleeping_intervals_count_as_idle(rows):
    counters = whole(read(intervals(*rows)))
    assert (counters["cs"]["rate"], counters["cs"]["coverage"]) == (2, 1)
    assert counters["traffic"]["rate"] == 1024


def test_what_perf_did_not_count_stays_unknown():
    assert whole(read(intervals(ASLEEP, ASLEEP)))["cs"]["total"] is None
    missed = whole(read(intervals(AWAKE, "<not counted>,,cs,0,0.00,,")))["cs"]
    assert (missed["rate"], missed["coverage"]) == (6, 0.5)


def test_a_thread_whose_idle_rows_perf_leaves_out():
    log = intervals("a-1," + AWAKE, "b-2," + AWAKE, "a-1," + AWAKE)
    assert [each["rate"] for each in read(log)["counters"] if each["name"] == "cs"] == [4, 2]


@pytest.mark.parametrize("count, seconds_running, rate", [(100, 1, 100), (12000, 60, 12300 / 63)])
def test_a_suspend_is_left_out_of_perfs_rates_but_a_late_print_is_not(count, seconds_running, rate):
    row = "{}.000000000,{},,cycles,{}000000000,100.00,,\n".format
    result = read(row(1, 100, 1) + row(2, 100, 1) + row(62, count, seconds_running)
                  + row(63, 100, 1))
    assert whole(result)["cycles"]["rate"] == pytest.approx(rate)
    assert ("suspend" in str(result["notes"])) == (seconds_running == 1)


def test_a_scaled_total_has_its_coverage():
    (cycles,) = read("2911,,cycles,801647200,40.00,,\n")["counters"]
    assert (cycles["total"], cycles["estimated"], cycles["coverage"]) == (2911, True, 0.4)


@pytest.mark.parametrize("text", [b"", b" Performance counter stats:\n\n  4,100,220  cycles\n"])
@pytest.mark.parametrize("source", ["capture", "eventlib", "ftrace", "ttrace", "mali_video",
                                    "tegrastats", "perf_stat"])
def test_a_forced_source_that_finds_nothing_fails(source, text):
    assert "standard input" in run("report", "--source", source, "-", stdin=text, status=1).stderr
