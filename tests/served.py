"""Character devices that a test plays, by way of served_device/served_device.c."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import threading
from types import SimpleNamespace

from harness import PROGRAM, preloading

PRELOAD = preloading("served_device")
OPEN, READ, SEEK = range(3)


class ServedDevice:
    """Subclasses give read(), and may give open() and seek(). Each may raise OSError.

    Those are called with `lock` held, so a test that holds it changes the device at one stroke.
    """

    def __init__(self, path):
        self.lock = threading.Condition(threading.RLock())
        self.empty_reads = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self.listener = socket.socket(socket.AF_UNIX)
        folder = os.open(path.parent, os.O_PATH)  # the whole path may be too long for an address
        self.listener.bind(f"/proc/self/fd/{folder}/{path.name}")
        os.close(folder)
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def open(self, reader, flags):
        pass

    def seek(self, reader, whence):
        pass

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.listener.accept()
                threading.Thread(target=self.serve, args=(connection,), daemon=True).start()

    def serve(self, connection):
        reader = SimpleNamespace(position=0)
        handlers = {OPEN: self.open, READ: self.read, SEEK: self.seek}
        with connection, contextlib.suppress(OSError):
            while question := connection.recv(8, socket.MSG_WAITALL):
                request, argument = struct.unpack("ii", question)
                with self.lock:
                    try:
                        data = handlers[request](reader, argument) or b""
                        answer = len(data)
                    except OSError as error:
                        data, answer = b"", -error.errno
                    self.empty_reads += request == READ and not data
                    self.lock.notify_all()
                connection.sendall(struct.pack("i", answer) + data)

    def wait_until_drained(self, times=2):
        """Until reads have come back empty that often, which also lets that many polls pass."""
        with self.lock:
            goal = self.empty_reads + times
            assert self.lock.wait_for(lambda: self.empty_reads >= goal, 30), "nothing reads it"


@contextlib.contextmanager
def measuring(device, root, *arguments):
    """Runs socscope for as long as the block lasts. Its JSON then appears as `.report`."""
    outcome = SimpleNamespace()
    with subprocess.Popen([PROGRAM, *map(str, arguments), "--root", root],
                          env={**os.environ, **PRELOAD}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            device.wait_until_drained()
            yield outcome
        finally:
            process.terminate()
            output, outcome.stderr = process.communicate(timeout=30)
    assert process.returncode == 0, outcome.stderr
    outcome.report = json.loads(output) if output.startswith("{") else None
