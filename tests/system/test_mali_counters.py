"""Mali's counters through the real panfrost driver, against the model's log; and the ioctls.

The GPU is tests/guest/boards/gpu/model.c, so its counts are invented.
"""

import json
import subprocess

import pytest
from guest.machine import boot
from harness import REPO, named
from live import data_losses

BYTES = "MaliExtBusRdBy,MaliExtBusWrBy"
SWITCH = "/sys/module/panfrost/parameters/unstable_ioctls"
STAT = "socscope stat -f json"
GAME = "mali draw game 40 8000 500 7000 12800000 6400000"
GAME_BYTES = 40 * 12800000
# Each is run with what it writes to "out" kept.
RUNS = {
    "two clients": f"{STAT} --enable -M {BYTES} -o out -- sh -c "
                   f"'{GAME} & mali draw ui 10 40000 500 3000 1600000 800000; wait'",
    "a burst": f"{STAT} --enable -M {BYTES} -o out -- mali draw blit 1 0 0 900 3200000 3200000",
    "long period": f"{STAT} --enable --period 20s -M {BYTES},mali.busy -o out -- "
                   "mali draw slow 16 400000 0 400000 64000000 32000",
    "switched off": f"! {STAT} -M {BYTES} true 2>out",
    "fragments": f"{STAT} --enable -o out -- {GAME}",
    "vertices": f"{STAT} --enable -o out -- mali draw game 40 8000 7000 500",
    "light": f"{STAT} --enable -o out -- mali draw ui 10 40000 500 3000",
    "second reader": f"{STAT} --enable -e mali -o first -- sh -c '! {STAT} -M {BYTES} true 2>out'",
    "stopped": f"{STAT} --enable -e MaliGPUActiveCy -o out -- sh -c "
               "'kill -STOP $PPID; mali draw slow 16 400000 0 400000; kill -CONT $PPID; sleep 0.5'",
    "reset": f"{STAT} --enable -M {BYTES} -o out -- sh -c "
             f"'mali draw hang 1 0 0 900000; sleep 1.5; {GAME}'",
    "switch": f"cp {SWITCH} out",
}
COUNTED = list(RUNS)[:3]


def run_all(names, model):
    """For each run, what it wrote and the bytes that the model says were read and written."""
    moved = "awk '/^job/ { r += $8; w += $9 } END { printf \"%.0f %.0f\\n\", r, w }'"
    commands = [f"({RUNS[name]}) >log 2>&1 || {{ cat log; exit 1; }}; echo @@run;"
                f"{moved} /sys/kernel/debug/mali_truth; cat out" for name in names]
    results, before = {}, [0, 0]
    for name, part in zip(names, boot("gpu", commands, GPU_MODEL=model).split("@@run\n")[1:]):
        first, output = part.split("\n", 1)
        totals = [int(each) for each in first.split()]
        results[name] = (json.loads(output) if output.startswith("{") else output,
                         [now - then for now, then in zip(totals, before)])
        before = totals
    return results


@pytest.fixture(scope="module")
def runs():
    return run_all(RUNS, "cores=0xb slices=2")


def assert_bytes(runs):
    for name in COUNTED:
        result, truth = runs[name]
        assert min(truth) > 0 and data_losses(result) == []
        assert [named(result["counters"], each)["total"] for each in BYTES.split(",")] == (
            pytest.approx(truth, rel=0.01)), name


def test_bytes_are_the_models(runs):
    assert_bytes(runs)


@pytest.mark.parametrize("model", ["cores=0x1 slices=1", "cores=0x80050006 slices=5"])
def test_bytes_are_the_models_on_other_gpus(model):
    assert_bytes(run_all(COUNTED, model))


def test_the_switch_is_left_off(runs):
    assert "add --enable" in runs["switched off"][0] and runs["switch"][0].strip() == "N"


def test_what_bounds_the_gpu(runs):
    assert {name: [bound["limits"] for bound in runs[name][0]["bounds"]]
            for name in ("fragments", "vertices", "light")} == {
        "fragments": [["fragment"]], "vertices": [["geometry"]], "light": []}
    assert named(runs["fragments"][0]["counters"], "MaliCoreUtil")["mean"] == pytest.approx(100)


