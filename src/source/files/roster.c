#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "source/files/gator.h"
#include "source/files/roster.h"
#include "source/files/sleep.h"
#include "source/readers.h"

/* The reading threads may outlive the root, so they are given the paths on this machine. */
struct read_job {
	char *path;
	char *status_path; /* of its device, or NULL */
	atomic_bool resting;
	int kept_fd; /* of a file that never sleeps; or -1 */
};

struct listed_file {
	const char *path; /* valid only while the layout is written */
	struct gator_filter *filter;
	struct rest rest;
};

struct roster {
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	int64_t now_ns;
	struct readers *readers;
	/* stb_ds arrays, by the file's number. The readers own the jobs. */
	struct listed_file *files;
	struct read_job *jobs;
};

/* Drops the line that the limit cuts, since a part of a number is another number. */
static int cut_to_limit(struct buffer *contents)
{
	const char *last = memrchr(contents->data, '\n', FILE_SIZE_LIMIT);

	contents->size = last ? last + 1 - contents->data : 0;
	return READ_CUT;
}

static int read_file(void *jobs, size_t number, struct buffer *contents)
{
	struct read_job *job = (struct read_job *)jobs + number;
	int fd, error = 0;

	if (job->status_path && device_is_asleep(job->status_path))
		return READ_ASLEEP;
	if (job->resting)
		return READ_RESTING;
	fd = open(job->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return errno;
	if (read_to_end(fd, FILE_SIZE_LIMIT, contents) < 0)
		error = errno;
	close(fd);
	if (contents->size > FILE_SIZE_LIMIT)
		return cut_to_limit(contents);
	contents->size = error ? 0 : contents->size;
	return error;
}

/* No driver has a part in these, and each reading from the start makes them anew. */
static int keep_open(const char *path)
{
	bool never_sleeps = strcmp(path, "/proc/stat") == 0 || strcmp(path, "/proc/meminfo") == 0;

	return never_sleeps ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* The kernel gives all of such a file in one piece, if there is room. */
static bool read_kept_file(void *jobs, size_t number, struct buffer *contents)
{
	const struct read_job *job = (struct read_job *)jobs + number;
	ssize_t size;

	if (job->kept_fd < 0)
		return false;
	size = pread(job->kept_fd, buffer_reserve(contents, FILE_SIZE_LIMIT), FILE_SIZE_LIMIT, 0);
	contents->size = MAX(size, 0);
	return size > 0 && contents->size < FILE_SIZE_LIMIT;
}

static void free_jobs(void *state)
{
	struct read_job *jobs = state;

	array_each(job, jobs) {
		if (job->kept_fd >= 0)
			close(job->kept_fd);
		free(job->path);
		free(job->status_path);
	}
	arrfree(jobs);
}

static void put_reading(void *context, const struct read_result *reading)
{
	struct roster *roster = context;
	struct listed_file *file = &roster->files[reading->job];
	bool has_text = !reading->error || reading->error == READ_CUT;
	int64_t age_us;

	rest_observe(&file->rest, reading->error, reading->contents, reading->time_ns);
	if (!roster->packet.size)
		roster->now_ns = monotonic_now();
	age_us = MAX(roster->now_ns - reading->time_ns, 0) / NS_PER_US;
	buffer_put_u32(&roster->packet, reading->job);
	buffer_put_u32(&roster->packet, reading->error);
	buffer_put_u32(&roster->packet, MIN(age_us, (int64_t)UINT32_MAX));
	buffer_put_sized(&roster->packet,
			 file->filter && has_text
				 ? gator_filter_apply(file->filter, reading->contents)
				 : reading->contents);
}

static void put_packet(struct roster *roster, struct packet_sink *sink)
{
	packet_put(sink,
		   packet_data(&roster->stream, roster->now_ns, buffer_text(&roster->packet)));
	roster->packet.size = 0;
}

static void begin_round(struct roster *roster, int64_t now_ns)
{
	roster->now_ns = now_ns;
	for (size_t i = 0; i < arrlenu(roster->files); i++)
		roster->jobs[i].resting = now_ns < roster->files[i].rest.until_ns;
}

int roster_fd(const struct roster *roster)
{
	return readers_fd(roster->readers);
}

void roster_sample(struct roster *roster, int64_t now_ns, struct packet_sink *sink)
{
	begin_round(roster, now_ns);
	readers_sample(roster->readers, put_reading, roster);
	put_packet(roster, sink);
}

void roster_gather(struct roster *roster, int64_t now_ns, struct packet_sink *sink)
{
	roster->now_ns = now_ns;
	readers_gather(roster->readers, put_reading, roster);
	if (roster->packet.size)
		put_packet(roster, sink);
}

void roster_finish(struct roster *roster, int64_t now_ns, struct packet_sink *sink)
{
	begin_round(roster, now_ns);
	readers_finish(roster->readers, put_reading, roster);
	put_packet(roster, sink);
}

/* Gauges share a file, so that it is read once, unless gator's filter changes its text. */
static uint32_t file_number(struct roster *roster, const char *path, struct gator_filter *filter)
{
	for (size_t i = 0; i < arrlenu(roster->files) && !filter; i++)
		if (!roster->files[i].filter && strcmp(roster->files[i].path, path) == 0)
			return i;
	arrput(roster->files, ((struct listed_file){ path, filter }));
	return arrlenu(roster->files) - 1;
}

static void watch_device(struct roster *roster, uint32_t number, const struct gauge *gauge,
			 const struct root *root)
{
	struct read_job *job = array_slot(roster->jobs, number);

	if (!gauge->status_path || job->status_path)
		return;
	job->status_path = root_path(root, gauge->status_path);
	roster->files[number].rest = rest_for(gauge, root);
}

static void put_gauge(struct roster *roster, struct gauges *gauges, struct gauge *gauge,
		      const struct root *root, struct buffer *out)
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
	for (size_t i = 0; i < count && !gauge->reason; i++) {
		uint32_t number =
			gauge->paths[i] ? file_number(roster, gauge->paths[i], filter) : NO_FILE;

		buffer_put_u32(out, number);
		if (number != NO_FILE && !i)
			watch_device(roster, number, gauge, root);
	}
	buffer_put_u32(out, gauge->fields.count);
	for (size_t i = 0; i < gauge->fields.count; i++) {
		buffer_put_sized(out, gauge->fields.list[i].name);
		buffer_put_sized(out, gauge->fields.list[i].value);
	}
}

struct roster *roster_new(struct gauges *gauges, const struct root *root)
{
	struct roster *roster = xcalloc(1, sizeof(*roster));
	struct buffer described = { 0 };

	array_each(gauge, gauges->list)
		put_gauge(roster, gauges, gauge, root, &described);
	buffer_put_u32(&roster->layout, arrlenu(roster->files));
	for (size_t i = 0; i < arrlenu(roster->files); i++) {
		struct read_job *job = array_slot(roster->jobs, i);
		const char *path = roster->files[i].path;

		buffer_put_sized(&roster->layout, text_of(path));
		/* A bundle copies the files that count as opened, which would wake the device. */
		if (job->status_path && device_is_asleep(job->status_path))
			job->path = root_locate(root, path);
		else
			job->path = root_path(root, path);
		job->kept_fd = keep_open(job->path);
	}
	buffer_put_text(&roster->layout, buffer_text(&described));
	buffer_free(&described);
	roster->stream = (struct stream){ "files", FILES_ENCODING, "files", CLOCK_NAME_MONO,
					  .layout = buffer_text(&roster->layout) };
	roster->readers = readers_new((struct read_jobs){
		arrlenu(roster->jobs), read_file, free_jobs, roster->jobs, read_kept_file });
	return roster;
}

void roster_retire(struct roster *roster)
{
	readers_free(roster->readers);
	roster->readers = NULL;
	array_each(file, roster->files)
		gator_filter_free(file->filter);
	arrfree(roster->files);
	buffer_free(&roster->packet);
}

void roster_free(struct roster *roster)
{
	roster_retire(roster);
	buffer_free(&roster->layout);
	free(roster);
}
