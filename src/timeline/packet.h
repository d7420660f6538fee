/*
 * A packet is an observation, not yet interpreted: ring messages, a trace page, a file's text, raw
 * counts. Devices, foreign files and captures all yield packets, and share everything after them.
 */
#pragma once

#include "base/text.h"
#include "timeline/clock.h"

/* All that a decoder needs besides the packets. It outlives them, and its address identifies it. */
struct stream {
	const char *source;   /* whose decoder reads it */
	const char *encoding; /* of layout and data, versioned: "ftrace.pages/1" */
	const char *name;     /* the device or provider */
	const char *clock;    /* of packet times; CLOCK_NAME_MONO for every live stream */
	/*
	 * Streams with equal timebases share a timeline. NULL links a stream only to others of the
	 * same input, as does a name that starts with '#'.
	 */
	const char *timebase;
	uint64_t tick_rate; /* Hz of the raw times in the data; 0 if they are no ticks */
	struct text layout; /* schemas, formats, counter definitions */
};

/*
 * The timebase of a stream whose times count from boot, and which means little alone. It joins the
 * first timeline that counts from boot too, for as long as that lasts.
 */
#define TIMEBASE_OF_COMPANION "#companion"

enum packet_kind {
	PACKET_DATA,
	PACKET_LOSS, /* `lost` records, or an unknown number if 0, are missing; `data` says why */
	PACKET_NOTE, /* `data` is a remark for the user, such as an assumption that was made */
};

/* One of the files that a capture was made from. Its address identifies it. */
struct origin {
	const char *name;
	const char *source; /* the one that imported it */
};

struct packet {
	enum packet_kind kind;
	const struct stream *stream; /* NULL only for a loss or note that concerns a whole input */
	/*
	 * Nanoseconds on the stream's clock, and a watermark: the stream has said all it will about
	 * what happened earlier. The first one starts the timeline. A loss or note may have
	 * TIME_UNKNOWN.
	 */
	int64_t time_ns;
	uint64_t lost;
	struct text data; /* valid until its producer is called again */
	/* If set, the packet counts as that input's. An empty note only says that it exists. */
	const struct origin *origin;
	/* How many records a collector put in `data`, or 0; dropping the packet loses as many. */
	uint64_t records;
};

/* Takes packets from collectors. A sink that fails or falls behind deals with that itself. */
struct packet_sink {
	void (*put)(struct packet_sink *sink, const struct packet *packet);
};

static inline struct packet packet_data(const struct stream *stream, int64_t time_ns,
					struct text data)
{
	return (struct packet){ PACKET_DATA, stream, time_ns, 0, data };
}

static inline struct packet packet_loss(const struct stream *stream, int64_t time_ns, uint64_t lost,
					const char *reason)
{
	return (struct packet){ PACKET_LOSS, stream, time_ns, lost, text_of(reason) };
}

static inline struct packet packet_note(const struct stream *stream, const char *remark)
{
	return (struct packet){ PACKET_NOTE, stream, TIME_UNKNOWN, 0, text_of(remark) };
}

static inline void packet_put(struct packet_sink *sink, struct packet packet)
{
	sink->put(sink, &packet);
}
