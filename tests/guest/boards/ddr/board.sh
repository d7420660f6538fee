#!/usr/bin/env bash
# shellcheck disable=SC2154 # `run` sets the variables
# The unmodified i.MX8MP DDR driver over model.c, on the host's clock. DDR_TRAFFIC sets the traffic.

export GUEST_RAM=$work/ram
export DDR_TRAFFIC=${DDR_TRAFFIC:-0x00:100e6:50e6 0x70:400e6:200e6 0x71:40e6:20e6 0x68:500e6:0 0x7c:80e6:60e6 0x73:30e6:10e6}

add_module fsl_imx8_ddr_perf
machine+=(-smp 2 -m 512)
add_device_tree "$board/node.dtsi"

truncate -s 512M "$GUEST_RAM"
cc -O2 -shared -fPIC -o "$work/model.so" "$board/model.c" -lm
machine+=(-M memory-backend=ram -plugin "$work/model.so"
	-object "memory-backend-file,id=ram,size=512M,mem-path=$GUEST_RAM,share=on")
