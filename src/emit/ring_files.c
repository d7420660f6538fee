#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "emit/ring_files.h"

#define PROCESS_NAME RING_FILE_PREFIX "%d-%" PRIx64 "-"

enum { MIN_KIB = 64, DEFAULT_KIB = 512, CACHE_LINE = 64, NAME_SIZE = 64 };

static int open_directory(void)
{
	const char *path = secure_getenv("SOCSCOPE_EMIT_DIR");

	return open(path && *path ? path : RING_FILE_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* 0 switches the library off. */
static uint32_t ring_size(void)
{
	const char *setting = secure_getenv("SOCSCOPE_EMIT_KIB");
	unsigned long kib = DEFAULT_KIB;

	if (setting && *setting >= '0' && *setting <= '9')
		kib = strtoul(setting, NULL, 10);
	if (kib && kib < MIN_KIB)
		kib = MIN_KIB;
	return (kib < RING_FILE_MAX_KIB ? kib : RING_FILE_MAX_KIB) * 1024;
}

/*
 * The lock belongs to the open file, which the mapping keeps open: it needs no descriptor, and no
 * child inherits it. Going past the size limit, or touching a page that a full file system cannot
 * give, would kill the application with a signal.
 */
static void *lock_and_map(int fd, uint32_t size)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct rlimit limit;
	void *region;

	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < size ||
	    fcntl(fd, F_OFD_SETLK, &lock) < 0 || posix_fallocate(fd, 0, size) != 0)
		return NULL;
	region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (region == MAP_FAILED)
		return NULL;
	madvise(region, size, MADV_DONTFORK);
	return region;
}

static struct ring_file_label *put_label(char *region, const char *schema, uint64_t process_ns)
{
	struct ring_file_label *label = (void *)(region + RING_FILE_LABEL_OFFSET);

	*label = (struct ring_file_label){ RING_FILE_MAGIC, getpid(), process_ns, now_ns(),
					   .schema_size = strlen(schema) };
	snprintf(label->program, sizeof(label->program), "%s", program_invocation_short_name);
	memcpy(label + 1, schema, label->schema_size);
	return label;
}

static struct ring_file_label *create_in(int directory, const char *draft, struct writer *writer,
					 const char *schema, uint64_t process_ns)
{
	uint32_t offset = RING_FILE_LABEL_OFFSET + sizeof(struct ring_file_label) + strlen(schema);
	int fd = openat(directory, draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct ring_file_label *label = NULL;
	char name[NAME_SIZE + sizeof(RING_FILE_SUFFIX)];
	uint32_t size;
	char *region;

	if (fd < 0)
		return NULL;
	offset = (offset + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	size = offset + ring_size();
	region = lock_and_map(fd, size);
	close(fd);
	if (region) {
		*writer = writer_start(region, offset, size);
		label = put_label(region, schema, process_ns);
		snprintf(name, sizeof(name), "%s" RING_FILE_SUFFIX, draft);
		if (renameat(directory, draft, directory, name) == 0)
			return label;
		munmap(region, size);
	}
	unlinkat(directory, draft, 0);
	return NULL;
}

struct ring_file_label *socscope_ring_create(struct writer *writer, const char *schema,
					     uint64_t process_ns, unsigned number)
{
	struct ring_file_label *label;
	char draft[NAME_SIZE];
	int directory;

	if (!ring_size() || strlen(schema) > RING_FILE_MAX_SCHEMA)
		return NULL;
	directory = open_directory();
	if (directory < 0)
		return NULL;
	snprintf(draft, sizeof(draft), PROCESS_NAME "%u", getpid(), process_ns, number);
	label = create_in(directory, draft, writer, schema, process_ns);
	close(directory);
	return label;
}

static bool starts_with(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_abandoned(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool abandoned = fd >= 0 && !ring_file_has_writer(fd);

	if (fd >= 0)
		close(fd);
	return abandoned;
}

/* Other files with our prefix, such as a user's captures, are not ours to remove. */
static void sweep_file(int directory, const char *name, const char *own_prefix)
{
	struct stat file;
	int end = 0;

	if (sscanf(name, RING_FILE_PREFIX "%*[0-9]-%*[0-9a-f]-%*[0-9]%n", &end) < 0 || !end ||
	    fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(file.st_mode) ||
	    file.st_uid != geteuid())
		return;
	/* A new file that still has its temporary name may not be locked yet. */
	if (name[end] ? strcmp(name + end, RING_FILE_SUFFIX) != 0 : ring_file_is_new(&file))
		return;
	if ((starts_with(name, own_prefix) || is_abandoned(directory, name)) &&
	    !ring_file_is_awaited(directory, &file))
		unlinkat(directory, name, 0);
}

void socscope_ring_sweep(uint64_t process_ns)
{
	int directory = ring_size() ? open_directory() : -1;
	char own_prefix[NAME_SIZE];
	struct dirent *entry;
	DIR *entries;

	if (directory < 0)
		return;
	entries = fdopendir(directory);
	if (!entries) {
		close(directory);
		return;
	}
	snprintf(own_prefix, sizeof(own_prefix), PROCESS_NAME, getpid(), process_ns);
	while ((entry = readdir(entries)))
		sweep_file(directory, entry->d_name, own_prefix);
	closedir(entries);
}
