"""Small traces and logs with what the stored samples lack: stacks, disks, printk, rarer events."""

import struct

import mcap
from made_perf_data import HEADER_PAGE, SWITCH_FORMAT, TEXT, longs
from made_traces import MS, trace_line, words

KALLSYMS = (f"{TEXT:x} T _stext\n{TEXT + 16:x} T schedule\n{TEXT + 64:x} t poll\t[acme]\n"
            f"{TEXT + 96:x} d data\n").encode()
MAPS = b"1000-3000 r-xp 00001000 fe:01 12    /lib/a b.so (deleted)\n3000-4000 rw-p 0 0:0 0\n"
JOB = "sched_job=9, timeline=gfx, context=5, seqno=1"
SWITCH = "prev_comm=a prev_pid={} prev_prio=9 prev_state=D ==> next_comm=b next_pid={} next_prio=9"
EVENTS = [
    ("sched_switch", SWITCH.format(0, 7)), ("block_bio_queue", "179,0 WS 8 + 16 [a]"),
    ("writeback_dirty_folio", "bdi 179:0: ino=12 index=64"), ("sched_switch", SWITCH.format(7, 0)),
    ("irq_handler_entry", "irq=3 name=mmc0"), ("irq_handler_exit", "irq=3 ret=handled"),
    ("softirq_entry", "vec=4 [action=BLOCK]"), ("block_rq_complete", "179,0 W () 8 + 16 [0]"),
    ("hrtimer_expire_entry", "hrtimer=1 function=hrtimer_wakeup now=1"),
    ("sched_wakeup", "comm=a pid=7 prio=9 success=1 target_cpu=000"), ("softirq_exit", "vec=4"),
    ("sched_blocked_reason", "pid=7 iowait=1 caller=io_schedule+0x1/0x2"),
    ("sched_migrate_task", "comm=a pid=7 prio=9 orig_cpu=0 dest_cpu=1"),
    ("sched_wakeup_new", "comm=c pid=8 prio=9 target_cpu=000"),
    ("suspend_resume", "machine_suspend[3] begin"), ("console", "[ 1.000000] GPU Fault 3"),
    ("amdgpu_cs_ioctl", JOB), ("amdgpu_sched_run_job", JOB),
    ("dma_fence_signaled", "driver=amd_sched timeline=gfx context=5 seqno=1"),
    ("drm_vblank_event_queued", "file=ffff01, crtc=0, seq=2"),
    ("rtcpu_nvcsi_intr", "tstamp:9 class:GLOBAL type:PHY_INTR0 phy:0 cil:0 st:0 vc:0 status:0x44"),
]
LOGS = [
    "<4>[    1.000000][  T1] GPU Fault 3\nkern  :warn  : [2.000000 <0.000100>] a\n"
    "4,1,3000000,-;GPU Fault\n KEY=a\nJan  1 00:00:04 b kernel: [ 4.000000] \033[33mGPU Fault\n"
    "[ 0.000000] Linux version 6\n",
    '{\n "time": 1.000000,\n "msg": "GPU Fault 3"\n},\n',
    "[Fri Jan 15 08:00:00 2027] GPU Fault\n2027-01-15T08:00:01,000000+00:00 GPU Fault\n"
    "[Jan15 08:00] a\n[  +0.000100] GPU Fault\n01-15 08:00:02.123  0  0 W GPU Fault\n",
]
# For each flag of source/tracepoints/page_packet.h that has lines in place of a page.
LISTS = {2: "7 a\n", 4: "7 6\n", 8: "0 video0 unicam\n", 16: f"{TEXT + 20:x} poll [acme]\n",
         32: "cgroup 1000 10000 /a\n7\n"}


def text():
    return ("# tracer: nop\n" + "".join(trace_line(at * MS, *event)
                                        for at, event in enumerate(EVENTS))).encode()


def event_format(name, number, *fields):
    return f"name: {name}\nID: {number}\nformat:\n".encode() + "".join(
        f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:{int(field[:4] == 'int ')};\n"
        for field, offset, size in (("int common_pid", 4, 4), *fields)).encode() + b"print fmt:\n"


def page():
    def event(number, body):
        return words(100 << 5 | len(body) // 4 + 2) + struct.pack("<HHi", number, 0, 7) + body

    def switch(previous, following):
        return event(300, struct.pack("<16siiq16sii", b"a", previous, 9, 2, b"b", following, 9))

    events = (switch(0, 7) + event(2, longs(1, TEXT) + words(5, 0, 0) + b"abc\0")
              + event(3, words(179 << 20, 8) + b"WS\0\0") + switch(7, 0)
              + event(1, words(2, 0) + longs(TEXT + 20, TEXT + 70)))
    return longs(MS, len(events)) + events


def trace_dat():
    """Version 6, with the kernel's symbols and the formats of trace_printk()."""
    formats = [
        SWITCH_FORMAT,
        event_format("kernel_stack", 1, ("int size", 8, 4), ("unsigned long caller[8]", 16, 64)),
        event_format("bprint", 2, ("unsigned long ip", 8, 8), ("const char * fmt", 16, 8),
                     ("u32 buf[]", 24, 0)),
        event_format("block_bio_queue", 3, ("dev_t dev", 8, 4), ("unsigned int nr_sector", 12, 4),
                     ("char rwbs[4]", 16, 4))]
    head = (b"\x17\x08\x44tracing6\0\0\x08" + words(4096) + b"header_page\0"
            + longs(len(HEADER_PAGE)) + HEADER_PAGE + b"header_event\0" + longs(0) + words(0, 1)
            + b"a\0" + words(len(formats)) + b"".join(longs(len(each)) + each for each in formats)
            + mcap.sized(KALLSYMS) + mcap.sized(f'0x{TEXT:x} : "%d %pS %s\\n"\n') + longs(0)
            + words(1) + b"flyrecord\0")
    return (head + longs(len(head) + 16, 4096)) + page().ljust(4096, b"\0")


def list_packets():
    """For the first stream, in the form that targets.c describes."""
    return [b"\1" + longs(2 * MS) + b"\0" + words(0, flag) + lines.encode()
            for flag, lines in LISTS.items()]
