#include "source/stacks/proc_files.h"
#include "base/root.h"

#define MAX_FILE_SIZE (8 * MIB)

struct file_job {
	struct job job;
	char *path;
	struct buffer contents;
};

static void read_file(struct job *job)
{
	struct file_job *self = container_of(job, struct file_job, job);

	if (root_read(&(struct root){ "" }, self->path, MAX_FILE_SIZE, &self->contents) < 0)
		self->contents.size = 0;
}

static void free_job(struct job *job)
{
	struct file_job *self = container_of(job, struct file_job, job);

	buffer_free(&self->contents);
	free(self->path);
	free(self);
}

struct job *proc_file_ask(struct loader *loader, char *path)
{
	struct file_job *self = xcalloc(1, sizeof(*self));

	*self = (struct file_job){ { read_file, free_job } };
	self->path = path;
	loader_submit(loader, &self->job);
	return &self->job;
}

struct text proc_file_contents(const struct job *job)
{
	return buffer_text(&container_of(job, struct file_job, job)->contents);
}

static bool take_number(struct text *line, unsigned base, uint64_t *number, const char *separator)
{
	return text_take_u64(line, base, number) && text_take(line, separator);
}

/* "ffff8a2b0000-ffff8a437000 r-xp 00000000 fe:01 1234    /usr/lib/libc.so.6" */
static bool parse_line(struct text line, struct perf_mapping *mapping)
{
	uint64_t end, major, minor;
	struct text rights;

	if (!take_number(&line, 16, &mapping->start, "-") || !take_number(&line, 16, &end, " ") ||
	    !text_take_until(&line, ' ', &rights) || !text_starts(text_after(rights, 2), "x") ||
	    !take_number(&line, 16, &mapping->offset, " ") ||
	    !take_number(&line, 16, &major, ":") || !take_number(&line, 16, &minor, " ") ||
	    !text_take_u64(&line, 10, &mapping->inode))
		return false;
	mapping->size = end - mapping->start;
	mapping->major = major;
	mapping->minor = minor;
	mapping->path = text_trim(line);
	return true;
}

bool proc_maps_take(struct text *lines, struct perf_mapping *mapping)
{
	for (struct text line; text_take_line(lines, &line);)
		if (parse_line(line, mapping))
			return true;
	return false;
}
