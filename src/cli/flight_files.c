#include <dirent.h>
#include <inttypes.h>

#include "base/units.h"
#include "cli/flight_files.h"

enum { MAX_TRIES = 100 };

/* A path, parted where the number goes. */
struct stem {
	const char *base;
	const char *suffix;
};

struct earlier_files {
	uint64_t highest;
	uint64_t size;
};

static struct stem stem_of(const char *path)
{
	const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
	const char *dot = strrchr(base, '.');

	return (struct stem){ base, dot && dot > base ? dot : base + strlen(base) };
}

static bool take_number(struct text name, struct stem stem, uint64_t *number)
{
	struct text start = text_between(stem.base, stem.suffix);

	if (!text_same(text_head(name, start.size), start))
		return false;
	name = text_after(name, start.size);
	return text_take(&name, ".") && text_take_u64(&name, 10, number) && *number < UINT32_MAX &&
	       text_is(name, stem.suffix);
}

/* Those of earlier runs count too, so that a recorder that is restarted keeps to the limit. */
static struct earlier_files find_earlier(const char *path)
{
	struct stem stem = stem_of(path);
	char *name = xasprintf("%.*s.", TEXT_ARGS(text_between(path, stem.base)));
	DIR *folder = opendir(name);
	struct earlier_files earlier = { 0 };
	struct stat status;
	uint64_t number;

	free(name);
	if (!folder)
		return earlier;
	for (struct dirent *entry; (entry = readdir(folder));) {
		if (!take_number(text_of(entry->d_name), stem, &number))
			continue;
		earlier.highest = MAX(earlier.highest, number);
		if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0)
			earlier.size += status.st_size;
	}
	closedir(folder);
	return earlier;
}

bool flight_files_have_room(const struct flight_files *files, uint64_t size)
{
	return find_earlier(files->path).size + size <= files->disk_limit;
}

static int check_numbered(struct flight_files *files, struct capture_file *file,
			  struct error *error)
{
	struct earlier_files earlier = find_earlier(files->path);
	const char *suffix = stem_of(files->path).suffix;

	capture_file_close(file, false, error);
	if (files->disk_limit && earlier.size >= files->disk_limit)
		return error_set(error,
				 "the numbered files of %s take %s, which is all that --max-disk "
				 "allows; move them away, or raise it",
				 files->path, format_quantity(earlier.size, "bytes").text);
	files->room = files->disk_limit ? files->disk_limit - earlier.size : UINT64_MAX;
	free(files->numbered);
	files->numbered =
		xasprintf("%.*s.%03" PRIu64 "%s", TEXT_ARGS(text_between(files->path, suffix)),
			  earlier.highest + 1, suffix);
	return capture_file_check(file, files->invocation, files->numbered, OUTPUT_NEW_CAPTURE,
				  error);
}

int flight_files_check(struct flight_files *files, struct capture_file *file, struct error *error)
{
	int result =
		capture_file_check(file, files->invocation, files->path, OUTPUT_NEW_CAPTURE, error);

	files->room = UINT64_MAX;
	if (result == -1)
		return -1;
	if (file->output.way >= OUTPUT_STAGED)
		return result == 0 && !files->disk_limit ? 0 : check_numbered(files, file, error);
	if (files->disk_limit)
		die_usage(files->invocation,
			  "--repeat writes numbered files, so -o must name a file");
	return result;
}

int flight_files_open(struct flight_files *files, struct capture_file *file, struct error *error)
{
	int result = OUTPUT_TAKEN;

	/* Two recorders that one fault has triggered go for the same name. */
	for (int tries = 0; tries < MAX_TRIES && result == OUTPUT_TAKEN; tries++) {
		if (!file->output.name || file->output.way >= OUTPUT_STAGED) {
			capture_file_close(file, false, error);
			result = flight_files_check(files, file, error);
		} else {
			result = 0;
		}
		if (result == 0)
			result = capture_file_open(file, true, error);
	}
	if (result == 0)
		capture_writer_limit(file->writer, files->room);
	return result;
}

void flight_files_free(struct flight_files *files)
{
	free(files->numbered);
}
