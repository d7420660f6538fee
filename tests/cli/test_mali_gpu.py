"""The three live paths of the Mali GPU source, against the stand-in of tests/mali_gpu.py."""

import json

import pytest
from harness import report, run, write
from live import data_losses, made_up_board
from mali_gpu import BEAT_BYTES, CORE, FRONT_END, MEMORY, PEAK_HZ, TILER, Board, counters

PANFROST, VINSTR, KINSTR = "panfrost", "11.31", "11.40"
every_path = pytest.mark.parametrize("driver", [PANFROST, VINSTR, KINSTR])
BYTES = "MaliExtBusRdBy,MaliExtBusWrBy"
WORDS = {"MaliGPUActiveCy": (FRONT_END, 6), "MaliTilerActiveCy": (TILER, 4),
         "MaliExtBusRdBt": (MEMORY, 32), "MaliCoreActiveCy": (CORE, 26)}


def assert_counts(board, result):
    """Each total is of the same time, whatever that was."""
    found = counters(result)
    seconds = found["MaliGPUActiveCy"]["total"] / board.rate(FRONT_END, 6)
    assert seconds > 0
    assert {name: item["total"] for name, item in found.items()} == pytest.approx(
        {name: board.rate(*word) * seconds for name, word in WORDS.items()})


@every_path
@pytest.mark.parametrize("cores, slices", [(0x1, 1), (0x8000000000050005, 4)])
def test_blocks_are_summed_and_holes_skipped(tmp_path, driver, cores, slices):
    board = Board(tmp_path, driver, cores=cores, slices=slices)
    result = board.stat("-e", ",".join(WORDS), "--period", "5ms")
    assert_counts(board, result)
    assert data_losses(result) == []


@pytest.mark.parametrize("version, model, reader", [
    ("11.36", "G57", "vinstr"), ("11.37", "G57", "kinstr_prfcnt"), ("1.16", "G610", "vinstr"),
    ("1.17", "G610", "kinstr_prfcnt"), ("1.14", "G715", "kinstr_prfcnt")])
def test_the_version_of_kbase_chooses_the_reader(tmp_path, version, model, reader):
    board = Board(tmp_path, version, model)
    found = counters(board.stat("-M", BYTES))
    assert found["MaliExtBusRdBy"]["method"] == f"kbase ({reader})"
    assert [found[name]["rate"] for name in BYTES.split(",")] == pytest.approx(
        [BEAT_BYTES * board.rate(MEMORY, word) for word in (32, 47)])


def test_a_capture_gives_the_same_and_names_the_gpu_as_a_master(tmp_path):
    board = Board(tmp_path, KINSTR)
    board.run("record", "-e", "mali", "--duration", "20ms", "-o", tmp_path / "gpu.mcap")
    found = counters(report(tmp_path / "gpu.mcap"))
    assert found["mali.busy"]["mean"] == pytest.approx(100 * board.rate(FRONT_END, 6) / PEAK_HZ)
    assert "The heaviest memory traffic was GPU's" in run("report", tmp_path / "gpu.mcap").stdout


@pytest.mark.parametrize("driver, fault, cause", [
    (PANFROST, "reset", "after a reset"), (KINSTR, "reset", "after a reset"),
    (PANFROST, "saturated", "maximum"), (VINSTR, "saturated", "maximum")])
def test_a_spoilt_sample_is_a_loss_and_counting_goes_on(tmp_path, driver, fault, cause):
    board = Board(tmp_path, driver, fault=fault)
    result = board.stat("-e", ",".join(WORDS), "--period", "10ms", duration="400ms")
    assert_counts(board, result)
    assert [cause in loss["reason"] for loss in data_losses(result)] == [True]
    assert 0 < counters(result)["MaliGPUActiveCy"]["coverage"] < 0.9


def test_panfrosts_switch_needs_enable_and_is_put_back(tmp_path):
    board = Board(tmp_path, PANFROST, switch="N")
    assert "add --enable" in (message := board.refusal("-M", BYTES)) and "taints" in message
    result = board.stat("--enable")
    assert counters(result)["MaliExtBusRdBy"]["total"] > 0
    assert any("taints the kernel" in note["text"] for note in result["notes"])
    assert board.switch.read_text().strip() == "N"


