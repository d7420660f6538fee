/* Bundles of kernel events: plain, generic, and the scheduler's compact ones. */
#pragma once

#include "source/perfetto/reader.h"

struct kernel_events *kernel_events_new(void);
void kernel_events_free(struct kernel_events *events);

void kernel_events_read_bundle(struct perfetto_reader *reader, struct text bundle);
/* Bundles of any CPU may be missing here. */
void kernel_events_interrupt(struct kernel_events *events);
/* The file has ended. */
void kernel_events_finish(struct perfetto_reader *reader);

/* For a polled figure that a tracepoint also gives. The fields are indexed by their numbers. */
void kernel_events_put_like(struct perfetto_reader *reader, uint32_t number,
			    const struct wire_field *fields, size_t count);
