#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

#include "catalog/catalog.h"
#include "dialect/dialect.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/live/events.h"
#include "source/ftrace/live/marker_buffer.h"
#include "source/ftrace/live/savings.h"
#include "source/selection.h"
#include "source/tracepoints/recorded.h"

enum { MAX_NAME_SIZE = 256 };

static int read_available(const struct tracefs *top, struct buffer *names, struct error *error)
{
	if (tracefs_read(top, "available_events", names) == 0)
		return 0;
	return error_set(error, "cannot read tracefs's available_events: %s%s", strerror(errno),
			 errno == EACCES ? "; " TRACEFS_PERMISSION_REMEDY : "");
}

static bool is_tracepoint_term(const struct selection_term *term)
{
	return !term->metric && strchr(term->text, ':') && !strchr(term->text, '/');
}

bool events_may_be_selected(const struct selection *selection)
{
	array_each(term, selection->terms)
		if (is_tracepoint_term(term) || strncasecmp(term->text, "ftrace_", 7) == 0)
			return true;
	return selection_is_default(selection);
}

static bool claim(struct selection *selection, struct text name)
{
	char string[MAX_NAME_SIZE];
	bool matched = false;

	text_copy(name, string, sizeof(string));
	array_each(term, selection->terms)
		if (is_tracepoint_term(term) && fnmatch(term->text, string, FNM_CASEFOLD) == 0)
			term->claimed = matched = true;
	return matched;
}

/* gator's ftrace_* counters name their tracepoint as "system/event". */
static bool claim_counters(struct selection *selection, struct item **counters, struct text name)
{
	char string[MAX_NAME_SIZE];
	bool matched = false;

	text_copy(name, string, sizeof(string));
	if (strchr(string, ':'))
		*strchr(string, ':') = '/';
	array_each(counter, counters)
		if (same_string(item_attribute(*counter, "tracepoint"), string) ||
		    same_string(item_attribute(*counter, "enable"), string))
			matched |= selection_claim(selection, (*counter)->name);
	return matched;
}

static void choose_named(struct chosen_events *chosen, const struct context *context,
			 struct selection *selection)
{
	struct text rest = buffer_text(&chosen->available), name;
	struct item **items = catalog_items(context->catalog), **counters = NULL;

	array_each(item, items)
		if ((*item)->origin == ORIGIN_VENDOR && item_is_from(*item, "ftrace"))
			arrput(counters, *item);
	while (text_take_line(&rest, &name))
		if (claim_counters(selection, counters, name) + claim(selection, name))
			arrput(chosen->names, name);
	arrfree(counters);
	chosen->frequent = chosen->named = true;
}

static int choose_default(struct chosen_events *chosen, const struct context *context,
			  struct error *error)
{
	struct text available = buffer_text(&chosen->available), rest = available, name;

	if (dialect_load_board(context->catalog, NULL, "tracepoints", error) < 0)
		return -1;
	chosen->frequent |= board_has_frames(&context->root);
	while (text_take_line(&rest, &name))
		if (tracepoint_is_recorded(context->catalog, name, available, chosen->frequent))
			arrput(chosen->names, name);
	return 0;
}

int events_choose(struct chosen_events *chosen, const struct context *context,
		  const struct tracefs *top, struct selection *selection, struct error *error)
{
	if (read_available(top, &chosen->available, error) < 0)
		return -1;
	chosen->frequent = selection->traces_pipelines;
	if (selection_is_default(selection))
		return choose_default(chosen, context, error);
	choose_named(chosen, context, selection);
	return 0;
}

static int enable(const struct tracefs *instance, struct text name, struct buffer *layout,
		  struct error *error)
{
	struct buffer format = { 0 };
	struct text system = { 0 };
	char path[2 * MAX_NAME_SIZE];
	int result;

