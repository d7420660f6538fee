"""A board with a simulated Mali GPU, which mali_device/ plays. Its counts are invented."""

import json

from harness import preloading, run, write
from live import made_up_board

PRELOAD = preloading("mali_device")
PEAK_HZ = 800e6
BEAT_BYTES = 16
FRONT_END, TILER, MEMORY, CORE = range(4)
IDS = {"G31": 0x7093, "G51": 0x7090, "G52": 0x7212, "G71": 0x6000, "G72": 0x6221, "G76": 0x7211,
       "G57": 0x9093, "G77": 0x9000, "G78": 0x9202, "G610": 0xa867, "G710": 0xa862,
       "G715": 0xb802, "G720": 0xc800, "G725": 0xd800, "T860": 0x860}
# Every word has a rate of its own, for each instance of its block and each microsecond.
DISTINCT = {(block, word): 4 * (word * 37 % 128) + block + 1
            for block in range(4) for word in range(4, 128)}


class Board:
    """`driver` is "panfrost", or kbase's version: 11.x with a job manager, and else 1.x."""

    def __init__(self, root, driver, model="G52", cores=0xb, slices=2, rates=None, fault="none",
                 switch="Y", gpu_id=None):
        self.root, self.rates = made_up_board(root), rates or DISTINCT
        self.instances = [1, 1, slices, bin(cores).count("1")]
        self.switch = root / "sys/module/panfrost/parameters/unstable_ioctls"
        panfrost = driver == "panfrost"
        self.node = root / ("dev/dri/renderD129" if panfrost else "dev/mali0")
        device = root / "sys/class" / ("drm/renderD129" if panfrost else "misc/mali0") / "device"
        write(self.node,
              f"simulated Mali {'panfrost 1.2' if panfrost else 'kbase ' + driver} "
              f"{gpu_id or IDS[model] << 16:x} {cores:x} {slices} {fault} {self.switch}\n"
              + " ".join(str(self.rates.get((block, word), 0))
                         for block in range(4) for word in range(128)))
        write(device / "devfreq/gpu/available_frequencies", f"200000000 {PEAK_HZ:.0f} 400000000\n")
        if panfrost:
            (device / "driver").symlink_to("../../bus/platform/drivers/panfrost")
            write(self.switch, switch + "\n")
            write(self.node.with_name("renderD128"), "another vendor's GPU")

    def run(self, command, *arguments, **options):
        return run(command, "--root", self.root, *arguments, env=PRELOAD, **options)

    def stat(self, *arguments, duration="20ms"):
        return json.loads(self.run("stat", "-f", "json", "--duration", duration, *arguments).stdout)

    def refusal(self, *arguments):
        return self.run("stat", "--duration", "20ms", *arguments, status=1).stderr

    def listed(self, *arguments):
        return json.loads(self.run("list", "-f", "json", *arguments).stdout)

    def rate(self, block, word):
        """Per second, over all instances."""
        return self.rates[block, word] * self.instances[block] * 1e6


def counters(result):
    return {item["name"]: item for item in result["counters"] if item["source"] == "mali_gpu"}
