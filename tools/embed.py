#!/usr/bin/env python3
"""embed.py SYMBOL OUTPUT FILE...: writes the files as a C table (base/embedded.h)."""

import sys
from pathlib import Path


def literal(data: bytes) -> str:
    plain = set(range(32, 127)) - set(b'"\\?')
    lines = (
        "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in line)
        for line in data.splitlines(keepends=True)
    )
    return "\n".join(f'"{line}"' for line in lines) or '""'


def main(symbol: str, output: str, *files: str) -> None:
    source = f'#include "base/embedded.h"\n\nconst struct embedded_file {symbol}[] = {{\n'
    for path in map(Path, files):
        data = path.read_bytes()
        source += f'{{ "{path.name}", {{\n{literal(data)},\n{len(data)} }} }},\n'
    Path(output).write_text(source + "{ 0 },\n};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
