"""What the page's tables must hold, by the report's JSON."""

import re

from pytest import approx

# The report has no such figures, or has them only as text.
NOT_IN_JSON = {"masters": {"Peak", "At"}, "gaps": {"Cause"}, "unknown": {"Why"}}
# These are the same for every period, or repeat the rows of another.
NOT_OF_A_RANGE = {"inputs", "losses", "notes", "kinds", "load_levels"}


def label(name, number, sort="thread"):
    return (name or "unknown") if number is None else f"{name or sort} ({number})"


def stats(first, figures):
    return {first: figures["mean"], "p95": figures["p95"], "max": figures["max"]}


def error(row, value):
    return row["ci95"] and 100 * row["ci95"] / value if row["estimated"] and value else ""


def frame_tables(streams):
    return {
        "streams": [{
            "Stream": row["name"], "Kind": row["kind"], "Received": row["frames"],
            "Dropped": row["dropped"], "Damaged": row["damaged"], "Late": row["late_count"],
            "Rate": row["fps"], **stats("Latency", row["latency_ns"])} for row in streams],
        "gaps": [{
            "Stream": row["name"], "At": gap["time_ns"], "After frame": gap["after_sequence"],
            "Dropped": gap["missing"], "Short of buffers": gap["starved_ns"]}
            for row in streams for gap in row["gaps"]],
    }


def engine_tables(engines):
    return {
        "tasks": [{
            "Engine": row["name"], "Tasks": row["tasks"], "Busy": row["busy_percent"],
            "Wait": row["wait_ns"]["mean"], "for fences": row["fence_wait_ns"]["mean"],
            "for engine": row["engine_wait_ns"]["mean"], **stats("Run", row["run_ns"])}
            for row in engines],
        "phases": [{"Engine": row["name"], "Phase": phase["name"], **stats("Mean", phase["run_ns"])}
                   for row in engines for phase in row["phases"]],
    }


def cpu_tables(report):
    return {
        "threads": [{
            "Thread": label(row["name"], row["tid"]), "Running": row["running_ns"],
            "Process": row["pid"], "Waiting for a CPU": row["runnable_ns"],
            "Sleeping": row["sleeping_ns"], "Unknown": row["unknown_ns"] or None}
            for row in report["threads"]],
        "cpus": [{
            "CPU": f"CPU {row['cpu']}", "Running": row["running_ns"], "Idle": row["idle_ns"],
            "Busy": 100 * row["running_ns"] / (row["running_ns"] + row["idle_ns"])}
            for row in report["cpus"]],
        "spans": [{
            "Span": row["name"], "Process": label(row["process"], row["pid"], "process"),
            "Count": row["count"], "Cut": row["truncated"] or "",
            "Kind": "asynchronous" if row["asynchronous"] else "", "Total": row["total_ns"],
            **stats("Mean", row["run_ns"])} for row in report["spans"]],
    }


def profile_tables(profile):
    def percent(row, prefix):
        way = "samples" if profile["weight"] is None else "weight"
        return 100 * row[prefix + way] / profile[way]

    event = re.sub(r"\W", "", profile["event"])
    return {
        f"functions_{event}": [{
            "Function": row["name"] or f"[{(row['object'] or 'unknown').strip('[]')}]",
            "Object": row["object"] or "", "Samples": row["self_samples"],
            "Self": percent(row, "self_"), "Total": percent(row, "total_")}
            for row in profile["functions"]],
        f"objects_{event}": [{"Object": row["name"] or "unknown", "Samples": row["samples"],
                              "Self": percent(row, "")} for row in profile["objects"]],
    }


def counter_row(row):
    """The table that it belongs in, and its cells."""
    name = " ".join([row["name"], *(f"{key}={value}" for key, value in row["labels"].items())])
    cells = {"Counter": name, "Engine": row["engine"] or ""}
    if row.get("total", row.get("mean")) is None:
        return "unknown", cells
    if not any(row.get(figure) for figure in ("total", "min", "mean", "max")):
        return "zero", cells
    if row["kind"] == "amount":
        return "amounts", cells | {"Total": row["total"], "Rate": row["rate"],
                                   "95% within": error(row, row["total"])}
    figures = ("mean", "min", "max", "last" if row["kind"] == "level" else "count")
    return row["kind"] + "s", cells | {figure.title(): row[figure] for figure in figures}


def tables_of(report):
    tables = frame_tables(report["frame_streams"]) | engine_tables(report["engines"])
    tables |= cpu_tables(report)
    for profile in filter(None, [report["profile"], *report["other_profiles"]]):
        tables |= profile_tables(profile)
    tables["masters"] = [{
        "Master": f"All ({row['name']})" if row["aggregate"] else row["name"], "Read": row["read"],
        "Written": row["written"], "Total": row["total"], "95% within": error(row, row["total"])}
        for row in report["masters"]]
    for name, cells in map(counter_row, report["counters"]):
        tables.setdefault(name, []).append(cells)
    return {name: rows for name, rows in tables.items() if rows}


def assert_tables_equal(shown, report):
    """Every cell that is shown; a column may be left out only if it has nothing to say."""
    expected = tables_of(report)
    # The page has the whole run to learn a thread's process from.
    processes = {row["Thread"]: row.get("Process") for row in shown.get("threads", [])}
    for row in expected.get("threads", []):
        row["Process"] = row["Process"] or processes.get(row["Thread"])
    assert set(shown) - NOT_OF_A_RANGE == set(expected)
    for name, rows in expected.items():
        columns = list(rows[0])
        assert set(shown[name][0]) - NOT_IN_JSON.get(name, set()) <= set(columns)
        hidden = set(columns) - set(shown[name][0])
        assert {row[column] for row in rows for column in hidden} <= {None, ""}, name
        ours, theirs = (
            sorted(([row[column] for column in columns if column not in hidden] for row in each),
                   key=lambda cells: list(map(str, cells)))
            for each in (shown[name], rows))
        assert len(ours) == len(theirs), name
        for our_row, their_row in zip(ours, theirs):
            assert our_row == approx(their_row, rel=1e-9), name
