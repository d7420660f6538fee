/* Streams as MCAP's Schema and Channel records, and back. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "timeline/packet.h"

struct channel_definition {
	uint16_t id;
	const struct stream *stream; /* NULL for the remarks on a whole input */
	const struct origin *origin; /* or NULL */
	unsigned origin_number;	     /* tells apart origins of one name */
};

/* The schema has the channel's id. A channel with no stream needs none. */
void channel_put_schema(struct buffer *out, const struct channel_definition *channel);
void channel_put(struct buffer *out, const struct channel_definition *channel);

/* The definitions read so far. Start from { 0 }. */
struct channels {
	struct stored_schema *schemas;
	struct channel_definition *defined; /* indexed by id, which is 0 in the gaps */
	struct stored_origin *origins;
	size_t count;
	size_t size;
	struct arena arena;
};

void channels_free(struct channels *channels);
/* These take a record's body. They return 1, 0 if it is damaged, or -1 past a limit. */
int channels_add_schema(struct channels *channels, struct text body, struct error *error);
int channels_add(struct channels *channels, struct text body, struct error *error);
const struct channel_definition *channels_find(const struct channels *channels, uint16_t id);
