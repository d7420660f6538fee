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
 * A thread is an s32 id and a name. A place is a u64 time and a u16 CPU, or NO_CPU.
 *
 * Version 2 is for imported files. Its layout has 0 for the nanoseconds, and goes on with a list of
 * what the file held: each a name, a u64 count, a u8 of enum listed_flag, and a u8 of enum
 * listed_unit. Its packets have more kinds of entry.
 */
#pragma once

#include "base/util.h"

#define STACKS_ENCODING "stacks/1"
#define STACKS_ENCODING_2 "stacks/2"

enum { STACK_MAX_DEPTH = 255, STACKS_MAX_LISTED = 8192 };

enum listed_flag { LISTED_USED = 1 << 0, LISTED_MAIN = 1 << 1, LISTED_FOLLOWS_TIME = 1 << 2 };
/* What the weight of its samples counts. */
enum listed_unit { LISTED_NO_UNIT, LISTED_NS, LISTED_EVENTS };

enum entry_tag {
	/* A mapped file: its path, a u8 size, and a build id of that size. */
	ENTRY_OBJECT = 'o',
	/*
	 * A location in user space: the u16 number of its object, or NO_OBJECT; the u64 address
	 * that the object's symbols give it, or 0; and its function's mangled name, if it has one.
	 */
	ENTRY_USER_LOCATION = 'u',
	/* One in the kernel: "name", "name [module]", "+offset [module]" or "". */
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

	/* In version 2. A location whose file was not at hand: its u16 object, and a u64 offset. */
	ENTRY_FILE_OFFSET = 'f',
	/* The u16 number in the list of the event whose samples follow, and the u64 weight of each.
	 */
	ENTRY_WEIGHT = 'e',
	/* A switch of which only one side is known: a place, an s32 pid and a thread that runs. */
	ENTRY_RUNS = 'r',
	ENTRY_LEAVES = 'l', /* likewise, and a u8 departure */
};

enum { NO_OBJECT = UINT16_MAX, NO_CPU = UINT16_MAX };

enum departure { DEPARTURE_UNKNOWN, DEPARTURE_PREEMPTED, DEPARTURE_BLOCKED, DEPARTURE_EXITED };
