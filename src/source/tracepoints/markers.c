/* What programs write to trace_marker, and drivers to tracepoints that imitate it. */
#include <inttypes.h>
#include <stdio.h>

#include "source/tracepoints/marker_text.h"
#include "source/tracepoints/translators.h"

enum { MAX_NAMES = 16384, MAX_COUNTERS = 2048, RECENT_THREADS = 256 };

struct known_name {
	const char *key; /* interned */
};

struct markers {
	struct translator translator;
	struct router *router;
	/* Each kind has its own limit, so that chatter leaves the spans their names. */
	struct known_name *span_names;
	struct known_name *instant_names;
	struct {
		char *key;
		const struct series *value;
	} * counters;
	struct owner recent[RECENT_THREADS]; /* by tid: the process that it last claimed */
	struct buffer name;
};

/* The name in the buffer, unless it is new and there are `limit` already. */
static const char *admit_name(struct markers *self, struct known_name **known, ptrdiff_t limit)
{
	ptrdiff_t at = shgeti(*known, buffer_string(&self->name));
	struct known_name added;

	if (at >= 0 || shlen(*known) >= limit)
		return at >= 0 ? (*known)[at].key : NULL;
	added.key = outlet_intern(self->router->outlet, buffer_text(&self->name));
	shputs(*known, added);
	return added.key;
}

/* Many programs put a frame's number in a name, which would use up the timeline's names. */
static const char *name_of(struct markers *self, struct known_name **known, struct text text)
{
	const struct outlet *outlet = self->router->outlet;
	const char *name;

	text = text_head(text, REGISTRY_MAX_NAME_SIZE - 1);
	self->name.size = 0;
	buffer_put_text(&self->name, text);
	name = admit_name(self, known, MAX_NAMES);
	if (name)
		return name;
	if (shlen(*known) == MAX_NAMES)
		outlet_note(outlet, "markers have over %d names, so later ones have # for numbers",
			    MAX_NAMES);
	fold_numbers(self->name.data);
	self->name.size = strlen(self->name.data);
	name = admit_name(self, known, MAX_NAMES + MAX_NAMES / 4);
	if (!name)
		outlet_loss(outlet, TIME_UNKNOWN, 0,
			    "markers have too many different names: the later ones read '?'");
	return name ?: registry_no_name;
}

static void count(struct markers *self, int64_t time_ns, int64_t pid,
		  const struct marker_text *marker)
{
	const struct outlet *outlet = self->router->outlet;
	struct series template = { .kind = SERIES_LEVEL, .method = "markers", .held = true };
	const struct series *series;
	char label[24] = "*";

	if (!self->router->context->processes_by_name)
		snprintf(label, sizeof(label), "%" PRId64, pid);
	self->name.size = 0;
	buffer_printf(&self->name, "%s %.*s", label, TEXT_ARGS(text_head(marker->name, KIB)));
	series = shget(self->counters, buffer_string(&self->name));
	if (!series && shlen(self->counters) == MAX_COUNTERS) {
		outlet_loss(outlet, time_ns, 1, "markers' counters past the limit of %d",
			    MAX_COUNTERS);
		return;
	}
	if (!series) {
		template.name = outlet_intern(outlet, marker->name);
		template.labels[0] = (struct label){ "pid", outlet_intern(outlet, text_of(label)) };
		series = outlet_series(outlet, template);
		shput(self->counters, buffer_string(&self->name), series);
	}
	outlet_sample(outlet, time_ns, (struct sample){ series, TIME_UNKNOWN, marker->value });
}

static void emit_whole_span(struct markers *self, int64_t time_ns, struct owner owner,
			    const struct marker_text *marker)
{
	int64_t other_ns = time_ns + marker->duration_ns;
	struct event event = { EVENT_SPAN, MAX(time_ns, other_ns), .owner = owner_with_pid(owner) };

	event.span = (struct span){ name_of(self, &self->span_names, marker->name),
				    MIN(time_ns, other_ns) };
	outlet_emit(self->router->outlet, &event);
}

/* The kernel's word on the process counts first: in a container, the writer knows another pid. */
static struct owner writer_of(struct markers *self, const struct hit *hit,
			      const struct marker_text *marker)
{
	struct owner writer = hit->current;
	struct owner *recent = &self->recent[(uint64_t)writer.tid % RECENT_THREADS];

	if (writer.pid == PID_UNKNOWN && marker->pid)
		writer.pid = marker->pid;
	if (writer.pid != PID_UNKNOWN)
		*recent = writer;
	else if (recent->tid == writer.tid && recent->pid)
		writer.pid = recent->pid;
	return writer;
}

