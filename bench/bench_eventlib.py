"""`report` of ten million SYNTHETIC Tegra records, beside merely unpacking them."""

import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPO, SOCSCOPE, Result, cost, finish

sys.path.append(str(REPO / "tests"))
import mcap  # noqa: E402
from made_traces import DLA0, FENCE, PVA0, VIC, ring_image, task, words  # noqa: E402

RECORDS, IMAGES, FRAME_TICKS = 10_000_000, 40, 1_041_667
VI, ISP, NVENC, FIRST_PHASE = 0x30, 0x32, 0x21, 6


def frame(number: int) -> list[tuple[int, int, bytes]]:
    """VI > ISP > VIC > (PVA0 > DLA0, NVENC), each logging what it does on a Xavier."""
    def at(step: int) -> int:
        return (number + 1) * FRAME_TICKS + step * 40_000 + (number * 7919 + step * 104729) % 9973

    phases = [(at(7 + step), FIRST_PHASE + kind, words(PVA0, 4, number, 1))
              for kind, step in ((0, 0), (1, 1), (2, 1), (3, 2), (4, 2), (5, 3), (8, 3), (9, 4))]
    signals = [(at(step), FENCE, words(engine, 1, 0, *[syncpoint, number] * 2, 0, 0, 0, 0))
               for engine, syncpoint, step in ((PVA0, 4, 11), (DLA0, 5, 20))]
    return (task(VI, (1, number), at(0), at(1), at(3)) + task(ISP, (2, number), at(2), at(4), at(6))
            + task(VIC, (3, number), at(5))
            + task(PVA0, (4, number), at(7), at(8), at(11), waits=[(3, number)]) + phases
            + task(DLA0, (5, number), at(9), at(12), at(20), waits=[(4, number), (2, number)])
            + task(NVENC, (6, number), at(10), at(13), at(15)) + signals)


def make_capture(folder: Path, records: int = RECORDS) -> Path:
    frames = -(-records // IMAGES // len(frame(0)))
    images = [folder / f"{index}.bin" for index in range(IMAGES)]
    for index, image in enumerate(images):
        image.write_bytes(ring_image([record for number in range(frames)
                                      for record in frame(index * frames + number)]))
    subprocess.run([SOCSCOPE, "export", "-f", "mcap", "-o", folder / "tegra.mcap", *images],
                   check=True, capture_output=True)
    return folder / "tegra.mcap"


def compressed_chunks(capture: bytes) -> bytes:
    skip = struct.calcsize("<BQQQQII4sQ")
    return b"".join(capture[chunk.start + skip:chunk.end]
                    for chunk in mcap.records(capture, mcap.CHUNK))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        capture, chunks = make_capture(Path(name)), Path(name) / "chunks.zst"
        chunks.write_bytes(compressed_chunks(capture.read_bytes()))
        ours, limit = cost(SOCSCOPE, "report", capture), cost("zstd", "-dc", chunks)
    finish([Result("report, 10 M eventlib records",
                   f"{ours.seconds:.2f} s, {ours.seconds / limit.seconds:.1f}x zstd -d's "
                   f"{limit.seconds:.2f} s, {ours.mib:.0f} MiB", "within 5x",
                   ours.seconds <= 5 * limit.seconds)])


if __name__ == "__main__":
    main()
