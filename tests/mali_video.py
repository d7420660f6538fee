"""Writes Mali video firmware logs, and stands in for the drivers' debugfs files."""

import errno
import os
import struct
import time

from served import ServedDevice

MV500, MVX = b"LEVM", b"LXVM"
MESSAGE, INPUT, OUTPUT, RPC = range(4)
DOWN, UP = 0, 1
FRAME, BITSTREAM = 3001, 3002
SESSION = 0xffff000012340080


class Log:
    """Each method returns one record, a millisecond after the last; or at the present time."""

    def __init__(self, magic=MVX, now_ns=1_700_000_000 * 10**9):
        self.magic, self.now_ns = magic, now_ns

    def record(self, kind, body):
        if self.now_ns:
            self.now_ns += 10**6
        seconds, ns = divmod(self.now_ns or time.time_ns(), 10**9)
        header = self.magic + struct.pack("<HBBQQ", len(body), kind, 3, seconds, ns)
        return header + body + b"\xa5" * (-len(body) % 4)

    def text(self, text, session=SESSION):
        return self.record(0, f"{session:x} {text}".encode())

    def firmware(self, session=SESSION):
        if self.magic == MV500:
            return self.record(2, struct.pack("<IIQ", 180, 0, session) + bytes(180))
        return self.record(2, struct.pack("<Q", session + 0x1000) + bytes(180))

    def message(self, channel, direction, code, payload=b"", session=SESSION, major=2, depth=None,
                size=None):
        body = struct.pack("<BBBBQHH", 0, major, channel, direction, session, code,
                           len(payload) if size is None else size) + payload
        if depth is not None:
            body += bytes(-len(body) % 4) + struct.pack("<HHQI", 16000, 12, 0, depth)
        return self.record(1, body)

    def report(self, parse=(1000, 2875), pipe=(3000, 21750), cores=(0, 1), **options):
        """By default 0.1 ms of parsing and 1 ms in the pipe, at 300 MHz."""
        words = (3, 0, *parse, 0, *pipe, 0, *cores, 8000, 0, 0, 5000, 3000, 100, 0, 0, 0)
        return self.message(MESSAGE, UP, 2016, struct.pack("<19I", *words), **options)

    def decode_frame(self, report=True, **options):
        return b"".join([
            self.message(INPUT, DOWN, BITSTREAM, bytes(40), **options),
            self.message(OUTPUT, DOWN, FRAME, bytes(72), **options),
            self.report(**options) if report else b"",
            self.message(INPUT, UP, BITSTREAM, bytes(40), **options),
            self.message(OUTPUT, UP, FRAME, bytes(72), **options),
        ])


class Driver(ServedDevice):
    """The ring and its switches. What it logs depends on the switches, as a driver's does."""

    def __init__(self, root, magic=MVX, folder=None, ring_size=65536):
        folder = folder or ("mve" if magic == MV500 else "amvx/log")
        self.home = root / "sys/kernel/debug" / folder
        self.log = Log(magic, now_ns=None)
        self.ring_size, self.written = ring_size, b""
        self.open_error = self.read_error = None
        self.set("firmware_interface/drain", "ram0")
        self.set("firmware_interface/severity", "3")
        self.set("session/drain", "dmesg")
        self.set("session/severity", "2")
        if magic == MVX:
            self.set("perf/enable", "2")
        super().__init__(self.home / "drain/ram0/msg")

    def set(self, switch, value):
        path = self.home / "group" / switch
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(value + "\n")

    def switches(self):
        return {f"{path.parent.name}/{path.name}": path.read_text().strip()
                for path in self.home.glob("group/*/*")}

    def write(self, records):
        with self.lock:
            self.written += records

    def play_session(self, frames, session=SESSION):
        switches = self.switches()
        marked = switches["session/drain"] == "ram0" and int(switches["session/severity"]) >= 3
        reports = switches.get("perf/enable") in ("1", "3")
        opened, closed = (("Session created.", "Session destroyed.") if self.log.magic == MV500
                          else ("v4l2: Open device. id=0.", "Destroy session."))
        self.write(self.log.text(opened, session) * marked + self.log.firmware(session))
        for _ in range(frames):
            self.write(self.log.decode_frame(reports, session=session))
        self.write(self.log.text(closed, session) * marked)

    def open(self, reader, flags):
        if self.open_error:
            raise OSError(self.open_error, "refused")
        reader.blocks = not flags & os.O_NONBLOCK

    def read(self, reader, size):
        if self.read_error:
            raise OSError(self.read_error, "gone")
        start = max(reader.position, len(self.written) - self.ring_size)
        data = self.written[start:start + size]
        reader.position = start + len(data)
        if not data and self.log.magic == MVX:
            raise OSError(errno.EDEADLK if reader.blocks else errno.EAGAIN, "nothing new")
        return data
