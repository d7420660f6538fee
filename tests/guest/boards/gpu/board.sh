#!/usr/bin/env bash
# shellcheck disable=SC2154 # `run` sets the variables
# The unmodified panfrost driver over model.c, in virtual time. GPU_MODEL sets the model's
# parameters, as in 'cores=0xb slices=2'.

machine+=(-smp 2 -m 512)
add_device_tree "$board/node.dtsi"
use_virtual_time 0
add_model "$board"/{mali.c,model.c,job.h}

# The model gives the GPU's clock but is no driver, so the kernel must not wait for one.
arguments+=(fw_devlink=off)
add_setup "insmod /modules/model.ko ${GPU_MODEL:-}"
add_module panfrost
add_setup 'test -e /dev/dri/renderD128'
