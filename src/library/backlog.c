/* Copies events, with the fields that output/fields.h gives them. */
#include "base/bytes.h"
#include "library/event.h"
#include "timeline/timeline.h"

/* The public numbers are kept for good, whatever becomes of the pipeline's. */
static const struct {
	enum socscope_event_kind public;
	enum event_kind inner;
} kinds[] = {
	{ SOCSCOPE_EVENT_RECORD, EVENT_RECORD }, { SOCSCOPE_EVENT_TASK, EVENT_TASK },
	{ SOCSCOPE_EVENT_SPAN, EVENT_SPAN },	 { SOCSCOPE_EVENT_INSTANT, EVENT_INSTANT },
	{ SOCSCOPE_EVENT_SAMPLE, EVENT_SAMPLE }, { SOCSCOPE_EVENT_FRAME, EVENT_FRAME },
	{ SOCSCOPE_EVENT_LOSS, EVENT_LOSS },	 { SOCSCOPE_EVENT_NOTE, EVENT_NOTE },
};

unsigned backlog_inner_kinds(unsigned public_kinds)
{
	unsigned inner = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		inner |= public_kinds & kinds[i].public ? kinds[i].inner : 0;
	return inner;
}

static enum socscope_event_kind public_kind(enum event_kind inner)
{
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(kinds) && kinds[i].inner != inner)
		i++;
	return kinds[i].public;
}

static void add(struct backlog *to, struct socscope_field field)
{
	arrput(to->open_fields, field);
}

static void add_number(struct backlog *to, const char *name, bool is_signed, uint64_t value)
{
	add(to, (struct socscope_field){
			name, is_signed ? SOCSCOPE_FIELD_SIGNED : SOCSCOPE_FIELD_UNSIGNED,
			.integer = value });
}

static void add_bytes(struct backlog *to, const char *name, enum socscope_field_type type,
		      struct text bytes)
{
	add(to, (struct socscope_field){ name, type, bytes.size,
					 .bytes = arena_text(&to->arena, bytes) });
}

static struct backlog *backlog_of(struct field_writer *writer)
{
	return container_of(writer, struct backlog, writer);
}

static void open_list(struct field_writer *writer, const char *name, bool keyed)
{
	struct backlog *to = backlog_of(writer);

	add(to, (struct socscope_field){ name, SOCSCOPE_FIELD_LIST });
	arrput(to->open_lists, arrlenu(to->open_fields));
}

/* Moves the fields that were added since the list was opened into it. */
static void close_list(struct field_writer *writer)
{
	struct backlog *to = backlog_of(writer);
	size_t first = arrpop(to->open_lists);
	struct socscope_field *list = &to->open_fields[first - 1];

	list->size = arrlenu(to->open_fields) - first;
	if (list->size)
		list->elements = arena_copy(&to->arena, list + 1, list->size * sizeof(*list));
	arrsetlen(to->open_fields, first);
}

static void add_array(struct backlog *to, const char *name, const struct field *field)
{
	size_t size = field->element_size;

	open_list(&to->writer, name, false);
	for (size_t at = 0; at + size <= field->bytes.size; at += size)
		add_number(to, "", field->element_signed,
			   field->element_signed
				   ? (uint64_t)load_signed(field->bytes.data + at, size)
				   : load_unsigned(field->bytes.data + at, size));
	close_list(&to->writer);
}

static void add_field(struct field_writer *writer, const struct field *field)
{
	struct backlog *to = backlog_of(writer);
	const char *name = arena_text(&to->arena, field->name);

	switch (field->type) {
	case FIELD_NULL:
		add(to, (struct socscope_field){ name, SOCSCOPE_FIELD_UNKNOWN });
		break;
	case FIELD_UNSIGNED:
	case FIELD_HEX:
	case FIELD_SIGNED:
		add_number(to, name, field->type == FIELD_SIGNED, field->number);
		break;
	case FIELD_REAL:
		add(to, (struct socscope_field){ name,
						 isfinite(field->real) ? SOCSCOPE_FIELD_REAL
								       : SOCSCOPE_FIELD_UNKNOWN,
						 .real = field->real });
		break;
	case FIELD_TEXT:
		add_bytes(to, name, SOCSCOPE_FIELD_TEXT, field->bytes);
		break;
	case FIELD_BYTES:
		add_bytes(to, name, SOCSCOPE_FIELD_BYTES, field->bytes);
		break;
	case FIELD_ARRAY:
		add_array(to, name, field);
		break;
	}
}

static struct field_writer *begin_event(struct backlog *backlog)
{
	backlog->writer = (struct field_writer){ VIEW_LIBRARY, add_field, open_list, close_list };
	open_list(&backlog->writer, "", true);
	return &backlog->writer;
}

static void end_event(struct backlog *to, struct socscope_event event)
{
	close_list(&to->writer);
	event.fields = arrpop(to->open_fields);
	event.name = event.name ? arena_string(&to->arena, event.name) : "";
	arrput(to->events, event);
}

void backlog_add_event(struct backlog *backlog, const struct event *event)
{
	/* A partial sample repeats part of a later one, so a caller's sums would count it twice. */
	if (event->kind == EVENT_SAMPLE && event->sample.partial)
		return;
	event_write_fields(event, begin_event(backlog));
	end_event(backlog, (struct socscope_event){ public_kind(event->kind), event->source,
						    event_name(event), event->time_ns,
						    event->timeline->index });
}

void backlog_add_counter(struct backlog *backlog, const struct report_counter *counter,
			 int64_t begin_ns)
{
	const struct series *series = counter->series;
	const struct timeline *timeline = series->subject.timeline;

	counter_write_fields(counter, begin_ns, begin_event(backlog));
	end_event(backlog,
		  (struct socscope_event){ SOCSCOPE_EVENT_COUNTER, series->subject.source,
					   series->name, timeline->end_ns, timeline->index });
}

void backlog_clear(struct backlog *backlog)
{
	if (!arrlen(backlog->events))
		return;
	arrdeln(backlog->events, 0, arrlen(backlog->events));
	arena_free(&backlog->arena);
}

void backlog_free(struct backlog *backlog)
{
	arrfree(backlog->events);
	arrfree(backlog->open_fields);
	arrfree(backlog->open_lists);
	arena_free(&backlog->arena);
}
