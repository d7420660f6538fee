"""A board with a simulated Adreno GPU, which adreno_device/ plays. Its counts are invented."""

import functools
import json

from harness import REPO, preloading, run
from live import made_up_board

PRELOAD = preloading("adreno_device")
PEAK_HZ = 900e6
CHIP_IDS = {"a6xx": 0x06050002, "a7xx": 0x43050a01, "a8xx": 0x44070041}
CORES = {"a6xx": 3, "a7xx": 6, "a8xx": 8}
KGSL_IDS = {
    **dict(zip("CP RBBM PC VFD HLSQ VPC TSE RAS UCHE TP SP RB".split(), range(0xc))),
    "GBIF": 0xd, "VSC": 0x17, "CCU": 0x18, "LRZ": 0x19, "CMP": 0x1a, "UFC": 0x2b,
    **{f"BV_{name}": 0x2c + i
       for i, name in enumerate("CP PC VFD VPC TP SP UFC TSE RAS LRZ HLSQ".split())},
}


@functools.cache
def codes(chip):
    """Countables' numbers, which test_list.py checks against the kernel's generator."""
    items = json.loads(run("list", "--board", f"adreno-{chip}", "-f", "json").stdout)
    return {item["name"]: item["code"] for item in items}


def rate_of(group, code):
    """Per second, as the stand-in counts."""
    return (sum(group.encode()) + code) * 1e6


class Board:
    """`held` and `slots` give, by group, the slots that others hold and that there are."""

    def __init__(self, root, driver, chip="a7xx", fault="none", chip_id=None, held=None,
                 slots=None, switch="1"):
        self.root, self.chip = made_up_board(root), chip
        self.switch = root / "sys/class/kgsl/kgsl-3d0/perfcounter"
        self.node = root / ("dev/kgsl-3d0" if driver == "kgsl" else "dev/dri/renderD129")
        groups = json.loads((REPO / f"data/adreno-{chip}.json").read_text())["adreno"]["groups"]
        usable = {group["name"]: group["slots"] - len(group.get("reserved", []))
                  for group in groups}
        lines = [f"simulated Adreno {driver} {fault} {chip_id or CHIP_IDS[chip]:x} {self.switch}"]
        lines += [f"{name} {KGSL_IDS[name]} {count} {(held or {}).get(name, 0)}"
                  for name, count in {**usable, "GBIF": 4, **(slots or {})}.items()]
        self.node.parent.mkdir(parents=True, exist_ok=True)
        self.node.write_text("\n".join(lines) + "\n")
        if driver == "kgsl":
            self.switch.parent.mkdir(parents=True)
            self.switch.write_text(switch + "\n")
            self.switch.with_name("gpu_available_frequencies").write_text(
                f"{PEAK_HZ:.0f} 600000000 220000000 \n")
        else:
            self.node.with_name("renderD128").write_text("another vendor's GPU")

    def run(self, command, *arguments, **options):
        return run(command, "--root", self.root, *arguments, env=PRELOAD, **options)

    def stat(self, *arguments, duration="250ms"):
        return json.loads(self.run("stat", "-f", "json", "--duration", duration, *arguments).stdout)

    def refusal(self, *arguments):
        return self.run("stat", "--duration", "100ms", *arguments, status=1).stderr

    def listed(self, *arguments):
        items = json.loads(self.run("list", "-f", "json", *arguments).stdout)
        return {item["name"]: item for item in items}

    def names(self, group, count):
        return [name for name in codes(self.chip) if name.startswith(group + ".")][:count]

    def rate(self, name):
        return rate_of(name.split(".")[0], codes(self.chip)[name])
