/* Merges the ring pages of all CPUs into one run of events, in order of time. */
#include "source/ftrace/encoding.h"
#include "source/ftrace/ftrace.h"
#include "source/ftrace/pages/binary_event.h"
#include "source/ftrace/pages/page.h"

/* Pages that wait for the watermark. Past this they are let through, in order or not. */
#define MAX_BACKLOG (64 * MIB)

struct waiting_page {
	struct waiting_page *next;
	size_t size;	/* of all this, so that tiny pages fill the backlog too */
	int64_t end_ns; /* of its last event; TIME_UNKNOWN until that is needed */
	struct page page;
	char bytes[];
};

struct lane {
	uint32_t cpu;
	struct waiting_page *first;
	struct waiting_page *last;
	struct text event; /* the first page's current one */
	int64_t time_ns;   /* of `event`, or of the last one if no page waits */
};

struct page_decoder {
	struct decoder decoder;
	const struct stream *stream;
	const struct outlet *outlet;
	const struct clock *clock;
	struct binary_events events;
	struct lane *lanes;
	size_t backlog;
	int64_t watermark_ns;
	int64_t delivered_ns;
	bool interrupted;
	uint64_t late;
};

static struct page_decoder *page_decoder_of(struct decoder *decoder)
{
	return container_of(decoder, struct page_decoder, decoder);
}

static int64_t time_of(const struct page_decoder *decoder, uint64_t ticks)
{
	return clock_time(decoder->clock, ftrace_ns(decoder->stream, ticks));
}

static struct lane *lane_of(struct page_decoder *decoder, uint32_t cpu)
{
	size_t at = 0;

	while (at < arrlenu(decoder->lanes) && decoder->lanes[at].cpu < cpu)
		at++;
	if (at == arrlenu(decoder->lanes) || decoder->lanes[at].cpu != cpu)
		arrins(decoder->lanes, at, ((struct lane){ cpu, .time_ns = -TIME_LIMIT }));
	return &decoder->lanes[at];
}

static void drop_first_page(struct page_decoder *decoder, struct lane *lane)
{
	struct waiting_page *spent = lane->first;

	lane->first = spent->next;
	decoder->backlog -= spent->size;
	free(spent);
}

/* Moves to the lane's next event, if a page holds one. */
static void advance(struct page_decoder *decoder, struct lane *lane)
{
	while (lane->first) {
		struct waiting_page *waiting = lane->first;

		if (page_next(&waiting->page, &lane->event)) {
			lane->time_ns = time_of(decoder, waiting->page.time);
			return;
		}
		if (waiting->page.damaged) {
			outlet_loss(decoder->outlet, TIME_UNKNOWN, 0, "CPU %u: a page is damaged",
				    lane->cpu);
			router_lose(decoder->events.router, lane->time_ns,
				    waiting->next ? time_of(decoder, waiting->next->page.time)
						  : decoder->watermark_ns);
		}
		drop_first_page(decoder, lane);
	}
}

static void deliver(struct page_decoder *decoder, const struct lane *lane)
{
	decoder->late += lane->time_ns < decoder->delivered_ns;
	decoder->delivered_ns = lane->time_ns;
	if (binary_events_deliver(&decoder->events, lane->event, lane->cpu, lane->first->page.time,
				  lane->time_ns))
		return;
	outlet_loss(decoder->outlet, lane->time_ns, 1, "events whose format is missing or damaged");
	router_lose(decoder->events.router, lane->time_ns - 1, lane->time_ns + 1);
}

static void deliver_before(struct page_decoder *decoder, int64_t limit_ns)
{
	for (;;) {
		struct lane *earliest = NULL;

		array_each(lane, decoder->lanes)
			if (lane->first && (!earliest || lane->time_ns < earliest->time_ns))
				earliest = lane;
		if (!earliest || (earliest->time_ns >= limit_ns && decoder->backlog <= MAX_BACKLOG))
			break;
		deliver(decoder, earliest);
		advance(decoder, earliest);
	}
	outlet_reach(decoder->outlet, decoder->delivered_ns);
	router_settle(decoder->events.router, limit_ns);
}

