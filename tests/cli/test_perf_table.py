"""The table that perf stat prints by default, in shapes that need counters or an old perf."""

import pytest

from harness import named, report, run

TABLE = """encoded 250 frames
         12      of the program's own

 Performance counter stats for './encode':

          1,105.13 msec task-clock                #    0.553 CPUs utilized
     2,702,058,110      cycles:u                  #    2.448 GHz
           310,552      instructions              #    0.80  insn per cycle
                                                  #    0.30  stalled cycles per insn  (75.00%)
   <not supported>      branches
     <not counted>      branch-misses                                                 (0.00%)
             2,048      ddr/read,id=1/            #      2.0 KB  ddr_read.gpu         (50.00%)

       2.000000000 seconds time elapsed

       1.100000000 seconds user
       0.005000000 seconds sys
"""
INTERVALS = """#           time CPU                    counts unit events
     1.000000000 CPU0                    1,000      cs
     1.000000000 CPU1                    3,000      cs
     2.000000000 CPU0            <not counted>      cs
the program's own output
     2.000000000 CPU1                    5,000      cs
"""


def read(text):
    return report("-", stdin=text.encode())


def totals(result):
    return {" ".join([each["name"], *each["labels"].values()]): each["total"]
            for each in result["counters"]}


def test_a_whole_run():
    result = read(TABLE)
    assert (result["duration_ns"], result["losses"]) == (2e9, [])
    assert totals(result) == {
        "task-clock": 1105130000, "cycles:u": 2702058110, "instructions": 310552, "branches": None,
        "branch-misses": None, "ddr/read,id=1/": 2048, "ddr_read.gpu": 2048}
    assert [[named(result["counters"], name)[key] for key in ("estimated", "coverage")]
            for name in ("cycles:u", "instructions", "ddr_read.gpu")] == [
                [False, 1], [True, 0.75], [True, 0.5]]


def test_intervals():
    result = read(INTERVALS)
    assert (result["duration_ns"], result["losses"]) == (2e9, [])
    assert (totals(result)["cs 0"], totals(result)["cs 1"]) == (1000, 8000)


@pytest.mark.parametrize("change", [
    lambda text: text.translate(str.maketrans(",.", ".,")).replace("read.id", "read,id").replace(
        "read,gpu", "read.gpu"),
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "".join("Jan 5 10:00:01 board sh[412]: " + line for line in text.splitlines(True)),
    lambda text: "\n".join(" ".join(line.split()) for line in text.splitlines()).replace(
        "KB ", "KB  "),
    lambda text: text.partition("encode':")[2],
    lambda text: text.replace("0.30", "\033[31m0.30\033[m").replace("\n", "\033[0m\n"),
    lambda text: text.replace("   ", "\xa0 \xa0"), lambda text: text.replace("\n", "\0\n\0"),
], ids=["German", "windows", "log prefix", "blanks lost", "no heading", "colours", "web page",
        "serial line"])
def test_as_people_save_it(change):
    assert read(change(TABLE))["counters"] == read(TABLE)["counters"]


@pytest.mark.parametrize("row, expected", [
    ("       1105.131234      task-clock (msec)   #    0.553 CPUs utilized",
     {"task-clock": 1105131234}),
    ("  1 234 567      cycles     [49.90%]", {"cycles": 1234567}),
    ("  AsyncTask #4-77        123      cs   ( +-  1.50% )", {"cs AsyncTask #4-77": 123}),
    ("S0-D0-C1     2      1,234      cs      camera.slice", {"cs S0-D0-C1 camera.slice": 1234}),
])
def test_rows(row, expected):
    found = totals(read(f"{row}\n\n   0.0691 +- 0.0108 seconds time elapsed  ( +- 15.59% )\n"))
    assert {name: round(found[name]) for name in expected} == expected


def test_a_cut_table_has_no_rates_and_no_half_row():
    result = read(TABLE.partition("structions")[0])
    assert list(totals(result)) == ["task-clock", "cycles:u"]
    assert result["duration_ns"] is None and result["losses"]


@pytest.mark.parametrize("text", [TABLE, INTERVALS], ids=["whole", "intervals"])
def test_two_runs_are_refused(text):
    assert "second run" in run("report", "-", stdin=2 * text.encode(), status=1).stderr
