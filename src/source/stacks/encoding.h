/*
 * How stacks travel as packets.
 *
 * The layout is a u64, the nanoseconds between a CPU's samples, and a u8 that is 1 if the stream
 * also has the scheduler's switches.
 *
 * A packet is a run of entries, each a tag and its fields. Names end in a NUL. Objects and
 * locations are numbered from 0 in each packet, so a packet needs no other: a flight recorder may
 * drop any. No memory of a stack is kept, nor any address that a process or the kernel ran at.
 *
 * A thread is an s32 id and a name. A place is a u64 time and a u16 CPU.
 */
#pragma once

#include "base/util.h"

#define STACKS_ENCODING "stacks/1"

enum { STACK_MAX_DEPTH = 255 };

enum entry_tag {
	/* A mapped file: its path, a u8 size, and a build id of that size. */
	ENTRY_OBJECT = 'o',
	/*
	 * A location in user space: the u16 number of its object, or NO_OBJECT; the u64 address
	 * that the object's symbols give it, or 0; and its function's mangled name, if it has one.
	 */
	ENTRY_USER_LOCATION = 'u',
	/* One in the kernel: "name", "name [module]" or "". */
	ENTRY_KERNEL_LOCATION = 'k',
	/*
	 * A place, an s32 pid and a thread; a u8 depth; as a u8, the position of the frame that
	 * came from the link register, or 0; and u16 locations, the innermost first.
	 */
	ENTRY_SAMPLE = 's',
	ENTRY_BLOCKED = 'b', /* likewise, for a thread that leaves its CPU */
	/* A place, the s32 pid and the thread that leaves, a u8 departure, and the next thread. */
	ENTRY_SWITCH = 'w',
	/* A place, and the u64 time until which that CPU's switches are missing. */
	ENTRY_GAP = 'g',
};

enum { NO_OBJECT = UINT16_MAX };

enum departure { DEPARTURE_UNKNOWN, DEPARTURE_PREEMPTED, DEPARTURE_BLOCKED, DEPARTURE_EXITED };
