#!/bin/sh
# What `scenario` and `decoy` plant their faults with.

cgroup=/sys/fs/cgroup/camera

put() { echo "$1" >"$2"; }

# in_cgroup COMMAND...
in_cgroup() {
	mkdir $cgroup
	sh -c 'echo $$ >$0/cgroup.procs && exec "$@"' $cgroup "$@"
}

# mount_slow_disk OPTIONS
mount_slow_disk() {
	mkdir /slow
	# By its path, or the shell would run its own mke2fs.
	/bin/mke2fs -qF -t ext4 -b 4096 -N 64 -E nodiscard,lazy_journal_init=1 /dev/nullb0 96M &&
		mount -t ext4 -o "noinit_itable,$1" /dev/nullb0 /slow || exit
}

# at SECONDS COMMAND...: runs it in the background, that long after the camera has started.
at() {
	(read -r _ <&3 && echo >&3 && sleep "$1" && shift && "$@") >/dev/null 2>&1 &
}

# plant FUNCTION [ARGUMENT]
plant() {
	mkfifo /tmp/started
	exec 3<>/tmp/started
	(favour-sensor && echo >&3) &
	"$@" || exit
	wait
}
