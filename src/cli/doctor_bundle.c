#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor_bundle.h"
#include "cli/output_file.h"
#include "output/encode/tar.h"

#define MAX_FILE_SIZE (4 * MIB)

enum { READ_TIMEOUT_MS = 1000, MAX_LINKS = 40 };

struct path_use {
	char *key;
	bool value; /* its contents were read */
};

struct bundle {
	const char *path;
	struct root *root;
	pthread_mutex_t lock;
	int directory; /* -1 for a tar file */
	bool made_directory;
	struct output_file archive;
	struct path_use *observed;

	struct path_use *resolved; /* with no link in them, each after its folder */
	const char **entries;	   /* made in the directory */
	struct buffer omissions;
	int failure; /* errno of the first failed write */
};

static void observe(void *observer, const char *path, bool opened)
{
	struct bundle *bundle = observer;
	int saved = errno;

	pthread_mutex_lock(&bundle->lock);
	opened |= shget(bundle->observed, path);
	shput(bundle->observed, path, opened);
	pthread_mutex_unlock(&bundle->lock);
	errno = saved;
}

static int make_directory(struct bundle *bundle, const struct place *place)
{
	char **contents = root_glob(&(struct root){ bundle->path }, "/*");
	bool empty = !contents;

	paths_free(contents);
	if (!empty || place_is_planted(place)) {
		errno = empty ? EACCES : ENOTEMPTY;
		return -1;
	}
	bundle->made_directory = !place->exists;
	if (!place->exists && mkdirat(place->folder, place->name, 0700) < 0)
		return -1;
	bundle->directory = place_open(place, O_RDONLY | O_DIRECTORY, 0);
	return bundle->directory < 0 ? -1 : faccessat(bundle->directory, ".", W_OK, 0);
}

static int open_directory(struct bundle *bundle, struct error *error)
{
	struct place place;
	int result = place_find(&place, bundle->path, error);

	if (result < 0)
		error_format_place(error, "cannot write %s", bundle->path);
	else if (make_directory(bundle, &place) < 0)
		result = error_errno(error, "cannot write %s", bundle->path);
	place_close(&place);
	return result;
}

static int open_archive(struct bundle *bundle, struct error *error)
{
	if (output_file_check(&bundle->archive, bundle->path, OUTPUT_BUNDLE, error) < 0)
		return -1;
	return output_file_open(&bundle->archive, error);
}

struct bundle *bundle_open(const char *path, struct root *root, struct error *error)
{
	struct stat status;
	bool is_directory = text_ends(text_of(path), "/") ||
			    (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
	struct bundle *bundle = xcalloc(1, sizeof(*bundle));

	*bundle = (struct bundle){ path, root, PTHREAD_MUTEX_INITIALIZER, .directory = -1 };
	if ((is_directory ? open_directory : open_archive)(bundle, error) < 0) {
		bundle_close(bundle);
		return NULL;
	}
	sh_new_arena(bundle->observed);
	sh_new_arena(bundle->resolved);
	root->observe = observe;
	root->observer = bundle;
	return bundle;
}

bool bundle_is_standard_output(const struct bundle *bundle)
{
	return bundle->directory < 0 && bundle->archive.way == OUTPUT_STANDARD;
}

void bundle_close(struct bundle *bundle)
{
	if (!bundle)
		return;
	bundle->root->observe = NULL;
	if (bundle->directory >= 0)
		close(bundle->directory);
	output_file_close(&bundle->archive);
	shfree(bundle->observed);
	shfree(bundle->resolved);
	arrfree(bundle->entries);
	buffer_free(&bundle->omissions);
	free(bundle);
}

/* Only the text of a /proc/PID/fd link matters, so its target is not copied. */
static bool is_descriptor(const char *path)
{
	return fnmatch("/proc/*/fd/*", path, FNM_PATHNAME) == 0;
}

static int stat_in_root(const struct root *root, const char *path, struct stat *status)
{
	char *real = root_locate(root, path);
	int result = lstat(real, status);

	free(real);
	return result;
}

/* Lists each folder and link along the path `rest`, and leaves the resolved path in `place`. */
static bool walk(struct bundle *bundle, struct buffer *place, struct text rest, int *links)
{
	char target[PATH_MAX];
	struct stat status;
	struct text name;

	if (text_starts(rest, "/"))
		place->size = 0;
	while (text_take_until(&rest, '/', &name)) {
		size_t folder_size = place->size;
		const char *path;

		if (text_is(name, "..") && place->size)
			place->size = (char *)memrchr(place->data, '/', place->size) - place->data;
		if (!name.size || text_is(name, ".") || text_is(name, ".."))
			continue;
		buffer_printf(place, "/%.*s", TEXT_ARGS(name));
		path = buffer_string(place);
		if (stat_in_root(bundle->root, path, &status) < 0)
			return false;
		if (shgeti(bundle->resolved, path) < 0)
			shput(bundle->resolved, path, false);
		if (!S_ISLNK(status.st_mode))
			continue;
		if (is_descriptor(path) || ++*links > MAX_LINKS ||
		    root_readlink(bundle->root, path, target, sizeof(target)) < 0)
			return false;
		place->size = folder_size;
		if (!walk(bundle, place, text_of(target), links))
			return false;
	}
	return true;
}

static int write_to_directory(int directory, enum tar_type type, const char *path,
			      struct buffer *data)
{
	int fd, result;

