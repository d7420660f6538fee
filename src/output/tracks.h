/* Which row of a timeline an event lies on. Every view of events asks here. */
#pragma once

#include "base/buffer.h"
#include "timeline/event.h"

enum track_kind { TRACK_FRAMES, TRACK_ENGINE, TRACK_THREAD, TRACK_COUNTER, TRACK_LOSSES };
enum { TRACK_KINDS = TRACK_LOSSES + 1 };

/* Equal for the events of one track. It has no padding, so it can be a map's key. */
struct track_key {
	uint64_t subject;
	uint32_t timeline;
	uint32_t kind;
	uint64_t name; /* of a process's track that is no thread's; or 0 */
};

struct track {
	enum track_kind kind;
	const char *name;
	const char *device; /* the engine or the stream that it is about, or NULL */
	const char *method; /* or NULL */
	bool estimated;
};

struct track_key track_key_of(const struct event *event);
/* The name may lie in `label`, whose contents are replaced. */
struct track track_of(const struct event *event, struct buffer *label);

/* These replace the buffer's contents. "cam (177)" or "pid 177/180"; NULL if nothing is known. */
const char *owner_label(struct buffer *label, const struct owner *owner);
/* "name core=0 device=gpu" */
const char *series_title(struct buffer *label, const struct series *series);
