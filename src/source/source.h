/*
 * A source knows one kind of device or file. It is a const table of functions, any of which may be
 * NULL; pipeline/sources.c lists them all. The objects that those functions return embed the
 * structs below as their first member.
 */
#pragma once

#include "base/input.h"
#include "base/root.h"
#include "timeline/outlet.h"
#include "timeline/packet.h"

struct catalog;
struct excerpt;
struct resolver;
struct selection;

enum align_mode { ALIGN_AUTO, ALIGN_CLOCKS, ALIGN_STARTS, ALIGN_NONE };

struct file_offset {
	struct text file;
	int64_t ns;
};

/* The user's options that describe the system. It outlives every object that is given it. */
struct context {
	struct root root;
	struct catalog *catalog;
	uint64_t clock_rate;	 /* --clock-rate, or 0 */
	int64_t log_interval_ns; /* --log-interval, or 0 */
	const char *symfs;	 /* --symfs, or NULL */
	enum align_mode align;
	struct file_offset *offsets;   /* --offset, as an stb_ds array */
	const struct excerpt *excerpt; /* of the one capture that is read; NULL for all of it */
	/* Series are never freed, so a run of months must sum up the processes of one name. */
	bool processes_by_name;
	/*
	 * Every period is to be a sum of the same samples: counters that take turns give slices,
	 * and no other sample is cut short by a flush unless it is a ratio.
	 */
	bool slices;
};

/* For importers of logs whose times are the wall clock's. */
#define LONG_SILENCE_NS (3600 * NS_PER_S)
#define JUMP_AHEAD_NOTE                                                                            \
	"the log's time jumps ahead, as after a suspend or when the clock is set; "                \
	"later entries were moved to follow on"

/* What a file says of where and when it was recorded, by which those of one run are lined up. */
struct provenance {
	const char *host; /* or NULL */
	int64_t epoch_ns; /* the wall clock's time when its streams' clock read 0; 0 if unknown */
	int64_t end_ns;	  /* the last time of its streams; 0 if that is not known in advance */
	/* Other clocks, and what its streams' read when each of those read 0. */
	struct other_clock {
		const char *name; /* or NULL */
		int64_t zero_ns;
	} clocks[3];
};

/* Turns a file into packets, in order of their times. Damage becomes PACKET_LOSS, not an error. */
struct importer {
	/* Returns 1 with a packet, 0 at the end, or -1. */
	int (*next)(struct importer *importer, struct packet *packet, struct error *error);
	void (*close)(struct importer *importer);
	struct provenance provenance; /* by the time of the first packet that has a time */
	/* A file of another kind inside this one, on the same clock; or NULL. The merge closes it.
	 */
	struct input *enclosure;
};

/* Turns a device into packets. Times are CLOCK_MONOTONIC. Only `poll` and `close` are needed. */
struct collector {
	/*
	 * The loop calls `poll` at `deadline_ns`, which it first sets to the start. With a period,
	 * it then moves the deadline on and counts those missed; with 0, `poll` must set the next.
	 */
	int64_t period_ns;
	int64_t deadline_ns;
	int fd; /* also poll when this is readable; -1 for none */
	/* A late poll costs accuracy, and each is brief enough to run ahead of other programs. */
	bool punctual;
	int (*start)(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		     struct error *error);
	/*
	 * Must not block, nor allocate after the first few calls. A device that fails becomes a
	 * PACKET_LOSS.
	 */
	void (*poll)(struct collector *collector, int64_t now_ns, struct packet_sink *sink);
	/*
	 * With this, `poll` may hold data back to make fewer and larger packets. The loop calls it
	 * before it hands packets on, and before each snapshot of the clocks.
	 */
	void (*flush)(struct collector *collector, struct packet_sink *sink);
	/* A flight recording may begin here, so what later packets depend on must be sent again. */
	void (*restate)(struct collector *collector, struct packet_sink *sink);
	/* Takes the last reading, and sends all. */
	void (*stop)(struct collector *collector, int64_t now_ns, struct packet_sink *sink);
	/* Releases the device, and puts back whatever was changed. */
	void (*close)(struct collector *collector);
};