static void translate(struct markers *self, const struct hit *hit, struct marker_text text,
		      bool maybe_by_driver)
{
	bool of_process = text.track.size || text.form == FORM_COUNTER;
	struct marker marker = { MARKER_INSTANT, .cookie = text.cookie };
	struct owner owner = hit->current;
	struct system_event *event;

	/* A driver writes to a process's tracks from whichever thread it runs in. */
	if (of_process && text.pid != PID_UNKNOWN && (maybe_by_driver || !text.pid))
		owner.pid = text.pid;
	else
		owner = writer_of(self, hit, &text);
	if (text.form == FORM_COUNTER) {
		count(self, hit->time_ns, owner_with_pid(owner).pid, &text);
		return;
	}
	if (text.form == FORM_WHOLE_SPAN) {
		emit_whole_span(self, hit->time_ns, owner, &text);
		return;
	}
	if (text.form == FORM_BEGIN || text.form == FORM_END)
		marker.kind = text.form == FORM_BEGIN ? MARKER_BEGIN : MARKER_END;
	if (marker.kind != MARKER_END)
		marker.name = name_of(self,
				      marker.kind == MARKER_BEGIN ? &self->span_names
								  : &self->instant_names,
				      text.name);
	if (text.track.size)
		marker.track = name_of(self, &self->span_names, text.track);
	event = router_push(self->router, SYSTEM_MARKER, hit);
	event->current = owner;
	event->marker = marker;
}

static void take_line(struct markers *self, const struct hit *hit, struct text line,
		      bool maybe_by_driver)
{
	line = text_trim(text_until_nul(line));
	if (line.size && !text_starts(line, "trace_event_clock_sync:"))
		translate(self, hit, marker_text_parse(line), maybe_by_driver);
}

/* trace-cmd puts the writing function first, as "NAME: " or, with -R, as "ip=NAME buf=". */
static struct text without_function(struct text line)
{
	struct text rest = line, function;

	if (!text_take_word(&rest, &function))
		return line;
	if (text_starts(function, "ip=") && text_take_past(&rest, "buf="))
		return rest;
	return text_ends(function, ":") && !text_find(function, "|") ? rest : line;
}

static void on_print(void *self, const struct hit *hit)
{
	take_line(self, hit, hit->line.size ? without_function(hit->line) : hit_text(hit, 0),
		  false);
}

/* From FIRST_TEXT on, the fields are names, or whole lines if there is no letter. */
enum { PID, TYPE, TRACE_TYPE, BEGINS, VALUE, FIRST_TEXT, VENDOR_FIELDS = FIRST_TEXT + 6 };

static char letter_of(const struct hit *hit)
{
	size_t field = hit->fields[TYPE].type == FIELD_NULL ? TRACE_TYPE : TYPE;
	struct text text = hit_text(hit, field);
	char letter = text.size ? *text.data : (char)hit_number(hit, field);

	if (!letter && hit_has_number(hit, BEGINS))
		return hit_number(hit, BEGINS) ? 'B' : 'E';
	return !letter && text_find(hit->format, "print fmt: \"C|") ? 'C' : letter;
}

/* In text, this is also how the kernel heads what was written to trace_marker. */
static void on_mark_write(void *state, const struct hit *hit)
{
	struct buffer line = { 0 };
	char letter;

	if (hit->line.size) {
		take_line(state, hit, hit->line, true);
		return;
	}
	if (!hit->system)
		return;
	/* Each vendor has fields of its own, of which its format makes one of atrace's lines. */
	letter = letter_of(hit);
	if (letter)
		buffer_printf(&line, "%c|%" PRIu64 "|", letter, hit_number(hit, PID));
	for (size_t field = FIRST_TEXT; field < VENDOR_FIELDS; field++)
		buffer_put_text(&line, text_until_nul(hit_text(hit, field)));
	if (letter && strchr("CSF", letter))
		buffer_printf(&line, "|%" PRId64, (int64_t)hit_number(hit, VALUE));
	take_line(state, hit, buffer_text(&line), true);
	buffer_free(&line);
}

static void close_markers(struct translator *translator)
{
	struct markers *self = container_of(translator, struct markers, translator);

	shfree(self->span_names);
	shfree(self->instant_names);
	shfree(self->counters);
	buffer_free(&self->name);
	free(self);
}

void markers_subscribe(struct router *router)
{
	static const struct wanted_field print_fields[] = { { "buf" }, { 0 } };
	static const struct wanted_field vendor_fields[VENDOR_FIELDS + 1] = {
		{ "pid" },   { "type" }, { "trace_type" }, { "trace_begin" },
		{ "value" }, { "name" }, { "trace_name" }, { "func_name" },
		{ "buf" },   { "vstr" }, { "s" },
	};
	struct markers *self = xcalloc(1, sizeof(*self));
	const struct subscription subscriptions[] = {
		{ "print", print_fields, on_print, self },
		{ "tracing_mark_write", vendor_fields, on_mark_write, self },
		/* Where old kernels print the function, they have only this. */
		{ "0", vendor_fields, on_mark_write, self },
	};

	self->translator.close = close_markers;
	self->router = router;
	sh_new_strdup(self->counters);
	router_keep(router, &self->translator);
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
