/* Each writer's packets form a sequence, in which later ones lean on what earlier ones defined. */
#pragma once

#include "source/perfetto/clocks.h"
#include "source/perfetto/reader.h"

/* The fields of InternedData. */
enum interned_table {
	INTERNED_EVENT_NAMES = 2,
	INTERNED_FUNCTIONS = 5,
	INTERNED_FRAMES = 6,
	INTERNED_STACKS = 7,
	INTERNED_PATHS = 17,
	INTERNED_MAPPINGS = 19,
	INTERNED_GPU_CONTEXTS = 23,
	INTERNED_GPU_STAGES = 24,
	INTERNED_KERNEL_SYMBOLS = 26,
};

struct sequence {
	bool intact; /* it has been reset, and has lost nothing since */
	bool has_kernel_events;
	uint64_t losses; /* of the whole file, when it was last read */
	struct private_clock *clocks;
	uint32_t default_clock;
	uint64_t default_track; /* a uuid */
	uint32_t sampled_event; /* a name */
	uint32_t thread;	/* in old traces, the track of all its events */
	int64_t legacy_us;	/* likewise, the time of the last */
	/* Where it last began or ended a slice. */
	uint32_t slice_track;
	int64_t slice_ns;
	struct interned {
		uint64_t key;
		uint64_t value;
	} * interned;
};

struct sequences *sequences_new(void);
void sequences_free(struct sequences *sequences);
/* Makes it the reader's current one. Returns false past the limit. `*is_new` if it was unknown. */
bool sequence_enter(struct perfetto_reader *reader, uint64_t id, bool *is_new);
/* Packets of any sequence may be missing here. */
void sequences_interrupt(struct sequences *sequences);

/* These concern the current sequence. */
void sequence_reset(struct perfetto_reader *reader);
void sequence_interrupt(struct perfetto_reader *reader);
void sequence_set_defaults(struct perfetto_reader *reader, struct text defaults);
void sequence_intern(struct perfetto_reader *reader, enum interned_table table, uint64_t id,
		     uint64_t value);
/* Those tables of InternedData whose items are an id and a text. Their values are names. */
void sequence_intern_names(struct perfetto_reader *reader, struct text data);
/* 0 if it is unknown. */
uint64_t sequence_lookup(struct perfetto_reader *reader, enum interned_table table, uint64_t id);
