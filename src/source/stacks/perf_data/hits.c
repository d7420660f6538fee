#include <inttypes.h>

#include "source/stacks/perf_data/hits.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/page.h"
#include "source/tracepoints/page_packet.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define MAX_LAYOUT_SIZE (64 * MIB)

enum { MAX_FORMATS = 65536 };

struct cpu_hits {
	struct buffer page;
	struct buffer packet;
	bool after_loss;
};

void perf_hits_free(struct perf_hits *hits)
{
	array_each(cpu, hits->cpus) {
		buffer_free(&cpu->page);
		buffer_free(&cpu->packet);
	}
	arrfree(hits->cpus);
	buffer_free(&hits->layout);
	buffer_free(&hits->names);
	buffer_free(&hits->processes);
	buffer_free(&hits->watermark);
}

/* Returns whether any event has this format. */
static bool match_format(struct perf_events *events, struct text system, struct text format)
{
	struct text name, id_line;
	bool matches = false;
	uint64_t id;

	if (!text_take_line(&format, &name) || !text_take(&name, "name: ") ||
	    !text_take_line(&format, &id_line) || !text_take(&id_line, "ID: ") ||
	    !text_to_u64(id_line, &id))
		return false;
	array_each(event, events->list) {
		if (event->attr.type != PERF_TYPE_TRACEPOINT || event->attr.config != id ||
		    event->has_format)
			continue;
		event->name = arena_printf(&events->arena, "%.*s:%.*s", TEXT_ARGS(system),
					   TEXT_ARGS(text_head(name, 128)));
		event->is_switch = text_is(name, "sched_switch");
		event->has_format = matches = true;
	}
	return matches;
}

static void take_formats(struct perf_hits *hits, struct cursor *data, struct text system,
			 struct perf_events *events)
{
	for (uint32_t count = cursor_u32(data); count && !data->overrun; count--) {
		struct text format = cursor_sized_u64(data);

		if (hits->format_count++ < MAX_FORMATS &&
		    hits->layout.size + format.size < MAX_LAYOUT_SIZE &&
		    match_format(events, system, format))
			layout_put(&hits->layout, LAYOUT_FORMAT, system, format);
	}
}

/* It is the head of a trace.dat. */
bool perf_hits_describe(struct perf_hits *hits, struct text tracing_data,
			struct perf_events *events)
{
	struct cursor data = { tracing_data };
	struct text name, header_page;

	if (!text_take(&data.rest, TRACING_MAGIC))
		return !tracing_data.size;
	cursor_string(&data);	/* its version */
	cursor_bytes(&data, 6); /* the byte order, and the sizes of the tool's long and of a page */
	name = cursor_string(&data);
	header_page = cursor_sized_u64(&data);
	hits->long_size = page_long_size(header_page);
	if (!hits->long_size)
		return false;
	layout_put(&hits->layout, LAYOUT_HEADER_PAGE, name, header_page);
	cursor_string(&data);
	cursor_sized_u64(&data); /* header_event */
	take_formats(hits, &data, text_of("ftrace"), events);
	for (uint32_t count = cursor_u32(&data); count && !data.overrun; count--)
		take_formats(hits, &data, text_head(cursor_string(&data), 64), events);
	return !data.overrun;
}

static void announce(struct perf_hits *hits, struct process_thread *thread)
{
	if (!hits->processes.size) {
		page_packet_begin(&hits->names, 0, PAGE_THREADS);
		page_packet_begin(&hits->processes, 0, PAGE_PROCESSES);
	}
	if (*thread->name)
		buffer_printf(&hits->names, "%" PRId32 " %.*s\n", thread->tid,
			      (int)strcspn(thread->name, "\n"), thread->name);
	buffer_printf(&hits->processes, "%" PRId32 " %" PRId32 "\n", thread->tid, thread->pid);
	thread->announced = true;
}

void perf_hits_add(struct perf_hits *hits, const struct perf_record *sample,
		   struct process_thread *thread)
{
	if (thread && !thread->announced)
		announce(hits, thread);
	page_put(&array_slot(hits->cpus, sample->cpu)->page, hits->long_size, sample->time_ns,
		 sample->sample.raw);
	hits->size += sample->sample.raw.size;
}

void perf_hits_lose(struct perf_hits *hits, uint32_t cpu)
{
	if (cpu != PERF_CPU_UNKNOWN)
		array_slot(hits->cpus, cpu)->after_loss = true;
}

void perf_hits_take(struct perf_hits *hits, const struct stream *stream, int64_t from_ns,
		    int64_t until_ns, struct packet **packets)
{
	if (hits->processes.size) {
		arrput(*packets, packet_data(stream, from_ns, buffer_text(&hits->names)));
		arrput(*packets, packet_data(stream, from_ns, buffer_text(&hits->processes)));
	}
	array_each(cpu, hits->cpus) {
		if (!cpu->page.size)
			continue;
		page_packet_begin(&cpu->packet, cpu - hits->cpus,
				  cpu->after_loss ? PAGE_AFTER_LOSS : 0);
		buffer_put_text(&cpu->packet, buffer_text(&cpu->page));
		arrput(*packets, packet_data(stream, from_ns, buffer_text(&cpu->packet)));
		cpu->page.size = 0;
		cpu->after_loss = false;
	}
	page_packet_begin(&hits->watermark, 0, 0);
	arrput(*packets, packet_data(stream, until_ns, buffer_text(&hits->watermark)));
	hits->processes.size = hits->size = 0;
}
