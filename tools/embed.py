#!/usr/bin/env python3
"""embed.py SYMBOL OUTPUT FILE...: writes the files as a C table (base/embedded.h)."""

import json
import sys
import zlib
from pathlib import Path


def text(data: bytes) -> str:
    escaped = "".join(f"\\{byte:03o}" for byte in data)
    return f'{{ "{escaped}", {len(data)} }}'


def outline(path: Path) -> bytes:
    if path.suffix != ".json":
        return b""
    members = {key: value if key == "compatible" or key.startswith("for_") else 0
               for key, value in json.loads(path.read_bytes()).items()}
    return json.dumps(members, separators=(",", ":")).encode()


def main(symbol: str, output: str, *files: str) -> None:
    source = f'#include "base/embedded.h"\n\nconst struct embedded_file {symbol}[] = {{\n'
    for path in map(Path, files):
        data = path.read_bytes()
        source += (f'{{ "{path.name}", {text(outline(path))},\n'
                   f'{text(zlib.compress(data, 9))}, {len(data)} }},\n')
    Path(output).write_text(source + "{ 0 },\n};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
