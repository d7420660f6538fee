"""Boots an emulated board that has the static arm64 socscope."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parent.parent / "build-arm64" / "socscope"
TRACER = PROGRAM.with_name("libgstsocscope.so")


def boot(board: str, commands: list[str], **settings) -> str:
    """What the commands print; each must succeed. The settings are the environment of `run`."""
    result = subprocess.run(
        [HERE / "run", board, "\n".join(["set -e", *commands]), PROGRAM, TRACER],
        capture_output=True, text=True,
        env={**os.environ, **{name: str(value) for name, value in settings.items()}})
    if result.returncode:
        raise RuntimeError(f"the guest failed:\n{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result.stdout
