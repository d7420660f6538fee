import json
import os
import subprocess

import pytest

from harness import named, run, shared
from watching import write_tree


def doctor(root, *arguments, **options):
    return run("doctor", "--duration", "0.2", "--root", root, *arguments, **options)


def figures(root):
    result = json.loads(run("stat", "-f", "json", "--root", root, "--duration", "0.3").stdout)
    return sorted((counter["name"], str(counter["labels"]), counter.get("last"))
                  for counter in result["counters"])


def unpacked_bundle(root, tmp_path):
    doctor(root, "--bundle", tmp_path / "bundle.tar")
    (tmp_path / "copy").mkdir()
    subprocess.run(["tar", "-xf", tmp_path / "bundle.tar", "-C", tmp_path / "copy"], check=True)
    return tmp_path / "copy"


@pytest.fixture
def board(tmp_path):
    return write_tree(tmp_path / "board")


def test_it_names_the_board_and_why_a_figure_is_unknown(board):
    text = doctor(board).stdout
    assert "Made-up board" in text and "made-up,board rockchip,rk3588" in text
    assert "thermal.off-thermal" in text and "the sensor is off" in text


def test_every_source_has_a_verdict_and_a_validation(board):
    sources = json.loads(doctor(board, "-f", "json").stdout)["sources"]
    assert named(sources, "files")["state"] in ("works", "blocked")
    assert named(sources, "tegrastats")["state"] == "reader"
    assert named(sources, "ftrace")["state"] == "absent"
    assert "CONFIG_FTRACE" in named(sources, "ftrace")["remedy"]
    assert all(source["validation"] for source in sources)
    assert all(source["detail"] for source in sources if source["state"] in ("absent", "blocked"))


def test_a_switch_that_is_off_gets_its_remedy_and_stays_off(board):
    write_tree(board, {"proc/mpp_service/load": "please set load_interval first\n",
                       "proc/mpp_service/load_interval": "0\n"})
    assert "--enable" in doctor(board).stdout
    assert (board / "proc/mpp_service/load_interval").read_text() == "0\n"


def test_a_bundle_replays_and_holds_only_what_was_read(board, tmp_path):
    write_tree(board, {"etc/unrelated": "no", "sys/class/thermal/thermal_zone0/policy": "no"})
    copy = unpacked_bundle(board, tmp_path)
    assert figures(copy) == figures(board) != []
    assert not list(copy.rglob("unrelated")) + list(copy.rglob("policy"))
    assert "49.5 C" in (copy / "doctor.txt").read_text()


@pytest.mark.parametrize("name", ["imx8mp-vendor", "jetson-nano", "jetson-orin", "rk3588", "rpi5",
                                  "snapdragon-kgsl"])
def test_the_sample_boards_replay(name, tmp_path):
    board = shared(f"vectors/boards/{name}")
    doctor(board, "--bundle", f"{tmp_path}/copy/")
    assert figures(tmp_path / "copy") == figures(board) != []


def test_links_and_long_names_are_kept_inside_the_tree(board, tmp_path):
    device = "devices/platform/" + "long-name/" * 12 + "zone"
    write_tree(board, {f"sys/{device}/type": "linked\n", f"sys/{device}/temp": "61000\n"})
    (board / "sys/class/thermal/thermal_zone2").symlink_to(f"../../{device}")
    (board / "sys/class/thermal/thermal_zone3").symlink_to("thermal_zone3")
    expected = figures(board)
    (board / "sys/firmware/devicetree").mkdir(parents=True)
    (board / "proc/device-tree").rename(board / "sys/firmware/devicetree/base")
    (board / "proc/device-tree").symlink_to("/sys/firmware/devicetree/base")
    copy = unpacked_bundle(board, tmp_path)
    assert (copy / "proc/device-tree/model").read_text() == "Made-up board\0"
    assert ("thermal.linked", "{}", 61) in figures(copy) == expected


def test_a_file_that_blocks_holds_nothing_up(board, tmp_path):
    path = board / "sys/class/thermal/thermal_zone0/temp"
    path.unlink()
    os.mkfifo(path)
    copy = unpacked_bundle(board, tmp_path)
    assert (copy / path.relative_to(board)).read_text() == ""
    assert "temp: not a plain file" in (copy / "doctor.txt").read_text()


def test_a_bundle_can_be_piped(board):
    archive = doctor(board, "--bundle", "-", binary=True).stdout
    listing = subprocess.run(["tar", "-t"], input=archive, capture_output=True, check=True)
    assert b"proc/device-tree/compatible\n" in listing.stdout and not listing.stderr


def test_a_bundle_that_cannot_be_written_fails(board):
    assert "not empty" in doctor(board, "--bundle", board, status=1).stderr
    assert "No space" in doctor(board, "--bundle", "/dev/full", status=1).stderr