/*
 * Turns one stream's packets into events. Packets are untrusted: what makes no sense becomes a
 * loss. Only `decode` and `close` are needed.
 */
struct decoder {
	/* `time_ns` is the packet's time on the timeline. */
	void (*decode)(struct decoder *decoder, int64_t time_ns, struct text data);
	/* Packets are missing here, so nothing may be inferred across this point. */
	void (*interrupt)(struct decoder *decoder);
	/* A report's period ends: emit what is summed up over periods, such as estimates. */
	void (*flush)(struct decoder *decoder, int64_t time_ns);
	/* The stream has ended: emit all that is held back. A last flush follows. */
	void (*finish)(struct decoder *decoder);
	void (*close)(struct decoder *decoder);
	bool needs_edges; /* its ratios are of a whole period, so it is flushed even for slices */
};

enum probe_state {
	PROBE_ABSENT,  /* this board has no such device */
	PROBE_BLOCKED, /* it has, but something stands in the way */
	PROBE_WORKS,
};

struct probe {
	enum probe_state state;
	char detail[256]; /* what was found, or the cause */
	char remedy[256]; /* the exact command or setting; empty if there is none */
};

/* The kinds of evidence from which the cause of a lost frame is found. */
enum clue {
	CLUE_SCHEDULER,
	CLUE_WAKERS,
	CLUE_INTERRUPTS,
	CLUE_BLOCK_REQUESTS,
	CLUE_KERNEL_STACKS,
	CLUE_USER_STACKS,
	CLUE_SAMPLES,
	CLUE_NAMES,
	CLUE_KINDS,
};

struct source {
	const char *name;
	const char *summary;
	const char *validation;	    /* what it was checked against */
	const char *file_kinds;	    /* what `import` reads, for `doctor` */
	const char *what_to_record; /* if such a file gave nothing: "Next time, ..." */

	/* Whether it can measure here. Changes nothing. */
	void (*probe)(const struct context *context, struct probe *probe);
	/* Likewise for the clues that it deals in. Earlier sources have filled in theirs. */
	void (*probe_clues)(const struct context *context, struct probe clues[CLUE_KINDS]);
	/* Adds what it could measure to the catalog, and marks what is available here. */
	int (*survey)(const struct context *context, struct error *error);
	/* For `plan`: see resolver.h. Only the first source that has one is asked. */
	struct resolver *(*resolver)(const struct context *context, struct error *error);
	/* Claims its part of the selection. With nothing to do, returns 0 and leaves *collector. */
	int (*collect)(const struct context *context, struct selection *selection,
		       struct collector **collector, struct error *error);

	/* The bytes that its binary files start with, or NULL. */
	const char *magic;
	/*
	 * For files with no magic: whether one that starts with `head` is this source's. `head` has
	 * no BOM, and `whole` says that it is all of the file.
	 */
	bool (*recognise)(struct text head, bool whole);
	/* Whether such a file is one of socscope's own results, which can be made again. */
	bool (*is_result)(struct text head);
	struct importer *(*import)(const struct context *context, struct input *input,
				   struct error *error);

	/* An encoding of its imports that can be decoded from any packet on, as live ones can. */
	const char *joinable_encoding;

	/* The stream and the outlet outlive the decoder. */
	struct decoder *(*decode)(const struct context *context, const struct stream *stream,
				  const struct outlet *outlet, struct error *error);
};

/* For `decode`, when a capture holds an encoding that it does not know. Returns NULL. */
struct decoder *source_unknown_encoding(const struct stream *stream, struct error *error);

/* Whether there is a video device or a display, whose frames are worth frequent events. */
bool board_has_frames(const struct root *root);

void probe_set(struct probe *probe, enum probe_state state, const char *format, ...) PRINTF_LIKE(3);
void probe_remedy(struct probe *probe, const char *format, ...) PRINTF_LIKE(2);
/* The cause and the remedy as one error. Returns -1. */
int error_from_probe(struct error *error, const struct probe *probe);
