#include <inttypes.h>
#include <math.h>

#include "output/encode/json.h"
#include "output/events/dump.h"
#include "timeline/timeline.h"

enum { TIME_WIDTH = 14, SAMPLE_MAX_FIELDS = SERIES_MAX_LABELS + 4 };

static struct field text_field(const char *name, const char *text)
{
	return (struct field){ text_of(name), FIELD_TEXT, .bytes = text_of(text) };
}

/* A sample reads as a record that has its counter's name. */
static struct event as_record(const struct event *event, struct field fields[SAMPLE_MAX_FIELDS])
{
	const struct sample *sample = &event->sample;
	const struct series *series = sample->series;
	struct event converted = *event;
	struct field *field = fields;

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		*field++ = text_field(series->labels[i].key, series->labels[i].value);
	*field++ =
		(struct field){ text_of("value"), isfinite(sample->value) ? FIELD_REAL : FIELD_NULL,
				.real = sample->value };
	if (series->unit)
		*field++ = text_field("unit", series->unit);
	if (sample->partial || sample->estimated)
		*field++ = text_field("state", sample->partial ? "glimpse" : "estimated");
	if (sample->reason)
		*field++ = text_field("reason", sample->reason);
	converted.record =
		(struct record){ series->name, event->timeline->start_ns + event->time_ns, -1,
				 fields, field - fields };
	return converted;
}

static void put_hex(struct buffer *buffer, struct text bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		buffer_putc(buffer, "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4]);
		buffer_putc(buffer, "0123456789abcdef"[bytes.data[i] & 15]);
	}
}

static void put_elements(struct buffer *buffer, const struct field *field)
{
	size_t size = field->element_size;

	for (size_t at = 0; size && at + size <= field->bytes.size; at += size) {
		if (at)
			buffer_putc(buffer, ',');
		if (field->element_signed)
			buffer_put_signed(buffer, load_signed(field->bytes.data + at, size));
		else
			buffer_put_decimal(buffer, load_unsigned(field->bytes.data + at, size));
	}
}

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

static void put_field_text(struct buffer *buffer, const struct field *field)
{
	buffer_putc(buffer, ' ');
	put_visible(buffer, field->name);
	buffer_putc(buffer, '=');
	switch (field->type) {
	case FIELD_NULL:
		buffer_putc(buffer, '-');
		break;
	case FIELD_UNSIGNED:
		buffer_put_decimal(buffer, field->number);
		break;
	case FIELD_HEX:
		buffer_printf(buffer, "0x%" PRIx64, field->number);
		break;
	case FIELD_SIGNED:
		buffer_put_signed(buffer, field->signed_number);
		break;
	case FIELD_REAL:
		buffer_put_real(buffer, field->real, 15);
		break;
	case FIELD_TEXT:
		put_visible(buffer, field->bytes);
		break;
	case FIELD_BYTES:
		put_hex(buffer, field->bytes);
		break;
	case FIELD_ARRAY:
		buffer_putc(buffer, '[');
		put_elements(buffer, field);
		buffer_putc(buffer, ']');
		break;
	}
}

