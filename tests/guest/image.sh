#!/usr/bin/env bash
# Functions that put Debian's arm64 programs into the guest's files.

libraries=usr/lib/aarch64-linux-gnu

# copy_elf SYSROOT FILE ROOT FOLDER: copies a program or library, with the libraries that it needs.
copy_elf() {
	local name
	install -D -t "$3/$4" "$2"
	for name in $(readelf -d "$2" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[[ ! -e $3/$libraries/$name ]] || continue
		# Some, such as BLAS, lie one folder down.
		copy_elf "$1" "$(first_file "$1"/{usr/,}lib/aarch64-linux-gnu/{,*/}"$name")" "$3" $libraries
		[[ $name != ld-linux* ]] || ln -s "aarch64-linux-gnu/$name" "$3/usr/lib/"
	done
}

# copy_program SYSROOT NAME ROOT
copy_program() {
	copy_elf "$1" "$(first_file "$1"/{usr/,}{,s}bin/"$2")" "$3" usr/bin
}

first_file() {
	local path
	for path; do
		[[ -f $path ]] && echo "$path" && return
	done
	echo "guest: no package has ${1##*/}" >&2
	return 1
}

# pack ROOT: with fixed times, owners and inode numbers, so that the same files make the same run.
pack() (
	cd "$1" || return
	find . -exec touch -h -d @0 {} +
	find . | LC_ALL=C sort | cpio --quiet -o -H newc --reproducible -R 0:0
)
