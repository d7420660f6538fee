#!/usr/bin/env bash
# shellcheck disable=SC2154 # `run` sets the variables
# The unmodified i.MX8MP DDR driver over model.c, in virtual time.
#
# DDR_TRAFFIC lists the bus masters, blank-separated, as
# ID:READ:WRITE[:PERIOD_MS:DUTY[:SPREAD[:STRETCH]]]. Rates are mean bytes per second. With a period,
# a frame's bytes move in its first DUTY share. With a SPREAD (0 to 1), each frame's size differs
# from the mean by up to that share. A larger frame moves faster; with a STRETCH of 1, it takes
# longer instead. DDR_SEED chooses the sizes and the phases.

masters=$(tr ' ' '\n' <<<"${DDR_TRAFFIC:-0x00:100e6:50e6 0x70:400e6:200e6 0x71:40e6:20e6 0x68:500e6:0 0x7c:80e6:60e6 0x73:30e6:10e6}" |
	awk -F: 'NF { printf "%s%s:%.0f:%.0f:%.0f:%.0f:%.0f:%d", n++ ? "," : "", $1, $2, $3,
		(NF > 3 ? $4 : 100) * 1e6, (NF > 3 ? $5 : 1) * 1000, $6 * 1000, $7 }')

machine+=(-smp "${GUEST_CPUS:-2}" -m 512)
add_device_tree "$board/node.dtsi"
use_virtual_time 1
add_model "$board"/{spin.c,model.c}

add_setup "insmod /modules/model.ko seed=${DDR_SEED:-0} traffic=$masters"
add_module fsl_imx8_ddr_perf
