/* The files of a list of gauges, read as one stream. */
#pragma once

#include "source/files/files.h"

struct roster;

/* Gives a reason to each gauge that turns out unusable. The gauges' rules must outlive it. */
struct roster *roster_new(struct gauges *gauges, const struct root *root);
/* Lets go of the files. The stream stays, for the packets that are still on their way. */
void roster_retire(struct roster *roster);
void roster_free(struct roster *roster);

/* These do what their namesakes in readers.h do, and send a packet. */
int roster_fd(const struct roster *roster);
void roster_sample(struct roster *roster, int64_t now_ns, struct packet_sink *sink);
void roster_gather(struct roster *roster, int64_t now_ns, struct packet_sink *sink);
void roster_finish(struct roster *roster, int64_t now_ns, struct packet_sink *sink);
