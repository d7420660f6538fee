#include "pipeline/merge.h"

struct merge_input {
	struct input *input;
	struct importer *importer;
	enum { INPUT_EMPTY, INPUT_READY, INPUT_ENDED } state;
	struct packet head;
};

struct merge {
	const struct context *context;
	struct merge_input *inputs;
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

int merge_next(struct merge *merge, struct packet *packet, size_t *input, struct error *error)
{
	struct merge_input *best = NULL;

	array_each(entry, merge->inputs) {
		if (entry->state == INPUT_EMPTY && refill(entry, error) < 0)
			return -1;
		if (entry->state == INPUT_READY &&
		    (!best || comes_before(&entry->head, &best->head)))
			best = entry;
	}
	if (!best)
		return 0;
	best->state = INPUT_EMPTY;
	*packet = best->head;
	*input = best - merge->inputs;
	return 1;
}
