"""@mcap/core, the format's own reader, as the judge of our captures."""

import json
import subprocess
import zlib
from pathlib import Path

import pytest

import mcap
from harness import run

HERE = Path(__file__).parent


@pytest.fixture(scope="module", autouse=True)
def packages():
    if not (HERE / "node_modules" / "@mcap" / "core").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=HERE, check=True)


def judge(path):
    return subprocess.run(["node", HERE / "read_mcap.js", path], capture_output=True, text=True)


def read(path):
    result = judge(path)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert found["done"] and found["profile"] == "socscope"
    assert 0 not in found["checksums"]  # which would mean "not given"
    assert found["data_end"][1] == zlib.crc32(path.read_bytes()[:found["data_end"][0]])
    assert len(set(found["chunks"])) == 1
    assert sorted(found["indexed"]) == found["streamed"]
    assert found["message_count"] == len(found["streamed"]) > 0
    for channel in found["channels"]:
        assert channel["messages"] == sum(item[1] == channel["id"] for item in found["streamed"])
    return found


def test_a_live_recording(tmp_path):
    run("record", "--duration", "1.2s", "-o", tmp_path / "live.mcap")
    found = read(tmp_path / "live.mcap")
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert found["chunks"][0] >= 2
    assert found["channels"][0]["encoding"] == "clocks/1"
    assert {channel["metadata"]["timebase"] for channel in found["channels"]} == {boot_id}


def test_an_export_of_several_chunks_holds_every_byte(tmp_path):
    payloads = [b"\0" + bytes([index % 251]) * 1000 for index in range(3000)]
    messages = [mcap.message(1 + index % 2, index, 10**9 + index, payload)
                for index, payload in enumerate(payloads)]
    (tmp_path / "in.mcap").write_bytes(mcap.capture(
        mcap.stream(1, name="caf%E9"), mcap.stream(2), mcap.chunk(b"".join(messages))))
    run("export", "-f", "mcap", "-o", tmp_path / "out.mcap", tmp_path / "in.mcap")
    found = read(tmp_path / "out.mcap")
    assert found["chunks"][0] == 3
    assert [bytes.fromhex(item[3]) for item in found["streamed"][1:]] == payloads
    assert found["channels"][1]["metadata"]["name"] == "caf%E9"


def test_the_judge_notices_a_wrong_checksum(tmp_path):
    data = bytearray(run("record", "-o", "-", "true", binary=True).stdout)
    data[mcap.records(data, mcap.CHUNK)[0].start + 33] ^= 1
    (tmp_path / "bad.mcap").write_bytes(data)
    assert "CRC" in judge(tmp_path / "bad.mcap").stderr