	if (type == TAR_DIRECTORY)
		return mkdirat(directory, path, 0700);
	if (type == TAR_LINK)
		return symlinkat(buffer_string(data), directory, path);
	fd = openat(directory, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;
	result = write_all(fd, buffer_text(data));
	return close(fd) < 0 ? -1 : result;
}

static void write_entry(struct bundle *bundle, enum tar_type type, const char *path,
			struct buffer *data)
{
	struct buffer entry = { 0 };
	int result;

	if (bundle->directory >= 0) {
		result = write_to_directory(bundle->directory, type, path + 1, data);
		if (result == 0)
			arrput(bundle->entries, path + 1);
	} else {
		tar_put(&entry, type, path + 1, buffer_text(data));
		result = write_all(bundle->archive.fd, buffer_text(&entry));
	}
	if (result < 0)
		bundle->failure = errno;
	buffer_free(&entry);
}

/* Owned by its thread, which may never return. */
struct copy {
	char *path;
	int out;
};

/* Sends errno, or 0 and the contents. */
static void *copy_out(void *argument)
{
	struct copy *copy = argument;
	struct buffer contents = { 0 };
	uint8_t failure = root_read(&(struct root){ "" }, copy->path, MAX_FILE_SIZE, &contents) < 0
				  ? errno
				  : 0;

	write_all(copy->out, (struct text){ (char *)&failure, 1 });
	write_all(copy->out, text_head(buffer_text(&contents), failure ? 0 : contents.size));
	close(copy->out);
	buffer_free(&contents);
	free(copy->path);
	free(copy);
	return NULL;
}

/* A driver's file may sleep for ever, whatever O_NONBLOCK says. Returns 0 or an errno. */
static int read_with_timeout(const struct root *root, const char *path, struct buffer *contents)
{
	uint8_t failure = ETIMEDOUT;
	struct copy *copy;
	pthread_t thread;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return errno;
	copy = xcalloc(1, sizeof(*copy));
	*copy = (struct copy){ root_path(root, path), ends[1] };
	if (pthread_create(&thread, NULL, copy_out, copy) != 0) {
		failure = EAGAIN;
		close(ends[1]);
		free(copy->path);
		free(copy);
	} else if (poll(&(struct pollfd){ ends[0], POLLIN }, 1, READ_TIMEOUT_MS) > 0 &&
		   read(ends[0], &failure, 1) == 1) {
		read_to_end(ends[0], MAX_FILE_SIZE, contents);
		pthread_join(thread, NULL);
	} else {
		pthread_detach(thread);
	}
	close(ends[0]);
	return failure;
}

/* An absolute link would lead out of the tree, to the files of whoever replays it. */
static void read_link(const struct root *root, const char *path, struct buffer *target)
{
	char text[PATH_MAX];

	root_readlink(root, path, text, sizeof(text));
	if (is_descriptor(path)) {
		buffer_puts(target, strstr(text, "/dev/") ? text : "private");
		return;
	}
	for (const char *c = path + 1; *text == '/' && *c; c++)
		buffer_puts(target, *c == '/' ? "../" : "");
	buffer_puts(target, *text == '/' || !*text ? "." : "");
	buffer_puts(target, text);
}

/*
 * A file that cannot be copied is saved empty, so that a replay still finds it but gets no value.
 */
static void save_path(struct bundle *bundle, const char *path, bool opened)
{
	struct buffer data = { 0 };
	const char *omission = NULL;
	enum tar_type type = TAR_FILE;
	struct stat status;
	int failure;

	/* Perhaps a process that has ended: what was listed below it still needs a folder. */
	if (stat_in_root(bundle->root, path, &status) < 0 || S_ISDIR(status.st_mode)) {
		type = TAR_DIRECTORY;
	} else if (S_ISLNK(status.st_mode)) {
		type = TAR_LINK;
		read_link(bundle->root, path, &data);
	} else if (!S_ISREG(status.st_mode)) {
		omission = "not a plain file";
	} else if (opened && (failure = read_with_timeout(bundle->root, path, &data))) {
		omission = failure == ETIMEDOUT ? "the read did not end" : strerror(failure);
	}
	if (omission)
		buffer_printf(&bundle->omissions, "  %s: %s\n", path, omission);
	write_entry(bundle, type, path, &data);
	buffer_free(&data);
}

/* Innermost first, so that no folder is the caller's while root still works below it. */
static void hand_over(struct bundle *bundle)
{
	while (arrlen(bundle->entries))
		give_to_caller(bundle->directory, arrpop(bundle->entries));
	if (bundle->made_directory)
		give_to_caller(bundle->directory, "");
}

int bundle_save(struct bundle *bundle, struct text summary, struct error *error)
{
	struct buffer text = { 0 };
	int files = 0;

	bundle->root->observe = NULL;
	if (bundle->archive.way == OUTPUT_IN_PLACE &&
	    output_file_publish(&bundle->archive, error) < 0)
		return -1;
	for (ptrdiff_t i = 0; i < shlen(bundle->observed); i++) {
		int links = 0;

		if (walk(bundle, &text, text_of(bundle->observed[i].key), &links) && text.size &&
		    bundle->observed[i].value)
			shput(bundle->resolved, buffer_string(&text), true);
	}
	for (ptrdiff_t i = 0; i < shlen(bundle->resolved) && !bundle->failure; i++) {
		save_path(bundle, bundle->resolved[i].key, bundle->resolved[i].value);
		files += bundle->resolved[i].value;
	}
	text.size = 0;
	buffer_put_text(&text, summary);
	if (bundle->omissions.size)
		buffer_printf(&text, "\nSaved as empty files\n%s",
			      buffer_string(&bundle->omissions));
	if (!bundle->failure)
		write_entry(bundle, TAR_FILE, "/doctor.txt", &text);
	text.size = 0;
	tar_end(&text);
	if (!bundle->failure && bundle->directory < 0 &&
	    write_all(bundle->archive.fd, buffer_text(&text)) < 0)
		bundle->failure = errno;
	buffer_free(&text);
	if (bundle->directory >= 0)
		hand_over(bundle);
	if (bundle->failure)
		return error_set(error, "cannot write %s: %s", bundle->path,
				 strerror(bundle->failure));
	return output_file_publish(&bundle->archive, error) < 0 ? -1 : files;
}
