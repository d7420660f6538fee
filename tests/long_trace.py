"""Makes a synthetic kernel trace of any length: a camera, a codec, fence waits and stalls."""

from made_traces import Camera

PERIOD_MS = 20
EVENTS_PER_FRAME = 14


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


def write(path, frames, stalls):
    """`stalls` maps the number of a received frame to how many are dropped after it."""
    camera, sequence = Camera(), 0
    with open(path, "w") as file:
        for number in range(frames):
            ms, dropped = sequence * PERIOD_MS, stalls.get(number, 0)
            frame_lines(camera, sequence, ms, starve=dropped > 0)
            camera.requeue(ms + 18 + dropped * PERIOD_MS, sequence % 2)
            camera.add(ms + 19 + dropped * PERIOD_MS, "cpu_frequency",
                       f"state={1_200_000 + number // 700 % 4 * 200_000} cpu_id=0")
            file.writelines(camera.lines)
            camera.lines.clear()
            sequence += 1 + dropped
