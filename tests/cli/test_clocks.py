"""Clocks, their limits and governors: as figures, and as evidence beside a cause."""

import re

import pytest

from cameras import BY_NAME, Board, steady
from harness import report, run, stat, tree, write
from made_traces import MS, Camera, trace_line


def big_and_little(root):
    files = {"sys/class/devfreq/fb000000.gpu/" + name: text for name, text in {
        "cur_freq": "200000000", "max_freq": "400000000", "governor": "simple_ondemand",
        "available_frequencies": "200000000 800000000 400000000"}.items()}
    for core, (capacity, limit) in enumerate([(400, 600000), (400, 600000), (1024, 1800000)]):
        files.update({f"sys/devices/system/cpu/cpu{core}/{name}": text for name, text in {
            "cpu_capacity": capacity, "cpufreq/scaling_cur_freq": 408000,
            "cpufreq/scaling_max_freq": limit, "cpufreq/cpuinfo_max_freq": 1800000,
            "cpufreq/scaling_governor": "powersave"}.items()})
    return tree(root, {name: f"{text}\n" for name, text in files.items()})


def levels(result, quantity):
    return [(counter["engine"], *counter["labels"].values(), counter["last"], counter["peak"])
            for counter in result["counters"] if counter["quantity"] == quantity]


def test_limits_governors_and_little_cores_are_recorded_by_default(tmp_path):
    result = stat("--root", big_and_little(tmp_path), "--duration", "50ms")
    assert levels(result, "frequency_limit") == [
        ("CPU", "0", "powersave", 600e6, 1.8e9), ("CPU", "1", "powersave", 600e6, 1.8e9),
        ("CPU", "2", "powersave", 1.8e9, 1.8e9),
        ("GPU", "fb000000.gpu", "simple_ondemand", 400e6, 800e6)]
    assert levels(result, "capacity") == [("CPU", core, 100 * 400 / 1024, None) for core in "01"]
    assert result["findings"] == []


def test_top_shows_only_the_limits_that_hold_a_clock_back(tmp_path):
    text = run("top", "--root", big_and_little(tmp_path), "-n", 1, "-I", 200).stdout
    assert re.search(r"^THROTTLE CPU limit 600 MHz of 1.80 GHz  GPU limit 400 MHz of 800 MHz$",
                     text, re.M)
    assert "COUNTER" not in text


def test_traced_clocks_get_the_engine_that_their_name_suggests():
    text = "".join(trace_line(n * MS, "clk_set_rate", f"{name} {n + 1}000000") for n, name in
                   enumerate(["clk_isp0_core", "disp_cc_pclk", "cclk_emmc"]))
    text += trace_line(9 * MS, "cpu_frequency_limits", "min=408000 max=600000 cpu_id=4")
    result = report("-", stdin=text.encode())
    assert levels(result, "frequency") == [
        ("ISP", "clk_isp0_core", 1e6, None), ("Display", "disp_cc_pclk", 2e6, None),
        (None, "cclk_emmc", 3e6, None)]
    assert levels(result, "frequency_limit") == [("CPU", "4", 600e6, None)]


def switch(camera, ms, before, state, after):
    (old, old_tid), (new, new_tid) = before.split("-"), after.split("-")
    camera.add(ms, "sched_switch", f"prev_comm={old} prev_pid={old_tid} prev_prio=120 "
               f"prev_state={state} ==> next_comm={new} next_pid={new_tid} next_prio=120",
               thread=before, cpu=1)


def computes(camera, ms, length, frame):
    """Each of these spends `length` on a frame, and is on CPU 1 before and after."""


def is_stopped(camera, ms, length, frame):
    switch(camera, ms, "cam-100", "T", "swapper-0")
    switch(camera, ms + length, "swapper-0", "R", "cam-100")


def draws(camera, ms, length, frame):
    job = f"dev=fb000000.gpu, fence=7:{frame + 1}, ring=pan_js, job count:0"
    fence = f"driver=drm_sched timeline=pan_js context=7 seqno={frame + 1}"
    camera.add(ms, "drm_sched_job_queue", job, cpu=1)
    camera.add(ms + 0.01, "drm_sched_job_run", job, cpu=1)
    camera.add(ms + 0.02, "dma_fence_wait_start", fence, cpu=1)
    switch(camera, ms + 0.03, "cam-100", "S", "swapper-0")
    camera.add(ms + length - 0.02, "drm_sched_job_done", f"fence=7:{frame + 1} signaled",
               thread="swapper-0")
    switch(camera, ms + length - 0.01, "swapper-0", "R", "cam-100")
    camera.add(ms + length, "dma_fence_wait_end", fence, cpu=1)


