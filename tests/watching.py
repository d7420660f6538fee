"""For the tests of top, doctor and serve: a made-up board, and a server on loopback."""

import contextlib
import http.client
import re
import subprocess

from harness import PROGRAM, tree

RK3588 = {
    "proc/device-tree/compatible": "made-up,board\0rockchip,rk3588\0",
    "proc/device-tree/model": "Made-up board\0",
    "sys/class/devfreq/fb000000.gpu/cur_freq": "600000000\n",
    "sys/class/devfreq/fb000000.gpu/load": "23@600000000Hz\n",
    "sys/class/devfreq/fdab0000.npu/cur_freq": "1000000000\n",
    "sys/kernel/debug/rknpu/load": "NPU load:  Core0: 90%, Core1:  7%, Core2: 38%,\n",
    "sys/class/thermal/thermal_zone0/type": "soc-thermal\n",
    "sys/class/thermal/thermal_zone0/temp": "49500\n",
    "sys/class/thermal/thermal_zone1/type": "off-thermal\n",
    "sys/class/thermal/thermal_zone1/temp": "-256000\n",
}
GPU_LOAD = "sys/class/devfreq/fb000000.gpu/load"


def write_tree(root, files=RK3588):
    return tree(root, files)


def overwrite(path, text):
    """In place, as a driver's file changes: a reader that holds it open never finds it empty."""
    with open(path, "r+") as file:
        file.write(text)


@contextlib.contextmanager
def serving(*arguments, program=(PROGRAM,), **options):
    """The port of a server, which must end cleanly."""
    with subprocess.Popen([*program, "serve", "--listen", "0", *map(str, arguments)],
                          stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            line = process.stderr.readline()
            yield int(re.fullmatch(r"socscope: serving http://127.0.0.1:(\d+)/metrics\n", line)[1])
        finally:
            process.terminate()
            try:
                errors = process.communicate(timeout=30)[1]
            finally:
                process.kill()
        assert process.returncode == 0, errors


def fetch(port, path="/metrics", method="GET", **options):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as link:
        link.request(method, path, **options)
        response = link.getresponse()
        return response.status, response.read().decode()


def values(page, name, **labels):
    """Those of the metric socscope_NAME that have these labels."""
    return [float(value) for found, value in
            re.findall(rf"^socscope_{name}(\{{.*\}})? (\S+)$", page, re.M)
            if all(f'{key}="{text}"' in found for key, text in labels.items())]
