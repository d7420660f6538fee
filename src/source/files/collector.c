#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "source/files/files.h"
#include "source/files/gator.h"
#include "source/readers.h"
#include "source/selection.h"
#include "source/settings.h"

struct files_collector {
	struct collector collector;
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	int64_t now_ns;
	struct readers *readers;
	struct gator_filter **filters; /* stb_ds array: one for each file, mostly NULL */
	struct settings settings;
};

static struct files_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct files_collector, collector);
}

/* This may outlive the root, so it is given the paths on this machine. */
static int read_file(void *real_paths, size_t number, struct buffer *contents)
{
	int fd = open(((char **)real_paths)[number], O_RDONLY | O_CLOEXEC | O_NOCTTY), error = 0;

	if (fd < 0)
		return errno;
	if (read_to_end(fd, FILE_SIZE_LIMIT, contents) < 0 && errno != EFBIG)
		error = errno;
	contents->size = error ? 0 : MIN(contents->size, FILE_SIZE_LIMIT);
	close(fd);
	return error;
}

static void free_paths(void *real_paths)
{
	paths_free(real_paths);
}

static void put_reading(void *context, const struct read_result *reading)
{
	struct files_collector *self = context;
	struct gator_filter *filter = self->filters[reading->job];
	int64_t age_us;

	if (!self->packet.size)
		self->now_ns = monotonic_now();
	age_us = MAX(self->now_ns - reading->time_ns, 0) / NS_PER_US;
	buffer_put_u32(&self->packet, reading->job);
	buffer_put_u32(&self->packet, reading->error);
	buffer_put_u32(&self->packet, MIN(age_us, (int64_t)UINT32_MAX));
	buffer_put_sized(&self->packet, filter && !reading->error
						? gator_filter_apply(filter, reading->contents)
						: reading->contents);
}

static void put_packet(struct files_collector *self, struct packet_sink *sink)
{
	packet_put(sink, packet_data(&self->stream, self->now_ns, buffer_text(&self->packet)));
	self->packet.size = 0;
}

static void poll_files(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct files_collector *self = self_of(collector);
	bool due = now_ns >= collector->deadline_ns;

	self->now_ns = now_ns;
	(due ? readers_sample : readers_gather)(self->readers, put_reading, self);
	if (due || self->packet.size)
		put_packet(self, sink);
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct files_collector *self = self_of(collector);

	self->now_ns = now_ns;
	readers_finish(self->readers, put_reading, self);
	put_packet(self, sink);
}

static void close_collector(struct collector *collector)
{
	struct files_collector *self = self_of(collector);

	readers_free(self->readers);
	settings_restore(&self->settings);
	array_each(filter, self->filters)
		gator_filter_free(*filter);
	arrfree(self->filters);
	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

/* Gauges share a file, so that it is read once, unless gator's filter changes its text. */
static uint32_t file_number(struct files_collector *self, const char ***paths, const char *path,
			    struct gator_filter *filter)
{
	for (size_t i = 0; i < arrlenu(*paths) && !filter; i++)
		if (!self->filters[i] && strcmp((*paths)[i], path) == 0)
			return i;
	arrput(*paths, path);
	arrput(self->filters, filter);
	return arrlenu(*paths) - 1;
}

static void put_gauge(struct files_collector *self, struct gauges *gauges, struct gauge *gauge,
		      const char ***paths, struct buffer *out)
{
	struct gator_filter *filter = NULL;
	struct error error;
	size_t count = 1;

	if (gauge->gator && !gauge->reason) {
		filter = gator_filter_new(gauge->gator, &error);
		gauge->reason = filter ? NULL : arena_string(&gauges->arena, error.text);
	}
	while (gauge->rule->companions[count - 1].name)
		count++;
	buffer_put_sized(out, text_of(gauge->rule->json));
	buffer_put_sized(out, text_of(gauge->reason ? gauge_explanation(gauges, gauge) : ""));
	buffer_put_u32(out, gauge->instance);
	buffer_put_u32(out, gauge->reason ? 0 : count);
	for (size_t i = 0; i < count && !gauge->reason; i++)
		buffer_put_u32(out, gauge->paths[i]
					    ? file_number(self, paths, gauge->paths[i], filter)
					    : NO_FILE);
	buffer_put_u32(out, gauge->fields.count);
	for (size_t i = 0; i < gauge->fields.count; i++) {
		buffer_put_sized(out, gauge->fields.list[i].name);
		buffer_put_sized(out, gauge->fields.list[i].value);
	}
}

/* Returns whether any gauge was selected. */
static bool prepare(struct files_collector *self, const struct root *root,
		    struct selection *selection, struct gauges *gauges)
{
	struct buffer chosen = { 0 };
	const char **paths = NULL;
	char **real_paths = NULL;

	array_each(gauge, gauges->list) {
		bool named = selection_claim(selection, gauge->name);

		if (named || selection_is_default(selection)) {
			gauge_admit(gauges, gauge, root, named,
				    selection->enable ? &self->settings : NULL);
			put_gauge(self, gauges, gauge, &paths, &chosen);
		}
	}
	if (!chosen.size)
		return false;
	buffer_put_u32(&self->layout, arrlenu(paths));
	array_each(path, paths) {
		buffer_put_sized(&self->layout, text_of(*path));
		arrput(real_paths, root_path(root, *path));
	}
	buffer_put_text(&self->layout, buffer_text(&chosen));
	self->readers = readers_new(
		(struct read_jobs){ arrlenu(paths), read_file, free_paths, real_paths });
	buffer_free(&chosen);
	arrfree(paths);
	return true;
}

int files_collect(const struct context *context, struct selection *selection,
		  struct collector **collector, struct error *error)
{
	struct files_collector *self = xcalloc(1, sizeof(*self));
	struct gauges gauges = { 0 };
	int result = gauges_find(context, &gauges, error);

	if (result == 0 && prepare(self, &context->root, selection, &gauges)) {
		self->stream = (struct stream){ "files", FILES_ENCODING, "files", CLOCK_NAME_MONO,
						.layout = buffer_text(&self->layout) };
		self->collector = (struct collector){
			.period_ns = selection->period_ns,
			.fd = readers_fd(self->readers),
			.poll = poll_files,
			.stop = stop,
			.close = close_collector,
		};
		*collector = &self->collector;
	} else {
		close_collector(&self->collector);
	}
	gauges_free(&gauges);
	return result;
}
