"""Faults that invite the wrong answer, recorded live."""

import re

import pytest

from guest import decoys
from harness import report


def matches(cause, expected):
    return all(re.fullmatch(pattern, cause[key] or "") for key, pattern in expected.items())


@pytest.mark.parametrize("name", decoys.DECOYS)
def test_the_fault_is_blamed_and_not_the_decoy(name, tmp_path):
    decoy = decoys.DECOYS[name]
    lost = decoys.record(name, tmp_path)
    result = report(tmp_path / "socscope.mcap")
    findings = [finding for finding in result["findings"] if finding["kind"] == "dropped_frames"]
    assert len(lost) == decoy.cameras and all(lost.values())
    if decoy.cpus == 1:
        assert {stream["name"]: stream["dropped"] for stream in result["frame_streams"]} == lost
        assert len(findings) == len(decoy.causes)
    for expected in decoy.causes:
        assert any(matches(finding["cause"], expected) for finding in findings), findings
    # On the host's clock, a busy host adds faults of its own, but none of this kind.
    assert not any(finding["cause"]["kind"] == decoy.never for finding in findings)
    assert re.search(decoy.says, " ".join(finding["text"] for finding in findings))
