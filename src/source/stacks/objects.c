#include <inttypes.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "source/stacks/objects.h"
#include "timeline/clock.h"

#define DELETED " (deleted)"

struct object_entry {
	char *key;
	struct object *value;
};

struct object_job {
	struct job job;
	struct object wanted; /* a copy, with no `elf` */
	struct code_mapping mapping;
	int32_t pid;
	struct elf_room *room;

	bool found;
	struct stat status;
	struct elf_file *elf; /* NULL if the file is as it was, or is no ELF file */
};

static void free_object(struct object *object)
{
	elf_file_free(object->elf);
	job_release(object->job);
	free(object->path);
	free(object);
}

void objects_sweep(struct objects *objects)
{
	for (ptrdiff_t i = shlen(objects->by_identity); i-- > 0;) {
		struct object_entry entry = objects->by_identity[i];

		if (entry.value->in_use) {
			entry.value->in_use = false;
			continue;
		}
		(void)shdel(objects->by_identity, entry.key);
		free_object(entry.value);
	}
}

void objects_free(struct objects *objects)
{
	for (ptrdiff_t i = 0; i < shlen(objects->by_identity); i++)
		free_object(objects->by_identity[i].value);
	shfree(objects->by_identity);
	buffer_free(&objects->key);
}

static struct object *object_for(struct objects *objects, const struct perf_mapping *told)
{
	struct text path = told->path;
	struct object *object;

	if (text_ends(path, DELETED))
		path.size -= strlen(DELETED);
	if (!path.size || text_is(path, "//anon"))
		path = text_of("[anonymous]");
	objects->key.size = 0;
	for (size_t i = 0; i < told->build_id.size; i++)
		buffer_printf(&objects->key, "%02x", (uint8_t)told->build_id.data[i]);
	buffer_printf(&objects->key, " %x:%x %" PRIx64 " %.*s", told->major, told->minor,
		      told->inode, TEXT_ARGS(path));
	if (!objects->by_identity)
		sh_new_strdup(objects->by_identity);
	object = shget(objects->by_identity, buffer_string(&objects->key));
	if (object)
		return object;
	if (shlen(objects->by_identity) == MAX_OBJECTS) {
		objects->over_limit = true;
		return NULL;
	}
	object = xcalloc(1, sizeof(*object));
	*object = (struct object){ xasprintf("%.*s", TEXT_ARGS(path)),
				   makedev(told->major, told->minor), told->inode,
				   build_id_of(told->build_id) };
	shput(objects->by_identity, buffer_string(&objects->key), object);
	return object;
}

struct code_mapping objects_map(struct objects *objects, const struct perf_mapping *told,
				int64_t time_ns)
{
	return (struct code_mapping){ told->start, add_saturating(told->start, told->size),
				      told->offset, object_for(objects, told), time_ns };
}

static int64_t nanoseconds(struct timespec time)
{
	return MAX(MIN(time.tv_sec, TIME_LIMIT / NS_PER_S), 0) * NS_PER_S + time.tv_nsec;
}

/* Boards with no clock of their own have files from the future. */
static bool changed_since(struct timespec change, int64_t since_ns)
{
	struct timespec now;
	int64_t age_ns;

	clock_gettime(CLOCK_REALTIME, &now);
	age_ns = nanoseconds(now) - nanoseconds(change);
	return age_ns >= 0 && age_ns < monotonic_now() - since_ns;
}

/* On these, stat() gives another device than mappings do, and may add high bits to the inode. */
static bool is_layered(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && ((uint32_t)system.f_type == OVERLAYFS_SUPER_MAGIC ||
					     (uint32_t)system.f_type == BTRFS_SUPER_MAGIC);
}

/* Takes over `path`. Returns -1 unless it leads to what was mapped. */
static int open_same_file(struct object_job *self, char *path, bool by_name)
{
	const struct stat *status = &self->status;
	int fd = open_regular_file(path, &self->status);

	free(path);
	if (fd < 0)
		return -1;
	/* ctime cannot be forged, but it also moves when a mapped file is deleted. */
	if ((uint32_t)status->st_ino == (uint32_t)self->wanted.inode &&
	    (status->st_dev == self->wanted.device || is_layered(fd)) &&
	    !changed_since(by_name ? status->st_ctim : status->st_mtim, self->mapping.since_ns))
		return fd;
	close(fd);
	return -1;
}

/* Only the first way finds a deleted file, and only the last outlives the process. */
static int open_mapped_file(struct object_job *self)
{
	const char *path = self->wanted.path;
	int fd = open_same_file(self,
				xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, self->pid,
					  self->mapping.start, self->mapping.end),
				false);

	if (fd < 0)
		fd = open_same_file(self, xasprintf("/proc/%d/root%s", self->pid, path), true);
	return fd < 0 ? open_same_file(self, xstrdup(path), true) : fd;
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
	return before->st_size == now->st_size &&
	       nanoseconds(before->st_ctim) == nanoseconds(now->st_ctim);
}

static void read_object(struct job *job)
{
	struct object_job *self = container_of(job, struct object_job, job);
	int fd = open_mapped_file(self);
	struct elf_file *debug;

	self->found = fd >= 0;
	if (!self->found)
		return;
	if (!is_unchanged(&self->wanted.status, &self->status))
		self->elf = elf_file_read(fd, self->room);
	close(fd);
	if (!self->elf || !self->elf->stripped)
		return;
	debug = elf_file_find((const char *[]){ "", NULL }, self->wanted.path, &self->elf->build_id,
			      self->room);
	self->elf->too_large |= debug && debug->too_large;
	if (debug && debug->functions)
		elf_file_adopt(self->elf, debug);
	else
		elf_file_free(debug);
}

static void free_job(struct job *job)
{
	struct object_job *self = container_of(job, struct object_job, job);

	elf_file_free(self->elf);
	free(self->wanted.path);
	free(self);
}

static void ask(struct objects *objects, struct code_mapping *mapping, int32_t pid)
{
	struct object_job *self = xcalloc(1, sizeof(*self));
	struct object *object = mapping->object;

	*self = (struct object_job){
		{ read_object, free_job },
		{ xstrdup(object->path), object->device, object->inode, .status = object->status },
		*mapping,
		pid,
		loader_room(objects->loader),
	};
	mapping->asked = true;
	object->job = &self->job;
	loader_submit(objects->loader, object->job);
}

static void take_answer(struct objects *objects, struct object *object)
{
	struct object_job *self = container_of(object->job, struct object_job, job);

	if (self->found && !is_unchanged(&object->status, &self->status)) {
		struct elf_file *former = object->elf;

		object->elf = self->elf;
		object->status = self->status;
		self->elf = former;
		objects->over_limit |= object->elf && object->elf->too_large;
	}
	if (self->found)
		object->checked_ns = self->job.asked_ns;
	job_release(object->job);
	object->job = NULL;
}

const struct job *objects_prepare(struct objects *objects, struct code_mapping *mapping,
				  int32_t pid, int64_t now_ns)
{
	struct object *object = mapping->object;

	if (!object || !object->inode || mapping->since_ns <= object->checked_ns)
		return NULL;
	if (object->job && job_was_done_by(object->job, now_ns))
		take_answer(objects, object);
	if (!object->job && !mapping->asked && mapping->since_ns > object->checked_ns)
		ask(objects, mapping, pid);
	return object->job;
}
