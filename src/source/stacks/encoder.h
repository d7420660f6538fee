/* Writes the packets of encoding.h, and names each location once in each. Start from { kallsyms }.
 */
#pragma once

#include "source/stacks/encoding.h"
#include "source/stacks/process_table.h"
#include "symbols/kallsyms.h"

struct location {
	bool in_kernel;
	uint64_t address;		/* in the kernel, or else the offset in the object */
	const struct object *object;	/* or NULL */
	const struct elf_file *symbols; /* or NULL */
};

struct call_chain {
	size_t depth;
	size_t link_at; /* the frame that came from the link register; or 0 */
	struct location frames[STACK_MAX_DEPTH]; /* the innermost first */
};

struct encoder {
	const struct kallsyms *kallsyms;
	struct buffer packet;
	uint64_t records; /* in it */
	uint32_t serial;  /* of it */
	uint16_t objects;
	uint16_t locations;
	struct numbered *recent;
};

void encoder_free(struct encoder *encoder);
/* Empties the packet. Objects may be freed only while it is empty. */
void encoder_restart(struct encoder *encoder);
/* Whether the packet must be sent before the next entry. */
bool encoder_is_full(const struct encoder *encoder);

void encoder_put_stack(struct encoder *encoder, const struct perf_record *record, bool blocks,
		       const struct process_thread *thread, const struct call_chain *chain);
void encoder_put_switch(struct encoder *encoder, const struct perf_record *record,
			const struct process_thread *previous, enum departure departure,
			const struct process_thread *next);
void encoder_put_gap(struct encoder *encoder, uint32_t cpu, int64_t from_ns, int64_t until_ns);
