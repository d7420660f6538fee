/* One ring file of libsocscope-emit. Any user can make one, so nothing in it is trusted. */
#pragma once

#include "socscope/ring_file.h"
#include "source/rings/mapping.h"

struct application_ring {
	char *name;
	int fd;
	uid_t uid;
	struct ring_file_label label; /* a copy */
	struct mapping mapping;	      /* empty once nothing more can come */
	struct destination destination;
	struct buffer heading;
	char writer[64];
};

/*
 * Also replaces the contents of `schema`. On failure errno is ENOENT if the file has gone, and
 * EACCES if it is another user's.
 */
struct application_ring *application_ring_open(int directory, const char *name,
					       struct buffer *schema, struct drain *drain,
					       struct error *error);
void application_ring_close(struct application_ring *ring);
/* From now on its messages go to that stream. Those older than `start_ns` never do. */
void application_ring_start(struct application_ring *ring, const struct stream *stream,
			    uint32_t number, int64_t start_ns);
void application_ring_drain(struct application_ring *ring, struct drain *drain,
			    struct packet_sink *sink);
/* If its writer has gone, reads the rest and removes the file. True once the file is gone too. */
bool application_ring_reap(struct application_ring *ring, int directory, struct drain *drain,
			   struct packet_sink *sink);
