#!/usr/bin/env bash
# shellcheck disable=SC2154 # `run` sets the variables
# Functions that a board.sh puts its board together with.

# add_layer RECIPE [ARGUMENT...]: adds the root.cpio that a recipe makes to the guest's files.
add_layer() {
	layers+=("$("$rig/cached" "$@")/root.cpio")
}

# add_model PROGRAM.c model.c [HEADER...]: adds the program, and /modules/model.ko.
add_model() {
	add_layer "$rig/build-model" "$(ls "$kernel/lib/modules")" "$@" "$rig/trap.h"
}

# load_module NAME [OPTIONS]: prints the guest's commands that load it, after those that it needs.
load_module() {
	local path name
	for path in $(modprobe -d "$kernel" -S "$(ls "$kernel/lib/modules")" --show-depends "$1" |
		awk '$1 == "insmod" { print $2 }'); do
		name=$(basename "${path%.xz}" .ko)
		[[ ! -e $root/modules/$name.ko ]] || continue
		xz -dcf "$path" >"$root/modules/$name.ko"
		echo "insmod /modules/$name.ko $([[ $name != "$1" ]] || echo "${2:-}")"
	done
}

# add_module NAME [OPTIONS]
add_module() {
	load_module "$@" >>"$root/setup"
}

# add_setup COMMAND: has the guest run it before the caller's commands.
add_setup() {
	echo "$1" >>"$root/setup"
}

# add_device_tree FILE: adds nodes to QEMU's tree, which depends on the options given so far.
add_device_tree() {
	"${machine[@]}" -M "dumpdtb=$work/virt.dtb" >/dev/null 2>&1
	dtc -q -I dtb -O dts "$work/virt.dtb" | cat - "$1" | dtc -q -o "$work/board.dtb"
	machine+=(-dtb "$work/board.dtb")
}

# use_virtual_time SHIFT: an instruction takes 2^SHIFT ns, and idle time is skipped.
use_virtual_time() {
	machine+=(-icount "shift=$1,sleep=off" -rtc "base=2025-01-01,clock=vm" -seed 1)
}