	text_take_until(&name, ':', &system);
	snprintf(path, sizeof(path), "events/%.*s/%.*s/format", TEXT_ARGS(system), TEXT_ARGS(name));
	result = tracefs_read(instance, path, &format);
	layout_put(layout, LAYOUT_FORMAT, system, buffer_text(&format));
	buffer_free(&format);
	if (result < 0)
		return error_errno(error, "cannot read tracefs's %s", path);
	snprintf(path, sizeof(path), "events/%.*s/%.*s/enable", TEXT_ARGS(system), TEXT_ARGS(name));
	return tracefs_write(instance, path, "1", error);
}

/* Returns false if the event needs a filter that this kernel does not take. */
static bool set_filter(const struct tracefs *instance, struct text name)
{
	const char *filter = tracepoint_filter(name);
	struct text system = { 0 };
	char path[2 * MAX_NAME_SIZE];
	struct error ignored;

	text_take_until(&name, ':', &system);
	snprintf(path, sizeof(path), "events/%.*s/%.*s/filter", TEXT_ARGS(system), TEXT_ARGS(name));
	return !filter || tracefs_write(instance, path, filter, &ignored) == 0;
}

/* The kernel notes threads' names only while some event is on. This one then never passes. */
static void keep_names(const struct tracefs *instance)
{
	struct error ignored; /* markers then have only their threads' ids */

	if (tracefs_write(instance, "events/task/task_rename/filter", "common_pid < 0", &ignored) ==
	    0)
		tracefs_write(instance, "events/task/task_rename/enable", "1", &ignored);
}

int events_enable(const struct chosen_events *chosen, const struct tracefs *instance,
		  struct buffer *layout, struct error *error)
{
	if (!arrlen(chosen->names))
		keep_names(instance);
	if (chosen->named)
		layout_put(layout, LAYOUT_COUNTED, text_of(""), text_of(""));
	else if (chosen->frequent)
		savings_apply(instance);
	array_each(name, chosen->names)
		if ((chosen->named || set_filter(instance, *name)) &&
		    enable(instance, *name, layout, error) < 0)
			return -1;
	return 0;
}

void events_free(struct chosen_events *chosen)
{
	buffer_free(&chosen->available);
	arrfree(chosen->names);
}

static void add_items(struct catalog *catalog, struct text names)
{
	struct arena *arena = catalog_arena(catalog);
	const char *group = "";

	for (struct text name; text_take_line(&names, &name);) {
		struct text rest = name, system = { 0 };

		text_take_until(&rest, ':', &system);
		if (!rest.size)
			continue;
		if (!text_is(system, group))
			group = arena_text(arena, system);
		catalog_add(catalog, &(struct item){ .name = arena_text(arena, name),
						     .kind = ITEM_EVENT,
						     .class = CLASS_INCIDENT,
						     .source = "ftrace",
						     .group = group,
						     .description = "kernel tracepoint",
						     .origin = ORIGIN_SYSTEM });
	}
}

/* Without access there is nothing to list, and the probe says why. */
int ftrace_survey(const struct context *context, struct error *error)
{
	struct buffer names = { 0 };
	struct tracefs top;
	struct probe probe;

	if (tracefs_open(&top, &context->root, &probe) == 0 &&
	    read_available(&top, &names, error) == 0)
		add_items(context->catalog, buffer_text(&names));
	buffer_free(&names);
	tracefs_close(&top);
	return 0;
}

static void probe_events(const struct context *context, const struct tracefs *top,
			 struct probe *probe)
{
	struct chosen_events chosen = { 0 };
	struct error error;

	if (read_available(top, &chosen.available, &error) < 0 ||
	    choose_default(&chosen, context, &error) < 0) {
		probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	} else {
		probe_set(probe, PROBE_WORKS,
			  "%td tracepoints are traced by default, and any other with -e "
			  "system:event; %s",
			  arrlen(chosen.names),
			  markers_can_be_copied(top) ? "applications' markers are too"
						     : "applications' markers only with --markers, "
						       "which empties the top buffer");
	}
	events_free(&chosen);
}

void ftrace_probe(const struct context *context, struct probe *probe)
{
	struct tracefs top;

	if (tracefs_open(&top, &context->root, probe) == 0 &&
	    tracefs_check_access(&top, probe) == 0)
		probe_events(context, &top, probe);
	tracefs_close(&top);
}