def test_a_second_reader_is_refused(runs):
    assert "another program holds" in runs["second reader"][0]


def test_a_saturated_counter_is_a_loss(runs):
    result, _ = runs["stopped"]
    assert ["maximum" in loss["reason"] for loss in data_losses(result)] == [True]
    assert named(result["counters"], "MaliGPUActiveCy")["coverage"] < 0.1


def test_counting_goes_on_after_a_reset(runs):
    result, _ = runs["reset"]
    assert ["after a reset" in loss["reason"] for loss in data_losses(result)] == [True]
    assert named(result["counters"], "MaliExtBusRdBy")["total"] == pytest.approx(GAME_BYTES, 0.01)


# panfrost's are the kernel's own. kbase's are from its uapi headers, which no distribution has.
CLAIMS = {
    "PANFROST_GET_PARAM": "DRM_IOCTL_PANFROST_GET_PARAM",
    "PANFROST_PERFCNT_ENABLE": "DRM_IOCTL_PANFROST_PERFCNT_ENABLE",
    "PANFROST_PERFCNT_DUMP": "DRM_IOCTL_PANFROST_PERFCNT_DUMP",
    "(int)PANFROST_PARAM_PRODUCT": "DRM_PANFROST_PARAM_GPU_PROD_ID",
    "(int)PANFROST_PARAM_CORE_MASK": "DRM_PANFROST_PARAM_SHADER_PRESENT",
    "(int)PANFROST_PARAM_L2_FEATURES": "DRM_PANFROST_PARAM_L2_FEATURES",
    "(int)PANFROST_PARAM_MEM_FEATURES": "DRM_PANFROST_PARAM_MEM_FEATURES",
    "KBASE_VERSION_JM": 0xc0048000, "KBASE_VERSION_CSF": 0xc0048034, "KBASE_SET_FLAGS": 0x40048001,
    "KBASE_GET_PROPERTIES": 0x40108003, "KBASE_VINSTR_SETUP": 0x40148008,
    "KBASE_KINSTR_SETUP": 0xc0108039, "VINSTR_BUFFER_SIZE": 0x8004be01, "VINSTR_DUMP": 0x4004be10,
    "VINSTR_GET": 0x8010be20, "VINSTR_PUT": 0x4010be21, "KINSTR_COMMAND": 0x4010bf00,
    "KINSTR_GET": 0x8010bf01, "KINSTR_PUT": 0x4010bf10, "sizeof(struct kinstr_request)": 32,
    **{f"offsetof({kind}, {member})": offset for kind, members in {
        "struct panfrost_param": {"value": "offsetof(struct drm_panfrost_get_param, value)"},
        "struct kbase_properties": {"size": 8},
        "struct vinstr_setup": {"front_end": 4, "core": 8, "tiler": 12, "memory": 16},
        "struct vinstr_buffer": {"index": 12},
        "union kinstr_setup": {"in.item_size": 4, "in.requests": 8, "out.map_size": 4},
        "struct kinstr_request": {"mode": 8, "enable.block": 8, "enable.set": 9, "enable.mask": 16},
        "struct kinstr_metadata": {"sample.end_ns": 16, "sample.flags": 40, "block.type": 8,
                                   "block.offset": 16},
        "struct kinstr_command": {"tag": 8},
        "struct kinstr_access": {"offset": 8},
    }.items() for member, offset in members.items()},
}


@pytest.mark.parametrize("compiler", ["aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc"])
def test_ioctl_numbers_and_layouts(compiler):
    def compile_claims(claims):
        return subprocess.run(
            [compiler, "-fsyntax-only", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64", "-xc",
             "-include", REPO / "src/source/mali_gpu/abi.h", "-include", "drm/panfrost_drm.h", "-"],
            input="\n".join(f'_Static_assert({ours} == {theirs}, "");'
                            for ours, theirs in claims.items()),
            capture_output=True, text=True).stderr

    assert compile_claims(CLAIMS) == ""
    assert "static assertion failed" in compile_claims({"VINSTR_GET": 0x8020be20})
