/*
 * An importer's way to the shared events, for files that are in no order of time. It reads its
 * whole file into a translation, which then gives the packets of encoding.h.
 */
#pragma once

#include "source/source.h"
#include "source/translated/encoding.h"

struct translation;

struct translation *translation_new(const struct context *context, struct input *input,
				    const char *source);
/* Returns -1 once something could not be kept, after which there is no use in going on. */
int translation_check(const struct translation *self, struct error *error);
/* The importer owns the translation. `clock` must be a lasting string. */
struct importer *translation_importer(struct translation *self, const char *clock);
void translation_free(struct translation *self);

/* These find or add. Past a limit they count a loss, and give what stands for "unknown". */
uint32_t translation_name(struct translation *self, struct text name);
uint32_t translation_track(struct translation *self, struct track_identity identity);
uint32_t translation_thread(struct translation *self, int64_t pid, int64_t tid);
uint32_t translation_process(struct translation *self, int64_t pid);
uint32_t translation_stack(struct translation *self, uint32_t caller, uint32_t function,
			   uint32_t object, bool in_kernel);
/* Always adds. `fields` are names. */
uint32_t translation_kind(struct translation *self, uint32_t name, uint32_t system, uint32_t format,
			  const uint32_t *fields, size_t count);

static inline uint32_t translation_string(struct translation *self, const char *name)
{
	return translation_name(self, text_of(name));
}

/* Valid for as long as the translation. */
const char *translation_text(const struct translation *self, uint32_t name);
/* For amending, which holds for the entries so far too. Valid until the next track is added. */
struct track_definition *translation_definition(struct translation *self, uint32_t track);

void translation_put(struct translation *self, int64_t time_ns, enum entry_type type,
		     const uint64_t *numbers, size_t count, struct text bytes);
/* For an entry that began before its time: the trace starts no later than this. */
void translation_reach_back(struct translation *self, int64_t begin_ns);
/* The earliest time so far. */
int64_t translation_start(const struct translation *self);
void translation_put_span(struct translation *self, uint32_t track, uint32_t name, int64_t begin_ns,
			  int64_t duration_ns);
void translation_put_value(struct translation *self, uint32_t track, int64_t time_ns, double value);

/* Counts an event of the file. Tracepoints that become entries are counted by the decoder. */
void translation_tally(struct translation *self, uint32_t name, bool used);
/* `records` is 0 if unknown. The reason must be a lasting string; its losses are added up. */
void translation_lose(struct translation *self, uint64_t records, const char *reason);
void translation_note(struct translation *self, const char *remark);

#define NO_BYTES ((struct text){ 0 })