def pipeline(work, usual_ms=25):
    """A camera whose client takes 75 ms for each of the nine frames from 1.7 s to 2.4 s."""
    def length_ms(count):
        return 75 if 50 < count < 60 else usual_ms

    board = Board(BY_NAME["unicam"], steady(120), lambda count: length_ms(count) * MS)
    camera = Camera()
    for count, (ns, _) in enumerate(board.received, 1):
        switch(camera, ns / MS - 0.002, "swapper-0", "R", "cam-100")
        work(camera, ns / MS + 0.01, length_ms(count) - 0.02, count)
        switch(camera, ns / MS + length_ms(count) + 0.002, "cam-100", "S", "swapper-0")
    return board.text().decode().splitlines(True) + camera.lines


def among(lines, events):
    """With events given as (ms, name, body), on a CPU of their own."""
    lines = lines + [trace_line(round(ms * MS), name, body, "kworker-9", cpu=3)
                     for ms, name, body in events]
    return "".join(sorted(lines, key=lambda line: float(line.split(":")[0].split()[-1]))).encode()


def dip(event, body, high, low):
    return [(ms, event, body.format(mhz)) for ms, mhz in ((1, high), (1700, low), (2400, high))]


def cpu_dip(core, high=1800, low=600):
    return dip("cpu_frequency", f"state={{}}000 cpu_id={core}", high, low)


def gpu_dip(device="fb000000.gpu"):
    return dip("devfreq_frequency", f"dev_name={device} freq={{}}000000 prev_freq=0 load=9",
               900, 300)


def texts(lines, events, *options):
    return [finding["text"] for finding in report(*options, "-", stdin=among(lines, events))[
        "findings"] if finding["kind"] != "late_frames"]


@pytest.mark.parametrize("work, events, words", [
    (computes, cpu_dip(1), "CPU 1 ran at 600 MHz. At other times it ran at 1.80 GHz."),
    (draws, gpu_dip(), "pan_js ran at 300 MHz. At other times it ran at 900 MHz."),
])
def test_a_clock_is_blamed_only_if_the_cycles_stayed_the_same(work, events, words):
    (text,) = texts(pipeline(work), events)
    assert words in text and "the clock made the difference" in text
    (text,) = texts(pipeline(work, usual_ms=8), events)
    assert words in text and "may or may not" in text and "difference" not in text


@pytest.mark.parametrize("work, events", [
    (computes, cpu_dip(0) + gpu_dip()), (draws, cpu_dip(1) + gpu_dip("fd000000.npu")),
    (is_stopped, cpu_dip(1) + gpu_dip() + dip("clk_set_rate", "clk_isp {}000000", 700, 200)),
])
def test_the_clocks_of_other_hardware_are_left_out(work, events):
    (text,) = texts(pipeline(work), events)
    assert "Hz" not in text


@pytest.mark.parametrize("clock, told", [("clk_isp0", True), ("cclk_emmc", False),
                                         ("clk_gpu", False), ("disp_pix", False)])
def test_a_drop_in_the_driver_coincides_only_with_a_cameras_clock(clock, told):
    board = Board(BY_NAME["unicam"], steady(90), unseen=(60, 61))
    first, *rest = texts(board.text().decode().splitlines(True),
                         dip("clk_set_rate", clock + " {}000000", 702, 234))
    assert "in the driver" in first
    assert [f"({clock}) from 702 MHz to 234 MHz" in text for text in rest] == [True] * told


def test_a_slow_stage_is_told_with_its_engines_clock():
    events = gpu_dip()
    for n in range(1, 70):
        ms, length = 40 * n, 90 if n == 50 else 30
        first, second = (f"dev={device}, fence={context}:{n}, ring={ring}, job count:0"
                         for device, context, ring in (("a.vpu", 6, "vpu"), ("b.gpu", 7, "pan_js")))
        ms += 60 * (n > 50)
        events += [(ms, "drm_sched_job_queue", first), (ms, "drm_sched_job_queue", second),
                   (ms, "drm_sched_job_add_dep", f"fence=7:{n} depends on fence=6:{n}"),
                   (ms, "drm_sched_job_run", first), (ms + 1, "drm_sched_job_done", f"fence=6:{n}"),
                   (ms + 1, "drm_sched_job_run", second),
                   (ms + 1 + length, "drm_sched_job_done", f"fence=7:{n}")]
    (text,) = texts([], events)
    assert text.startswith("pan_js makes frames late") and "ran at 300 MHz" in text
    assert text.endswith("the clock made the difference.")


