"""Makes a synthetic kernel trace of any length: a camera, a codec, fence waits and stalls."""

import random

from made_traces import Camera

PERIOD_MS = 20
EVENTS_PER_FRAME = 14
SCHEDULER_EVENTS_PER_FRAME = 52
WORKERS = 200


def frame_lines(camera, sequence, ms, starve):
    index = sequence % 2
    camera.done(ms, index, owned=0 if starve else 1)
    camera.receive(ms + 0.3, sequence, index)
    fence = f"driver=gpu timeline=3d context=5 seqno={sequence}"
    camera.add(ms + 1, "dma_fence_wait_start", fence)
    camera.add(ms + 4 + sequence * 7 % 30 / 10, "dma_fence_wait_end", fence)
    codec_lines(camera, sequence, ms + 8, 3 + sequence // 500 % 6)


def codec_lines(camera, sequence, ms, length_ms):
    for event, at in ("vb2_buf_queue", ms), ("vb2_buf_done", ms + length_ms), ("vb2_dqbuf", ms + 9):
        for kind in 2, 1:
            camera.add(at, event, "owner = 00000000c0dec0de, queued = 1, owned_by_drv = 1, "
                       f"index = 0, type = {kind}, bytesused = 64, timestamp = 0", thread="enc-101")
    camera.add(ms + 9, "v4l2_dqbuf", "minor = 1, index = 0, type = VIDEO_CAPTURE, "
               f"flags = MAPPED|TIMESTAMP_COPY, sequence = {sequence}", thread="enc-101")


def switch(camera, ms, cpu, out, into):
    """Each thread is a name and an id. All but the idle one go to sleep."""
    camera.add(ms, "sched_switch",
               f"prev_comm={out[0]} prev_pid={out[1]} prev_prio=120 prev_state="
               f"{'S' if out[1] else 'R'} ==> next_comm={into[0]} next_pid={into[1]} next_prio=120",
               thread=f"{out[0]}-{out[1]}", cpu=cpu)


def scheduler_lines(camera, ms, requeue_ms, chance):
    """The client and the encoder take turns on CPU 0, and workers wake each other on three more."""
    idle, client, encoder = ("swapper", 0), ("cam", 100), ("enc", 101)
    for at, out, into in ((ms - 0.1, idle, client), (ms + 7.5, client, encoder),
                          (ms + 17.5, encoder, idle), (requeue_ms - 0.1, idle, client),
                          (requeue_ms + 1.1, client, idle)):
        switch(camera, at, 0, out, into)
    workers = [(f"worker{number}", 1000 + number) for number in chance.sample(range(WORKERS), 22)]
    for cpu in 1, 2, 3:
        at, running = ms, idle
        for worker in workers[cpu - 1::3]:
            camera.add(at := at + chance.random(), "sched_waking",
                       f"comm={worker[0]} pid={worker[1]} prio=120",
                       thread=f"{running[0]}-{running[1]}", cpu=cpu)
            switch(camera, at := at + chance.random(), cpu, running, running := worker)
        switch(camera, at + chance.random(), cpu, running, idle)


def write(path, frames, stalls, threads=False):
    """`stalls` maps the number of a received frame to how many are dropped after it."""
    camera, sequence, chance = Camera(), 0, random.Random(1)
    with open(path, "w") as file:
        for number in range(frames):
            ms, dropped = sequence * PERIOD_MS, stalls.get(number, 0)
            frame_lines(camera, sequence, ms, starve=dropped > 0)
            camera.requeue(ms + 18 + dropped * PERIOD_MS, sequence % 2)
            camera.add(ms + 19 + dropped * PERIOD_MS, "cpu_frequency",
                       f"state={1_200_000 + number // 700 % 4 * 200_000} cpu_id=0")
            if threads:
                scheduler_lines(camera, ms, ms + 18 + dropped * PERIOD_MS, chance)
                camera.lines.sort(key=lambda line: line[33:46])
            file.writelines(camera.lines)
            camera.lines.clear()
            sequence += 1 + dropped