static void put_record_text(struct buffer *buffer, const struct event *event)
{
	const struct record *record = &event->record;

	/* Only a record that was logged on a CPU has an owner apart from its fields. */
	if (record->cpu >= 0) {
		buffer_puts(buffer, " [");
		buffer_put_decimal(buffer, record->cpu);
		buffer_puts(buffer, "] ");
		put_visible(buffer, text_of(event->owner.name ? event->owner.name : "?"));
		buffer_putc(buffer, '-');
		buffer_put_signed(buffer, event->owner.tid);
	}
	buffer_putc(buffer, ' ');
	put_visible(buffer, text_of(record->name ? record->name : "(unknown)"));
	buffer_putc(buffer, ':');
	for (size_t i = 0; i < record->field_count; i++)
		put_field_text(buffer, &record->fields[i]);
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

static void put_sample_text(struct buffer *buffer, const struct event *event)
{
	struct field fields[SAMPLE_MAX_FIELDS];
	struct event record = as_record(event, fields);

	put_record_text(buffer, &record);
}

void dump_write_text(const struct event *event, struct writer *writer)
{
	put_seconds(&writer->buffer, event->time_ns, TIME_WIDTH);
	if (event->kind == EVENT_TASK)
		put_task_text(&writer->buffer, event->task);
	else if (event->kind == EVENT_SAMPLE)
		put_sample_text(&writer->buffer, event);
	else
		put_record_text(&writer->buffer, event);
	buffer_putc(&writer->buffer, '\n');
	writer_drain(writer);
}

static void put_field_json(struct json_out *json, const struct field *field)
{
	struct buffer hex = { 0 };

	put_key(json, field->name);
	switch (field->type) {
	case FIELD_NULL:
		put_null(json, NULL);
		break;
	case FIELD_UNSIGNED:
	case FIELD_HEX:
		put_unsigned(json, NULL, field->number);
		break;
	case FIELD_SIGNED:
		put_signed(json, NULL, field->signed_number);
		break;
	case FIELD_REAL:
		put_real(json, NULL, field->real);
		break;
	case FIELD_TEXT:
		put_text(json, NULL, field->bytes);
		break;
	case FIELD_BYTES:
		put_hex(&hex, field->bytes);
		put_text(json, NULL, buffer_text(&hex));
		buffer_free(&hex);
		break;
	case FIELD_ARRAY:
		put_array(json, NULL);
		put_elements(json->buffer, field);
		end_array(json);
		break;
	}
}

static void put_record_json(struct json_out *json, const struct event *event)
{
	const struct record *record = &event->record;

	put_string(json, "event", record->name);
	put_time(json, "time_ns", event->time_ns);
	put_unsigned(json, "raw_time", record->raw_time);
	if (record->cpu >= 0) {
		put_unsigned(json, "cpu", record->cpu);
		put_signed(json, "tid", event->owner.tid);
		put_string(json, "thread", event->owner.name);
	}
	put_object(json, "fields");
	for (size_t i = 0; i < record->field_count; i++)
		put_field_json(json, &record->fields[i]);
	end_object(json);
}

static void put_id(struct json_out *json, const char *key, int64_t id, bool known)
{
	if (known)
		put_signed(json, key, id);
	else
		put_null(json, key);
}

static void put_fence(struct json_out *json, struct fence fence)
{
	put_array(json, "fence");
	put_unsigned(json, NULL, (uint32_t)fence.context);
	put_unsigned(json, NULL, fence.value);
	end_array(json);
}

static void put_task_json(struct json_out *json, const struct task *task)
{
	put_unsigned(json, "id", task->id);
	put_string(json, "engine", task->engine->name);
	put_unsigned(json, "unit", task->unit);
	put_string(json, "state", task_state_name(task->state));
	put_id(json, "pid", task->owner.pid, task->owner.pid != PID_UNKNOWN);
	put_id(json, "tid", task->owner.tid, task->owner.tid != PID_UNKNOWN);
	put_time(json, "submit_ns", task->submit_ns);
	put_time(json, "begin_ns", task->begin_ns);
	put_time(json, "end_ns", task->end_ns);
	if (task->has_fence)
		put_fence(json, task->fence);
	else
		put_null(json, "fence");
	put_array(json, "phases");
	for (size_t i = 0; i < task->phase_count; i++) {
		put_object(json, NULL);
		put_string(json, "name", task->phases[i].name);
		put_time(json, "begin_ns", task->phases[i].begin_ns);
		put_time(json, "end_ns", task->phases[i].end_ns);
		end_object(json);
	}
	end_array(json);
	put_array(json, "waits_on");
	for (size_t i = 0; i < task->wait_count; i++) {
		const struct task_wait *wait = &task->waits[i];

		put_object(json, NULL);
		put_fence(json, wait->fence);
		put_id(json, "id", wait->task_id, wait->task_id);
		put_string(json, "engine", wait->engine ? wait->engine->name : NULL);
		end_object(json);
	}
	end_array(json);
}

static void put_sample_json(struct json_out *json, const struct event *event)
{
	struct field fields[SAMPLE_MAX_FIELDS];
	struct event record = as_record(event, fields);

	put_record_json(json, &record);
}

void dump_write_json(const struct event *event, struct writer *writer)
{
	struct json_out json = { &writer->buffer };

	put_object(&json, NULL);
	put_string(&json, "source", event->source);
	if (event->kind == EVENT_TASK)
		put_task_json(&json, event->task);
	else if (event->kind == EVENT_SAMPLE)
		put_sample_json(&json, event);
	else
		put_record_json(&json, event);
	end_object(&json);
	buffer_putc(&writer->buffer, '\n');
	writer_drain(writer);
}
