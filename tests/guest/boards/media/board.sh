#!/usr/bin/env bash
# shellcheck disable=SC2154 # `run` sets the variables
# A camera, a converter, codecs, a display and a slow disk, with programs that use them, on one CPU
# in virtual time. GUEST_CPUS and GUEST_CAMERAS give it more.

machine+=(-smp "${GUEST_CPUS:-1}" -m 1536)
# In virtual time CPUs take turns, so one that spins would stop the other.
((${GUEST_CPUS:-1} > 1)) || use_virtual_time 1
add_layer "$board/build-media" "$board"/{account,camera,client,locker}.c "$board/streaming.h"
cp "$board"/{scenario,decoy,planting.sh,favour-sensor} "$root/usr/bin/"

add_module vivid "n_devs=${GUEST_CAMERAS:-1} node_types=0x1,0x1 num_inputs=1,1 input_types=0,0"
add_module vim2m
add_module vicodec

add_module drm_kms_helper fbdev_emulation=0
add_module vkms 'enable_cursor=0 enable_writeback=0'
arguments+=(video=Virtual-1:320x180M@50)

# Like an SD card: one request at a time, of 32 KiB at most, in 3 ms.
add_module null_blk \
	'gb=1 memory_backed=1 irqmode=2 completion_nsec=3000000 hw_queue_depth=1 max_sectors=64'
add_module crc32c_generic
add_module ext4

add_setup 'mount -t cgroup2 cgroup2 /sys/fs/cgroup'
add_setup 'echo +cpu +io +memory >/sys/fs/cgroup/cgroup.subtree_control'

# The kernel hands these to init as its environment. The image has no gst-plugin-scanner.
arguments+=(GST_REGISTRY_FORK=no GST_DEBUG_NO_COLOR=1)