/* The time of the last event that the lane has been given. */
static int64_t last_time(const struct page_decoder *decoder, const struct lane *lane)
{
	struct page page;

	if (!lane->first)
		return lane->time_ns;
	if (lane->last->end_ns == TIME_UNKNOWN) {
		page = lane->last->page;
		for (struct text event; page_next(&page, &event);)
			;
		lane->last->end_ns = time_of(decoder, page.time);
	}
	return lane->last->end_ns;
}

static void add_page(struct page_decoder *decoder, struct lane *lane, uint32_t flags,
		     struct text bytes)
{
	struct waiting_page *waiting = xrealloc(NULL, sizeof(*waiting) + bytes.size);
	const struct page *page = &waiting->page;

	*waiting = (struct waiting_page){ NULL, sizeof(*waiting) + bytes.size, TIME_UNKNOWN };
	memcpy(waiting->bytes, bytes.data, bytes.size);
	if (!page_open(&waiting->page, (struct text){ waiting->bytes, bytes.size },
		       decoder->events.formats.long_size))
		waiting->page = (struct page){ .damaged = true };
	if (page->after_loss)
		outlet_loss(decoder->outlet, time_of(decoder, page->time), page->lost,
			    "CPU %u: the kernel's trace buffer overflowed", lane->cpu);
	if (page->after_loss || flags & PAGE_AFTER_LOSS)
		router_lose(decoder->events.router, last_time(decoder, lane),
			    time_of(decoder, page->time));
	decoder->backlog += waiting->size;
	if (lane->first) {
		lane->last = lane->last->next = waiting;
	} else {
		lane->last = lane->first = waiting;
		advance(decoder, lane);
	}
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct page_decoder *decoder = page_decoder_of(base);
	struct cursor cursor = { data };
	uint32_t cpu = cursor_u32(&cursor), flags = cursor_u32(&cursor);

	if (decoder->interrupted)
		router_lose(decoder->events.router, decoder->watermark_ns, time_ns);
	/* Pages come ahead of their watermark, so the missing ones reach up to the next. */
	decoder->interrupted &= time_ns <= decoder->watermark_ns;
	decoder->watermark_ns = time_ns;
	if (cpu >= FTRACE_MAX_CPUS)
		outlet_loss(decoder->outlet, time_ns, 0, "CPUs past the limit of %d",
			    FTRACE_MAX_CPUS);
	else if (flags & PAGE_THREADS)
		binary_events_name_threads(&decoder->events, cursor.rest);
	else if (cursor.rest.size)
		add_page(decoder, lane_of(decoder, cpu), flags, cursor.rest);
	else if (flags & PAGE_AFTER_LOSS)
		router_lose(decoder->events.router, last_time(decoder, lane_of(decoder, cpu)),
			    TIME_LIMIT);
	deliver_before(decoder, time_ns);
}

static void interrupt(struct decoder *base)
{
	page_decoder_of(base)->interrupted = true;
}

static void flush(struct decoder *base, int64_t time_ns)
{
	binary_events_count(&page_decoder_of(base)->events, time_ns);
}

static void finish(struct decoder *base)
{
	struct page_decoder *decoder = page_decoder_of(base);

	if (decoder->interrupted)
		router_lose(decoder->events.router, decoder->watermark_ns, TIME_LIMIT);
	deliver_before(decoder, TIME_LIMIT);
	if (decoder->late)
		outlet_note(decoder->outlet, "the trace's time steps back at %llu events",
			    (unsigned long long)decoder->late);
}

static void close_decoder(struct decoder *base)
{
	struct page_decoder *decoder = page_decoder_of(base);

	array_each(lane, decoder->lanes)
		while (lane->first)
			drop_first_page(decoder, lane);
	arrfree(decoder->lanes);
	router_free(decoder->events.router);
	binary_events_close(&decoder->events);
	free(decoder);
}

struct decoder *page_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet, struct error *error)
{
	struct page_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->decoder = (struct decoder){ decode, interrupt, flush, finish, close_decoder };
	decoder->stream = stream;
	decoder->outlet = outlet;
	decoder->clock = outlet_clock(outlet, stream->clock);
	decoder->watermark_ns = decoder->delivered_ns = -TIME_LIMIT;
	decoder->events.router = router_new(context, outlet, stream->layout);
	if (binary_events_open(&decoder->events, stream->layout))
		return &decoder->decoder;
	close_decoder(&decoder->decoder);
	error_format(error, "the trace does not describe its page header");
	return NULL;
}
