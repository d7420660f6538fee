"""What the tracer costs a pipeline, beside GStreamer's own latency tracer."""

import os
import tempfile
from pathlib import Path

from measure import SOCSCOPE, Result, cost, finish

BUFFERS = 40_000
# Each has three pushes for a buffer. The sink of the second is asked for its statistics every time.
PIPELINES = {
    "filters": "identity ! identity ! fakesink",
    "a leaky queue": "queue leaky=downstream max-size-buffers=0 max-size-bytes=0 ! identity ! "
                     "fakesink sync=true qos=false max-lateness=5000000",
}
PUSHES = 3


def us_per_buffer(pipeline: str, *settings: str) -> float:
    def seconds(buffers: int) -> float:
        return cost("env", *settings, "gst-launch-1.0", "-q", "fakesrc", f"num-buffers={buffers}",
                    "!", *pipeline.split()).seconds

    return (seconds(BUFFERS) - seconds(1)) / BUFFERS * 1e6


def compare(work: str, pipeline: str, folder: Path) -> Result:
    bare = us_per_buffer(pipeline)
    ours = us_per_buffer(pipeline, "GST_TRACERS=socscope") - bare
    theirs = us_per_buffer(pipeline, "GST_TRACERS=latency(flags=pipeline+element)",
                           "GST_DEBUG=GST_TRACER:7", f"GST_DEBUG_FILE={folder}/log") - bare
    return Result(f"the tracer, with {work}",
                  f"{ours / PUSHES:.2f} us a push, {ours / theirs:.2f} of the latency tracer's "
                  f"{theirs:.0f} us a buffer", "at most 0.2", ours <= theirs / 5)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "libgstsocscope.so").symlink_to(SOCSCOPE.with_name("libgstsocscope.so"))
        os.environ.update(GST_PLUGIN_PATH=name, GST_REGISTRY=f"{name}/registry.bin")
        results = [compare(work, pipeline, folder) for work, pipeline in PIPELINES.items()]
    finish(results)


main()
