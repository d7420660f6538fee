#include "pipeline/history.h"
#include "pipeline/queue.h"

#define MAX_NOTES_SIZE (64 * KIB)

enum { SEGMENTS_AT_THE_LIMIT = 16 };

struct history_segment {
	struct history_segment *next;
	int64_t begin_ns;
	struct buffer packets;
};

static size_t cost_of(const struct history_segment *segment)
{
	return sizeof(*segment) + segment->packets.capacity;
}

static void drop_oldest(struct history *history)
{
	struct history_segment *segment = history->oldest;

	history->oldest = segment->next;
	history->size -= cost_of(segment);
	buffer_free(&segment->packets);
	free(segment);
}

void history_free(struct history *history)
{
	while (history->oldest)
		drop_oldest(history);
	history->newest = NULL;
	buffer_free(&history->notes);
}

static void drop_before(struct history *history, int64_t time_ns)
{
	while (history->oldest->next && history->oldest->next->begin_ns <= time_ns)
		drop_oldest(history);
}

static void begin_segment(struct history *history)
{
	struct history_segment *segment = xcalloc(1, sizeof(*segment));

	segment->begin_ns = history->latest_ns;
	*(history->newest ? &history->newest->next : &history->oldest) = segment;
	history->newest = segment;
	history->size += cost_of(segment);
	drop_before(history, history->latest_ns - history->span_ns);
}

void history_put(struct history *history, const struct packet *packet)
{
	struct queue_item item = { QUEUE_PACKET, *packet };

	if (packet->kind == PACKET_NOTE && history->notes.size < MAX_NOTES_SIZE) {
		queue_pack(&history->notes, &item);
		return;
	}
	history->latest_ns = MAX(history->latest_ns, packet->time_ns);
	if (!history->clocks)
		history->clocks = packet->stream;
	if (packet->stream == history->clocks ||
	    history->newest->packets.size > history->size_limit / SEGMENTS_AT_THE_LIMIT)
		begin_segment(history);
	history->size -= cost_of(history->newest);
	queue_pack(&history->newest->packets, &item);
	history->size += cost_of(history->newest);
	while (history->size > history->size_limit && history->oldest->next) {
		drop_oldest(history);
		history->crowded_out_ns = history->oldest->begin_ns;
	}
}

static void replay_batch(const struct buffer *packets, struct packet_sink *sink)
{
	struct queue_item item;

	for (struct text rest = buffer_text(packets); queue_next(&rest, &item);)
		sink->put(sink, &item.packet);
}

int64_t history_replay(struct history *history, int64_t from_ns, struct packet_sink *sink)
{
	struct history_segment *first = history->oldest;

	while (first->next && first->next->begin_ns <= from_ns)
		first = first->next;
	for (struct history_segment *segment = first; segment; segment = segment->next)
		replay_batch(&segment->packets, sink);
	replay_batch(&history->notes, sink);
	return first->begin_ns;
}
