#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "base/root.h"

static void observe(const struct root *root, const char *path, bool opened)
{
	if (root->observe)
		root->observe(root->observer, path, opened);
}

/* Closes `fd`, and keeps the result and errno of the call before. */
static int close_after(int fd, int result)
{
	int number = errno;

	close(fd);
	errno = number;
	return result;
}

char *root_path(const struct root *root, const char *path)
{
	observe(root, path, true);
	return xasprintf("%s%s", root->prefix, path);
}

char *root_locate(const struct root *root, const char *path)
{
	observe(root, path, false);
	return xasprintf("%s%s", root->prefix, path);
}

int root_open(const struct root *root, const char *path, int flags)
{
	char *real = root_path(root, path);
	int fd = open(real, flags | O_CLOEXEC, 0600);

	free(real);
	return fd;
}

bool root_exists(const struct root *root, const char *path)
{
	char *real = root_locate(root, path);
	bool exists = access(real, F_OK) == 0;

	free(real);
	return exists;
}

int root_read(const struct root *root, const char *path, size_t limit, struct buffer *contents)
{
	int fd = root_open(root, path, O_RDONLY | O_NONBLOCK);

	contents->size = 0;
	return fd < 0 ? -1 : close_after(fd, read_to_end(fd, limit, contents));
}

int root_read_line(const struct root *root, const char *path, char *line, size_t size)
{
	struct buffer contents = { 0 };
	int result = root_read(root, path, 64 * KIB, &contents);

	text_copy(text_trim(buffer_text(&contents)), line, size);
	buffer_free(&contents);
	return result;
}

int root_write(const struct root *root, const char *path, const char *value)
{
	int fd = root_open(root, path, O_WRONLY | O_TRUNC);

	return fd < 0 ? -1 : close_after(fd, write_all(fd, text_of(value)));
}

int root_readlink(const struct root *root, const char *path, char *target, size_t size)
{
	char *real = root_locate(root, path);
	ssize_t length = readlink(real, target, size - 1);

	free(real);
	target[MAX(length, 0)] = '\0';
	return length < 0 ? -1 : 0;
}

static int compare_naturally(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

char **root_glob(const struct root *root, const char *pattern)
{
	struct buffer whole = { 0 };
	char **paths = NULL;
	glob_t found;
	int result;

	/* The prefix is a name, not a pattern. */
	for (const char *c = root->prefix; *c; c++) {
		if (strchr("*?[{\\", *c))
			buffer_putc(&whole, '\\');
		buffer_putc(&whole, *c);
	}
	buffer_puts(&whole, pattern);
	result = glob(buffer_string(&whole), GLOB_NOSORT | GLOB_BRACE, NULL, &found);
	if (result == GLOB_NOSPACE)
		out_of_memory();
	if (result == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			arrput(paths, xstrdup(found.gl_pathv[i] + strlen(root->prefix)));
			observe(root, arrlast(paths), false);
		}
		globfree(&found);
	}
	buffer_free(&whole);
	array_sort(paths, compare_naturally);
	return paths;
}

void paths_free(char **paths)
{
	array_each(path, paths)
		free(*path);
	arrfree(paths);
}

int read_to_end(int fd, size_t limit, struct buffer *contents)
{
	for (;;) {
		char *at = buffer_reserve(contents, 4 * KIB);
		ssize_t got = read(fd, at, contents->capacity - contents->size);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got;
		contents->size += got;
		if (contents->size > limit) {
			errno = EFBIG;
			return -1;
		}
	}
}

int write_all(int fd, struct text data)
{
	while (data.size) {
		ssize_t written = write(fd, data.data, data.size);

		if (written < 0 && errno != EINTR)
			return -1;
		data = text_after(data, MAX(written, 0));
	}
	return 0;
}
