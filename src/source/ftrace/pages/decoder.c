#include "source/ftrace/pages/decoder.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/pages/binary_event.h"
#include "source/tracepoints/page.h"
#include "source/tracepoints/quotas.h"
#include "source/tracepoints/tracepoints.h"
#include "source/tracepoints/video_nodes.h"

/* Pages that wait for the watermark. Past this they are let through, in order or not. */
#define MAX_BACKLOG (64 * MIB)

struct waiting_page {
	struct waiting_page *next;
	size_t size;	/* of all this, so that tiny pages fill the backlog too */
	int64_t end_ns; /* of its last event; TIME_UNKNOWN until that is needed */
	struct page page;
	char bytes[];
};

struct cpu_pages {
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
	struct cpu_pages *cpus;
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

/* All that came before the router's watermark has been read, however long ago its CPU spoke. */
static void lose(struct page_decoder *decoder, int32_t cpu, int64_t from_ns, int64_t to_ns)
{
	struct router *router = decoder->events.router;

	router_lose(router, cpu, MAX(from_ns, router->watermark_ns), to_ns);
}

static struct cpu_pages *pages_of(struct page_decoder *decoder, uint32_t cpu)
{
	size_t at = 0;

	while (at < arrlenu(decoder->cpus) && decoder->cpus[at].cpu < cpu)
		at++;
	if (at == arrlenu(decoder->cpus) || decoder->cpus[at].cpu != cpu)
		arrins(decoder->cpus, at, ((struct cpu_pages){ cpu, .time_ns = -TIME_LIMIT }));
	return &decoder->cpus[at];
}

static void drop_first_page(struct page_decoder *decoder, struct cpu_pages *pages)
{
	struct waiting_page *spent = pages->first;

	pages->first = spent->next;
	decoder->backlog -= spent->size;
	free(spent);
}

/* Moves to the CPU's next event, if a page holds one. */
static void advance(struct page_decoder *decoder, struct cpu_pages *pages)
{
	while (pages->first) {
		struct waiting_page *waiting = pages->first;

		if (page_next(&waiting->page, &pages->event)) {
			pages->time_ns = time_of(decoder, waiting->page.time);
			return;
		}
		if (waiting->page.damaged) {
			outlet_loss(decoder->outlet, TIME_UNKNOWN, 0, "CPU %u: a page is damaged",
				    pages->cpu);
			lose(decoder, pages->cpu, pages->time_ns,
			     waiting->next ? time_of(decoder, waiting->next->page.time)
					   : decoder->watermark_ns);
		}
		drop_first_page(decoder, pages);
	}
}

static void deliver(struct page_decoder *decoder, const struct cpu_pages *pages)
{
	decoder->late += pages->time_ns < decoder->delivered_ns;
	decoder->delivered_ns = pages->time_ns;
	if (binary_events_deliver(&decoder->events, pages->event, pages->cpu,
				  pages->first->page.time, pages->time_ns))
		return;
	outlet_loss(decoder->outlet, pages->time_ns, 1,
		    "events whose format is missing or damaged");
	lose(decoder, pages->cpu, pages->time_ns, pages->time_ns + 1);
}

static void deliver_before(struct page_decoder *decoder, int64_t limit_ns)
{
	for (;;) {
		struct cpu_pages *earliest = NULL;

		array_each(pages, decoder->cpus)
			if (pages->first && (!earliest || pages->time_ns < earliest->time_ns))
				earliest = pages;
		if (!earliest || (earliest->time_ns >= limit_ns && decoder->backlog <= MAX_BACKLOG))
			break;
		deliver(decoder, earliest);
		advance(decoder, earliest);
	}
	outlet_reach(decoder->outlet, decoder->delivered_ns);
	router_advance(decoder->events.router,
		       limit_ns == TIME_LIMIT ? decoder->delivered_ns : limit_ns);
}

/* The time of the last event that the CPU has been given. */
static int64_t last_time(const struct page_decoder *decoder, const struct cpu_pages *pages)
{
	struct page page;

	if (!pages->first)
		return pages->time_ns;
	if (pages->last->end_ns == TIME_UNKNOWN) {
		page = pages->last->page;
		for (struct text event; page_next(&page, &event);)
			;
		pages->last->end_ns = time_of(decoder, page.time);
	}
	return pages->last->end_ns;
}

static void add_page(struct page_decoder *decoder, struct cpu_pages *pages, uint32_t flags,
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
			    "CPU %u: the kernel's trace buffer overflowed", pages->cpu);
	if (page->after_loss || flags & PAGE_AFTER_LOSS)
		lose(decoder, pages->cpu, last_time(decoder, pages), time_of(decoder, page->time));
	decoder->backlog += waiting->size;
	if (pages->first) {
		pages->last = pages->last->next = waiting;
	} else {
		pages->last = pages->first = waiting;
		advance(decoder, pages);
	}
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct page_decoder *decoder = page_decoder_of(base);
	struct cursor cursor = { data };
	uint32_t cpu = cursor_u32(&cursor), flags = cursor_u32(&cursor);

	if (decoder->interrupted)
		lose(decoder, EVERY_CPU, decoder->watermark_ns, time_ns);
	/* Pages come ahead of their watermark, so the missing ones reach up to the next. */
	decoder->interrupted &= time_ns <= decoder->watermark_ns;
	decoder->watermark_ns = time_ns;
	if (cpu >= FTRACE_MAX_CPUS)
		outlet_loss(decoder->outlet, time_ns, 0, "CPUs past the limit of %d",
			    FTRACE_MAX_CPUS);
	else if (flags & PAGE_THREADS)
		thread_names_add(&decoder->events.threads, decoder->outlet, cursor.rest);
	else if (flags & PAGE_PROCESSES)
		thread_names_add_processes(&decoder->events.threads, cursor.rest);
	else if (flags & PAGE_VIDEO_NODES)
		video_nodes_tell(decoder->events.router, cursor.rest);
	else if (flags & PAGE_CALLERS)
		caller_names_add(&decoder->events.callers, decoder->outlet, cursor.rest);
	else if (flags & PAGE_QUOTAS)
		quotas_tell(decoder->events.router, cursor.rest);
	else if (cursor.rest.size)
		add_page(decoder, pages_of(decoder, cpu), flags, cursor.rest);
	else if (flags & PAGE_AFTER_LOSS)
		lose(decoder, cpu, last_time(decoder, pages_of(decoder, cpu)), TIME_LIMIT);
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
		lose(decoder, EVERY_CPU, decoder->watermark_ns, TIME_LIMIT);
	deliver_before(decoder, TIME_LIMIT);
	binary_events_tally(&decoder->events);
	if (decoder->late)
		outlet_note(decoder->outlet, "the trace's time steps back at %llu events",
			    (unsigned long long)decoder->late);
}

static void close_decoder(struct decoder *base)
{
	struct page_decoder *decoder = page_decoder_of(base);

	array_each(pages, decoder->cpus)
		while (pages->first)
			drop_first_page(decoder, pages);
	arrfree(decoder->cpus);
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
	decoder->events.router = tracepoints_open(context, outlet, stream->layout);
	if (binary_events_open(&decoder->events, stream->layout))
		return &decoder->decoder;
	close_decoder(&decoder->decoder);
	error_format(error, "the trace does not describe its page header");
	return NULL;
}
