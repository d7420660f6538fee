#include <inttypes.h>
#include <stdio.h>

#include "pipeline/merge.h"

/* A trace's last packet may hold events of this much later. */
#define AFTERMATH_NS (50 * NS_PER_MS)

struct merge_input {
	struct input *input;
	struct importer *importer;
	enum { INPUT_EMPTY, INPUT_READY, INPUT_ENDED } state;
	struct packet head;
	bool accompanies;
	uint64_t left_out; /* of a companion's packets */
};

struct merge {
	const struct context *context;
	struct merge_input *inputs;
	/* The input that companions join, and its time so far. */
	struct merge_input *host;
	int64_t host_begin_ns;
	int64_t host_end_ns;
	char note[320];
};

struct merge *merge_new(const struct context *context)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->context = context;
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	array_each(entry, merge->inputs)
		entry->importer->close(entry->importer);
	arrfree(merge->inputs);
	free(merge);
}

int merge_add(struct merge *merge, struct input *input, const struct source *source,
	      struct error *error)
{
	struct merge_input entry = { input, source->import(merge->context, input, error) };

	if (!entry.importer)
		return -1;
	arrput(merge->inputs, entry);
	return 0;
}

static int refill(struct merge_input *entry, struct error *error)
{
	int result = entry->importer->next(entry->importer, &entry->head, error);

	entry->state = result > 0 ? INPUT_READY : INPUT_ENDED;
	return result ? result : input_check(entry->input, error);
}

/* A loss with no stream has no timebase to compare, so it always goes first. */
static bool comes_before(const struct packet *packet, const struct packet *best)
{
	if (!best->stream || best->time_ns == TIME_UNKNOWN)
		return false;
	if (!packet->stream)
		return true;
	return timebase_is_shared(packet->stream) && timebase_is_shared(best->stream) &&
	       strcmp(packet->stream->timebase, best->stream->timebase) == 0 &&
	       packet->time_ns < best->time_ns;
}

bool clock_counts_from_boot(const char *clock)
{
	static const char *const names[] = { CLOCK_NAME_MONO, CLOCK_NAME_BOOT, "mono_raw", "local",
					     "global",	      "perf",	       "trace" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(clock, names[i]) == 0)
			return true;
	return false;
}

static bool can_host(const struct merge_input *entry)
{
	return entry->head.stream && entry->head.time_ns != TIME_UNKNOWN &&
	       clock_counts_from_boot(entry->head.stream->clock);
}

/* The next of all inputs but companions, or NULL. */
static struct merge_input *earliest(struct merge *merge)
{
	struct merge_input *best = NULL;

	array_each(entry, merge->inputs)
		if (entry->state == INPUT_READY && !stream_is_companion(entry->head.stream) &&
		    (!best || comes_before(&entry->head, &best->head)))
			best = entry;
	return best;
}

/* A companion whose packet is due before `other`'s, or NULL. */
static struct merge_input *due_companion(struct merge *merge, const struct merge_input *other)
{
	array_each(entry, merge->inputs)
		if (entry->state == INPUT_READY && stream_is_companion(entry->head.stream) &&
		    (!other || (other == merge->host && can_host(other) &&
				entry->head.time_ns < other->head.time_ns)))
			return entry;
	return NULL;
}

/* Returns whether the companion's packet is to be passed on. */
static bool admit(struct merge *merge, struct merge_input *entry)
{
	struct packet *head = &entry->head;

	if (!merge->host)
		return true;
	if (head->data.size && head->time_ns >= merge->host_begin_ns &&
	    head->time_ns <= merge->host_end_ns + AFTERMATH_NS)
		return true;
	entry->left_out += head->data.size != 0;
	return false;
}

static bool tell_of_companion(struct merge *merge, struct packet *packet, size_t *input)
{
	array_each(entry, merge->inputs) {
		if (!entry->accompanies || !merge->host)
			continue;
		snprintf(merge->note, sizeof(merge->note),
			 "the log was taken to be of the same boot as %.100s, and on its clock, "
			 "which it "
			 "may be a little off; %" PRIu64
			 " of its faults lie outside that time, and "
			 "were left out",
			 input_name(merge->host->input), entry->left_out);
		entry->accompanies = false;
		*packet = packet_note(NULL, merge->note);
		*input = entry - merge->inputs;
		return true;
	}
	return false;
}

int merge_next(struct merge *merge, struct packet *packet, size_t *input, struct error *error)
{
	struct merge_input *best, *companion;

	do {
		array_each(entry, merge->inputs)
			if (entry->state == INPUT_EMPTY && refill(entry, error) < 0)
				return -1;
		best = earliest(merge);
		if (best && !merge->host && can_host(best)) {
			merge->host = best;
			merge->host_begin_ns = best->head.time_ns;
		}
		if (best && best == merge->host && can_host(best))
			merge->host_end_ns = MAX(merge->host_end_ns, best->head.time_ns);
		companion = due_companion(merge, best);
		best = companion ?: best;
		if (!best)
			return tell_of_companion(merge, packet, input);
		best->state = INPUT_EMPTY;
		best->accompanies |= companion && companion != merge->host;
	} while (companion && !admit(merge, companion));
	*packet = best->head;
	*input = best - merge->inputs;
	return 1;
}
