/* Writes the packets of encoding.h, and names each location once in each. Start from { finder }. */
#pragma once

#include "source/stacks/encoding.h"
#include "source/stacks/process_table.h"
#include "source/stacks/repeats.h"

/* Where names come from. */
struct symbol_finder {
	/* As ENTRY_KERNEL_LOCATION has it. Valid until the next call. */
	struct text (*kernel_label)(struct symbol_finder *finder, uint64_t address);
	/* Sets the object's `elf`, if it can. NULL while recording, when the loader reads them. */
	void (*load)(struct symbol_finder *finder, struct object *object);
};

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
	struct symbol_finder *finder;
	struct buffer packet;
	uint64_t records; /* in it */
	uint32_t serial;  /* of it */
	uint16_t objects;
	uint16_t locations;
	struct numbered *recent;
	struct repeats repeats;
	int32_t event; /* of its last ENTRY_WEIGHT, or -1 */
	uint64_t weight;
};

void encoder_free(struct encoder *encoder);
/* Empties the packet. Objects may be freed only while it is empty. */
void encoder_restart(struct encoder *encoder);
/* Whether the packet must be sent before the next entry. */
bool encoder_is_full(const struct encoder *encoder);

/* For the samples that follow. */
void encoder_put_weight(struct encoder *encoder, uint16_t event, uint64_t weight);
/* Returns where the packet has the frames, for encoder_repeat_stack(). */
size_t encoder_put_stack(struct encoder *encoder, const struct perf_record *record, bool blocks,
			 const struct process_thread *thread, const struct call_chain *chain);
void encoder_repeat_stack(struct encoder *encoder, const struct perf_record *record, bool blocks,
			  const struct process_thread *thread, size_t frames_at);
void encoder_put_switch(struct encoder *encoder, const struct perf_record *record,
			const struct process_thread *previous, enum departure departure,
			const struct process_thread *next);
void encoder_put_runs(struct encoder *encoder, const struct perf_record *record,
		      const struct process_thread *thread);
void encoder_put_leaves(struct encoder *encoder, const struct perf_record *record,
			const struct process_thread *thread, enum departure departure);
void encoder_put_gap(struct encoder *encoder, uint32_t cpu, int64_t from_ns, int64_t until_ns);