@pytest.mark.parametrize("arguments", [(), ("-e", "thermal.soc")])
def test_the_gpu_is_not_opened_unless_it_is_asked_for(tmp_path, arguments):
    board = Board(tmp_path, KINSTR)
    board.node.write_text("no ioctl would work on this")
    result = board.stat(*arguments)
    notes = [note["text"] for note in result["notes"] if note["source"] == "mali_gpu"]
    assert not counters(result)
    assert ["--enable" in note for note in notes] == ([] if arguments else [True])


def test_a_wide_glob_does_without_counters_that_are_off(tmp_path):
    board = Board(tmp_path, PANFROST, switch="N")
    both = "[mt][ah][le][ir][em][xa][tl][b.]*"  # MaliExtBus... and thermal.soc
    assert [each["name"] for each in board.stat("-e", both)["counters"]] == ["thermal.soc"]
    assert "add --enable" in board.refusal("-e", "Mali*")


def test_a_second_reader_is_told_of_the_first(tmp_path):
    board = Board(tmp_path, PANFROST, fault="rival")
    assert "another program holds" in board.refusal("-M", BYTES)
    assert any("another program holds" in note["text"] for note in board.stat("--enable")["notes"])


@pytest.mark.parametrize("driver, options, cause", [
    (PANFROST, {"model": "T860"}, "Midgard"), ("10.6", {}, "before r21"),
    ("1.30", {"model": "G725"}, "Mali-G725 are not built in; --describe"),
    ("1.30", {"gpu_id": 0x0f000007_f0000000}, "product id 0xf007 is not known; --describe")])
def test_a_gpu_that_cannot_be_read_says_why(tmp_path, driver, options, cause):
    assert cause in Board(tmp_path, driver, **options).refusal("-e", "mali")


def test_names_of_other_gpus_say_so(tmp_path):
    board = Board(tmp_path / "g610", "1.20", "G610")
    assert "this GPU is a Mali-G610" in board.refusal("-M", "MaliNonFragQueueUtil")
    assert "'ARM_Mali-G610_GPU_ACTIVE'?" in board.refusal("-e", "ARM_Mali-G52_GPU_ACTIVE")
    assert [item["available"] for item in board.listed("MaliALUUtil")] == [True]
    bare = made_up_board(tmp_path / "bare")
    assert "no Mali GPU" in run("stat", "--root", bare, "-M", BYTES, "true", status=1).stderr


def test_doctor_tells_the_gpu_and_how_it_was_validated(tmp_path):
    def verdict(board):
        result = board.run("doctor", "-f", "json", "--duration", "10ms", status=(0, 1))
        (found,) = [each for each in json.loads(result.stdout)["sources"]
                    if each["name"] == "mali_gpu"]
        return str(found)

    text = verdict(Board(tmp_path / "a", "1.20", "G610"))
    assert "Mali-G610 with 3 cores and 2 L2 slices" in text and "stand-in" in text
    board = Board(tmp_path / "b", PANFROST, switch="N")
    assert "taints the kernel" in verdict(board)
    link = board.root / "sys/class/drm/renderD129/device/driver"
    link.unlink()
    link.symlink_to("panthor")
    assert "panthor driver gives no access" in verdict(board)


def test_a_board_file_can_describe_a_new_gpu(tmp_path):
    board = Board(tmp_path, "1.30", gpu_id=0x0f000007_f0000000)
    path = write(tmp_path / "new.json", {
        "socscope_board": 1, "symbols": {"mali.model": {"0xf007": "G9"}},
        "mali": [{"gpus": "G9", "block": "core", "shift": 3, "words": ["FIRST=99 SECOND"]}],
        "items": [{"source": "mali_gpu", "compat": "G9", "items": [
            {"name": "second", "word": "MISSING SECOND"},
            {"name": "per_core", "formula": "second / #shader_cores"}]}]})
    assert run("check", path).stdout == ""
    found = counters(board.stat("--describe", path, "-M", "per_core"))
    assert found["per_core"]["rate"] == pytest.approx(8 * board.rate(CORE, 100) / 3)
