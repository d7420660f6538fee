#include <inttypes.h>

#include "output/events/dump.h"
#include "output/field_formats.h"
#include "timeline/timeline.h"

enum { TIME_WIDTH = 14 };

/* Seconds with nine decimals, right-aligned in `width`. */
static void put_seconds(struct buffer *buffer, int64_t ns, size_t width)
{
	uint64_t magnitude = ns < 0 ? -(uint64_t)ns : (uint64_t)ns, seconds = magnitude / NS_PER_S;
	uint32_t fraction = magnitude % NS_PER_S;
	size_t length = strlen("0.123456789") + (ns < 0);
	char *at;

	for (uint64_t bound = 10; seconds >= bound; bound *= 10)
		length++;
	for (; length < width; length++)
		buffer_putc(buffer, ' ');
	if (ns < 0)
		buffer_putc(buffer, '-');
	buffer_put_decimal(buffer, seconds);
	at = buffer_reserve(buffer, 10);
	at[0] = '.';
	for (int place = 9; place; place--, fraction /= 10)
		at[place] = '0' + fraction % 10;
	buffer->size += 10;
}

struct text_fields {
	struct field_writer writer;
	struct buffer *buffer;
};

static void put_field_text(struct field_writer *writer, const struct field *field)
{
	struct buffer *buffer = container_of(writer, struct text_fields, writer)->buffer;

	buffer_putc(buffer, ' ');
	put_visible(buffer, field->name);
	buffer_putc(buffer, '=');
	put_field_value(buffer, field);
}

/* Only a record that was logged on a CPU has an owner apart from its fields. */
static bool is_of_kernel(const struct event *event)
{
	return event->kind == EVENT_RECORD && event->record.cpu >= 0;
}

/* A sample reads as a record that has its counter's name. */
static void put_record_text(struct buffer *buffer, const struct event *event)
{
	struct text_fields fields = { { VIEW_DUMP, put_field_text }, buffer };

	if (is_of_kernel(event)) {
		buffer_puts(buffer, " [");
		buffer_put_decimal(buffer, event->record.cpu);
		buffer_puts(buffer, "] ");
		put_visible(buffer, text_of(event->owner.name ? event->owner.name : "?"));
		buffer_putc(buffer, '-');
		buffer_put_signed(buffer, event->owner.tid);
	}
	buffer_putc(buffer, ' ');
	put_visible(buffer, text_of(event_name(event) ?: "(unknown)"));
	buffer_putc(buffer, ':');
	event_write_fields(event, &fields.writer);
}

static void put_moment_text(struct buffer *buffer, const char *name, int64_t ns)
{
	buffer_printf(buffer, " %s=", name);
	if (ns == TIME_UNKNOWN)
		buffer_putc(buffer, '-');
	else
		put_seconds(buffer, ns, 0);
}

static void put_task_text(struct buffer *buffer, const struct task *task)
{
	buffer_putc(buffer, ' ');
	put_visible(buffer, text_of(task->engine->name));
	buffer_printf(buffer, " task %" PRIu64 ": %s", task->id, task_state_name(task->state));
	if (task->owner.pid != PID_UNKNOWN)
		buffer_printf(buffer, " pid=%" PRId64, task->owner.pid);
	put_moment_text(buffer, "submit", task->submit_ns);
	put_moment_text(buffer, "begin", task->begin_ns);
	put_moment_text(buffer, "end", task->end_ns);
	for (size_t i = 0; i < task->wait_count; i++) {
		const struct task_wait *wait = &task->waits[i];

		buffer_puts(buffer, i ? ", " : " waited for ");
		put_visible(buffer, text_of(wait->engine ? wait->engine->name : "an unseen task"));
		if (wait->engine)
			buffer_printf(buffer, " task %" PRIu64, wait->task_id);
	}
}

void dump_write_text(const struct event *event, struct writer *writer)
{
	put_seconds(&writer->buffer, event->time_ns, TIME_WIDTH);
	if (event->kind == EVENT_TASK)
		put_task_text(&writer->buffer, event->task);
	else
		put_record_text(&writer->buffer, event);
	buffer_putc(&writer->buffer, '\n');
	writer_drain(writer);
}

static void put_record_heading(struct json_out *json, const struct event *event)
{
	put_string(json, "event", event_name(event));
	put_time(json, "time_ns", event->time_ns);
	put_unsigned(json, "raw_time",
		     event->kind == EVENT_RECORD
			     ? event->record.raw_time
			     : (uint64_t)(event->timeline->start_ns + event->time_ns));
	if (is_of_kernel(event)) {
		put_unsigned(json, "cpu", event->record.cpu);
		put_signed(json, "tid", event->owner.tid);
		put_string(json, "thread", event->owner.name);
	}
}

void dump_write_json(const struct event *event, struct writer *writer)
{
	struct json_out json = { &writer->buffer };
	struct json_fields fields = json_fields(&json, VIEW_DUMP);

	put_object(&json, NULL);
	put_string(&json, "source", event->source);
	if (event->kind == EVENT_TASK) {
		event_write_fields(event, &fields.writer);
	} else {
		put_record_heading(&json, event);
		put_object(&json, "fields");
		event_write_fields(event, &fields.writer);
		end_object(&json);
	}
	end_object(&json);
	buffer_putc(&writer->buffer, '\n');
	writer_drain(writer);
}
