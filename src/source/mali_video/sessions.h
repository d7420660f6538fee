/* The sessions that are live, with their queues. The log names each only by a reusable address. */
#pragma once

#include "source/mali_video/message.h"
#include "source/mali_video/meters.h"

/* How many requests the firmware has yet to answer. */
struct backlog {
	uint32_t count;
	bool doubtful; /* some of the requests or answers may have been missed */
};

struct session {
	uint64_t address;
	const char *name;
	bool encodes;
	unsigned signs;
	int64_t latest_ns;
	struct backlog buffers[PORT_COUNT];
	struct backlog flushes[PORT_COUNT];
	bool metered;
	bool unsampled; /* it has had messages since its last sample */
	bool unreported;
	struct meter meters[MALI_COUNTER_COUNT - FIRST_SESSION_COUNTER];
};

/* Start from { 0 }, and set `meters`. */
struct sessions {
	struct meters *meters;
	struct session *live; /* stb_ds array, oldest first */
	uint64_t started;
	bool missed_some;    /* a session that appears may have begun unseen */
	uint32_t announced;  /* firmware loads since then whose sessions have yet to appear */
	uint64_t marked[64]; /* the latest markers' addresses */
	uint64_t mark_count;
};

void sessions_free(struct sessions *sessions);
/* The session that exchanged a message, started if need be. Valid until the next call. */
struct session *sessions_touch(struct sessions *sessions, uint64_t address, int64_t time_ns);
/* For MESSAGE_MARKER and MESSAGE_FIRMWARE. */
void sessions_read_sign(struct sessions *sessions, const struct message *message, int64_t time_ns);
void sessions_doubt(struct sessions *sessions);

void sessions_show_levels(struct sessions *sessions, int64_t time_ns);
void sessions_sample(struct sessions *sessions, bool final);

static inline void session_count(struct session *session, enum mali_counter counter, double amount)
{
	session->meters[counter - FIRST_SESSION_COUNTER].value += amount;
}
