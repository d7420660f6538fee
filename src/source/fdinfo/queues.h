/* Turns clients' running totals of engine time into loads, one reading of all clients at a time. */
#pragma once

#include "base/arena.h"
#include "dialect/board_gpu_drivers.h"
#include "source/fdinfo/usage.h"
#include "timeline/event.h"

/* Its strings last for the reading. */
struct client {
	const char *pid;
	uint32_t fd;
	const char *process;
	const char *device;
	const char *key;
	uint64_t id;			 /* the kernel numbers its clients upwards; 0 if unknown */
	const struct gpu_driver *driver; /* or NULL */
};

/* One client's part in one queue. */
struct queue_load {
	struct client client;
	const char *queue;
	const char *method;
	struct sample own;	/* for its process */
	struct sample of_total; /* for the queue's sum */
};

/* Start from { 0 }. */
struct queues {
	struct queue_totals *totals; /* stb_ds map */
	struct queue_load *loads;    /* stb_ds array: this reading's */
	uint64_t reading;
	int64_t first_ns, elapsed_ns, read_ns;
	int64_t begin_ns;
	uint64_t highest_gone_id;
};

/* The files were read at `read_ns`. Loads are to cover the time from `begin_ns`. */
void queues_begin(struct queues *queues, int64_t read_ns, int64_t begin_ns);
void queues_add(struct queues *queues, const struct client *client, const struct usage_part *part,
		struct arena *arena);
/* Completes `loads`. Returns false if a client that was at work has gone, with its last figures. */
bool queues_end(struct queues *queues, struct arena *arena);
void queues_free(struct queues *queues);
