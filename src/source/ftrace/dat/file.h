/* The container that trace-cmd writes, versions 6 and 7: where its parts lie, and its formats. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/zstd_frames.h"

#define DAT_MAGIC "\x17\x08\x44tracing"

/* One CPU's pages. */
struct dat_run {
	uint32_t cpu;
	uint64_t offset;
	uint64_t end; /* may lie beyond the end of a file that was cut */
};

/* One tracefs instance. */
struct dat_instance {
	uint64_t offset;
	char name[64];
	char clock[32];
	uint32_t page_size;
	bool compressed;
	struct dat_run *runs;
};

struct dat_file {
	struct input *input;
	enum { DAT_PLAIN, DAT_ZSTD, DAT_ZLIB } compression;
	ZSTD_DCtx *zstd;
	uint32_t page_size;
	uint32_t cpu_count;
	size_t long_size; /* the kernel's; 0 if no page can be read */
	uint64_t tick_rate;
	char clock[32];
	char host[65];	       /* or empty */
	int64_t epoch_ns;      /* see struct provenance */
	uint64_t *read_counts; /* stb_ds array, by CPU: the events that the kernel had given out */
	struct buffer layout;
	struct buffer processes; /* as in saved_tgids */
	struct dat_place {
		uint64_t offset; /* 0 if there is no such part */
		bool compressed;
	} kallsyms;
	struct dat_instance *instances;
	const char *damage; /* the first fault in the above, or NULL */
	struct buffer packed;
	uint64_t wasted; /* bytes spent on blocks that did not unpack */
};

void dat_file_close(struct dat_file *file);

/*
 * Unpacks the block at `*offset`, two u32 sizes and the data, in place of what `block` holds, and
 * moves past it. Returns false, without moving, if it is damaged or larger than `limit`.
 */
bool dat_file_unpack(struct dat_file *file, uint64_t *offset, size_t limit, struct buffer *block);

/* For the readers of the two versions. */
enum { DAT_MAX_INSTANCES = 64 };

enum dat_id {
	DAT_OPTIONS = 0,
	DAT_DATE = 1,
	DAT_CPU_STATS = 2,
	DAT_BUFFER = 3,
	DAT_TRACE_CLOCK = 4,
	DAT_UNAME = 5,
	DAT_CPU_COUNT = 8,
	DAT_TSC_TO_NS = 14,
	DAT_HEADER_INFO = 16,
	DAT_FTRACE_EVENTS = 17,
	DAT_EVENT_FORMATS = 18,
	DAT_KALLSYMS = 19,
	DAT_PRINTK = 20,
	DAT_THREADS = 21,
	DAT_LATENCY = 22,
};

/* Takes a part that both versions have from the cursor. */
void dat_take_part(struct dat_file *file, enum dat_id id, struct cursor *cursor);
void dat_use_option(struct dat_file *file, enum dat_id id, struct text data);
void dat_note_damage(struct dat_file *file, const char *damage);
/* Whether a second trace.dat starts there, which is noted as damage. */
bool dat_another_starts(struct dat_file *file, uint64_t offset);
/* Takes over the instance's runs. */
void dat_add_instance(struct dat_file *file, struct dat_instance instance);
/* Reads "a [b] c", or a bare name. */
void dat_copy_clock(struct text list, char *clock, size_t size);
