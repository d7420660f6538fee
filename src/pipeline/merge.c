#include "pipeline/merge.h"

struct lane {
	struct input *input;
	struct importer *importer;
	enum { LANE_EMPTY, LANE_READY, LANE_ENDED } state;
	struct packet head;
};

struct merge {
	const struct context *context;
	struct lane *lanes;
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
	array_each(lane, merge->lanes)
		lane->importer->close(lane->importer);
	arrfree(merge->lanes);
	free(merge);
}

int merge_add(struct merge *merge, struct input *input, const struct source *source,
	      struct error *error)
{
	struct lane lane = { input, source->import(merge->context, input, error) };

	if (!lane.importer)
		return -1;
	arrput(merge->lanes, lane);
	return 0;
}

static int refill(struct lane *lane, struct error *error)
{
	int result = lane->importer->next(lane->importer, &lane->head, error);

	lane->state = result > 0 ? LANE_READY : LANE_ENDED;
	return result ? result : input_check(lane->input, error);
}

/* A loss of a whole input names no timebase, so it must pass before that input can be ranked. */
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
	struct lane *best = NULL;

	array_each(lane, merge->lanes) {
		if (lane->state == LANE_EMPTY && refill(lane, error) < 0)
			return -1;
		if (lane->state == LANE_READY && (!best || comes_before(&lane->head, &best->head)))
			best = lane;
	}
	if (!best)
		return 0;
	best->state = LANE_EMPTY;
	*packet = best->head;
	*input = best - merge->lanes;
	return 1;
}
