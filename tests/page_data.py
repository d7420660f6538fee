"""Unpacks the data of an HTML report, as web/unpack.js does."""

import base64
import json
import re
import zlib
from itertools import islice

from harness import run


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def data_of(page):
    """Its marks are (track, kind, begin, end)."""
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])
    bulk, packed = (zlib.decompress(base64.b64decode(data[key])) for key in ("bulk", "marks"))
    data.update(json.loads(bulk), marks=[])
    stream, end = iter(packed), 0
    for shape, step, length, size in zip(*[varints(stream)] * 4):
        end += step // 2 ^ -(step % 2)
        data["marks"].append((*data["shapes"][shape][:2], end - length, end))
        assert len(bytes(islice(stream, size))) == size
    return data


def page_data(*arguments, **options):
    return data_of(run("report", "-f", "html", *arguments, **options).stdout)
