"""Kernel traces with applications' markers, and systrace pages around them."""

from made_traces import MS, trace_line

# Each is a time in ms, a thread and what it wrote.
MARKS = [
    (0, "ui-10", "trace_event_clock_sync: parent_ts=100.0"),
    (0, "ui-10", "E"),
    (1, "ui-10", "B|10|frame"),
    (2, "gl-11", "B|10|a|b"),
    (3, "ui-10", "B|10|layout"),
    (4, "ui-10", "E|10"),
    (5, "gl-11", "E|10|a|b"),
    (6, "ui-10", "S|10|fetch|1"),
    (7, "gl-11", "S|10|fetch|-2"),
    (8, "gl-11", "F|10|fetch|1"),
    (9, "ui-10", "E"),
    (10, "ui-10", "F|10|fetch|-2"),
    (11, "ui-10", "G|10|decoder|picture|7"),
    (12, "ui-10", "C|10|depth|3"),
    (13, "gl-11", "C|10|depth|-1.5|gfx"),
    (14, "gl-11", "H|10|decoder|7"),
    (15, "ui-10", "I|10|tap"),
    (16, "ui-10", "N|10|decoder|flush"),
    (17, "ui-10", "load (begin_ctx=4)"),
    (18, "gl-11", "loaded (end_ctx=4)"),
    (19, "gl-11", "blit (lduration=-2000000)"),
    (20, "gl-11", "swap (duration=-0.5)"),
    (21, "ui-10", "C|10|is no counter"),
    (22, "ui-10", "B|10|never ends"),
]


def marked(event="tracing_mark_write", prefix="", marks=MARKS):
    return "".join(trace_line(ms * MS, event, prefix + text, thread) for ms, thread, text in marks)


PROCESS_DUMP = """PROCESS DUMP
USER   PID  PPID   VSZ  RSS WCHAN  PC S NAME                COMM
u0_a1   10     1  4000  300 0       0 S org.example.player  app_process64
USER   PID   TID CMD
u0_a1   10    11 gl
"""
CONTROLLER = '{"traceEvents": [{"name": "clock_sync", "ph": "c", "args": {"a": "b=[0"}}]}'
OPENER = '  <script class="trace-data" type="application/text">\n'


def page(*blocks, viewer=""):
    return (f"<!DOCTYPE html>\n<html><script>{viewer}</script>\n"
            + "".join(f"{OPENER}{block}  </script>\n" for block in blocks) + "</html>\n")


def old_page(trace):
    return ('<!DOCTYPE HTML>\n<html>\n  <script>\n  var linuxPerfData = "\\\n'
            + trace.replace("\n", "\\n\\\n")
            + ' dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n";\n'
            "  var view = [0];\n  </script>\n</html>\n")