@pytest.fixture
def policy(tmp_path):
    """Roles for one event that tells what cpufreq's files do."""
    role = {"event": "test:policy", "role": "sample", "engine": "CPU", "labels": {"core": "1"}}
    return "--describe", write(tmp_path / "board.json", {"socscope_board": 1, "tracepoints": [
        {**role, "name": "rate", "quantity": "frequency", "value": "mhz * 1e6", "peak": 1.8e9},
        {**role, "name": "size", "quantity": "capacity", "value": "size"},
        {**role, "name": "limit", "quantity": "frequency_limit", "value": "limit * 1e6",
         "labels": {"core": "1", "governor": "<governor>"}}]})


@pytest.mark.parametrize("state, words", [
    ("mhz=408 limit=1800 governor=powersave size=100",
     "CPU 1 ran at 408 MHz, against a maximum of 1.80 GHz, under the governor powersave. "
     "It was kept that low all along. That may or may not have played a part."),
    ("mhz=600 limit=600 governor=schedutil size=100",
     "under the governor schedutil and a limit of 600 MHz. It was kept that low all along. "
     "That may or may not have played a part."),
    ("mhz=1800 limit=1800 governor=performance size=39",
     "CPU 1 ran at 1.80 GHz, its maximum, under the governor performance. "
     "CPU 1 is a little core, with 39% of the capacity of the biggest."),
])
def test_a_clock_that_never_changes_is_told_too(policy, state, words):
    (text,) = texts(pipeline(computes), [(1, "policy", state)], *policy)
    assert text.endswith(words)
    assert texts(pipeline(computes), [(1, "policy", state)], *policy, "--time", ",1.6") == []


@pytest.mark.parametrize("limit, advice", [(600, "what limits the clock"), (1800, "performance")])
def test_a_low_clock_is_among_the_things_to_try(policy, limit, advice):
    trace = among(pipeline(computes), [(1, "policy", f"mhz=600 limit={limit} governor=a size=99")])
    text = " ".join(run("report", *policy, "-", stdin=trace).stdout.split())
    assert re.search(f"Try: less work [^.]*; or [^.]*{advice}", text)


def test_a_polled_clock_is_rough_and_tells_what_came_before_the_first_event(tmp_path):
    board = "--describe", write(tmp_path / "board.json", {"socscope_board": 1, "tracepoints": [
        {"event": "test:poll", "role": "sample", "held": False, "engine": "CPU", "peak": 1.8e9,
         "labels": {"core": "1"}, "quantity": "frequency", "value": "mhz * 1e6"}]})
    polls = [(ms, "poll", f"mhz={600 if ms > 1700 else 1800}") for ms in range(50, 4000, 100)]
    assert "ran at about 600 MHz" in texts(pipeline(computes), polls, *board)[0]
    (text,) = texts(pipeline(computes), polls + cpu_dip(1)[1:2], *board)
    assert "ran at 600 MHz, against a maximum of 1.80 GHz. At other times it ran at 1.80" in text


def test_the_governor_is_that_of_the_time(policy):
    events = [(ms, "policy", f"mhz=1800 limit=1800 size=100 governor={name}")
              for ms, name in ((1, "first"), (1000, "second"), (3000, "first"))]
    assert texts(pipeline(computes), events, *policy)[0].endswith("the governor second.")


def test_a_clock_from_an_unaligned_input_is_not_used(tmp_path):
    other = write(tmp_path / "other.txt", among([], cpu_dip(1)).decode())
    (text,) = texts(pipeline(computes), [], other)
    assert "Hz" not in text


def test_a_clock_that_changes_too_often_is_forgotten_aloud():
    later = [(2500 + n / 100, "cpu_frequency", f"state={1800 - n % 2}000 cpu_id=1")
             for n in range(70000)]
    (text,) = texts(pipeline(computes), cpu_dip(1) + later)
    assert "The clock of CPU 1 changed too often" in text and "Hz" not in text
