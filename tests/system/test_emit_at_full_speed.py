"""Ten million events from the optimised library, through `record` and `dump`."""

import subprocess

from harness import BUILD, PROGRAM, REPO, report, run
from live import data_losses, made_up_board

EVENTS = 10_000_000
# Prints how many records there were, and how many were torn, repeated or out of order.
CHECK = """
{ sub(/.*"fields":/, ""); split($0, word, /[^0-9]+/); writer = word[2]; number = word[3] }
word[4] != number * 7919 + writer || number < due[writer] + 0 { wrong++ }
{ due[writer] = number + 1 }
END { print NR, wrong + 0 }
"""


def test_ten_million_events_are_delivered_or_counted(tmp_path):
    sources, application, capture = REPO / "tests/rings", tmp_path / "app", tmp_path / "out.mcap"
    run("gen", sources / "application.json", "-o", tmp_path / "application_events.h")
    subprocess.run(["gcc", "-O2", "-pthread", "-I", tmp_path, "-I", REPO / "include", "-o",
                    application, sources / "application.c", BUILD / "src/emit/libsocscope-emit.a"],
                   check=True)
    (made_up_board(tmp_path) / "dev/shm").mkdir(parents=True)
    run("record", "--root", tmp_path, "-o", capture, "--", application, "count", EVENTS,
        env={"SOCSCOPE_EMIT_DIR": str(tmp_path / "dev/shm")})
    with subprocess.Popen([PROGRAM, "dump", "-f", "jsonl", capture],
                          stdout=subprocess.PIPE) as dump:
        delivered, wrong = map(int, subprocess.check_output(["awk", CHECK],
                                                            stdin=dump.stdout).split())
    lost = sum(loss["records"] for loss in data_losses(report(capture))
               if loss["source"] == "emit")
    print(f"{delivered} delivered, {lost} lost")
    assert (wrong, delivered + lost) == (0, EVENTS)
    assert delivered
