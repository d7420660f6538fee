/* Makes and removes a process's ring files. The long names are for static linking. */
#pragma once

#include "emit/writer.h"
#include "socscope/ring_file.h"

/* Returns the label in the mapped file, or NULL. `process_ns` and `number` name the file. */
struct ring_file_label *socscope_ring_create(struct writer *writer, const char *schema,
					     uint64_t process_ns, unsigned number);
/*
 * Removes this user's files whose writers have gone, and with a `process_ns` other than 0 this
 * process's too. Those that a recorder still awaits are left for it to remove.
 */
void socscope_ring_sweep(uint64_t process_ns);

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
