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
	/* If set, the stream is a guest on a timeline of that clock, with this added to its times.
	 */
	const char *host_clock;
	int64_t offset_ns;
};

/*
 * The timebase of a stream whose times count from boot, and which means little alone. It joins the
 * first timeline that counts from boot too, for as long as that lasts.
 */
#define TIMEBASE_OF_COMPANION "#companion"

static inline bool stream_is_companion(const struct stream *stream)
{
	return stream && same_string(stream->timebase, TIMEBASE_OF_COMPANION);
}

/* Whether the stream's timebase also links it to other inputs. */
static inline bool timebase_is_shared(const struct stream *stream)
{
	return stream->timebase && stream->timebase[0] != '#';
}

static inline const char *stream_timeline_clock(const struct stream *stream)
{
	return stream->host_clock ?: stream->clock;
}

/* For streams of different inputs. */
static inline bool streams_share_timeline(const struct stream *a, const struct stream *b)
{
	return timebase_is_shared(a) && same_string(a->timebase, b->timebase) &&
	       same_string(stream_timeline_clock(a), stream_timeline_clock(b));
}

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

/* Its time on the clock of its timeline. It must have a stream and a time. */
static inline int64_t packet_timeline_time(const struct packet *packet)
{
	return time_clamp(packet->time_ns) + packet->stream->offset_ns;
}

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
