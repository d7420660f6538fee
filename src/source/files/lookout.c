#include <errno.h>
#include <sys/stat.h>

#include "source/files/lookout.h"
#include "source/readers.h"

#define LOOK_NS NS_PER_S

/* Not every new file comes with a sign, so the globs are tried now and then even without one. */
enum { MAX_SKIPPED_LOOKS = 60 };

/* The reading thread's own. It may outlive the root, so it has a copy of the prefix. */
struct search {
	char *prefix;
	char **globs;
	char uevents[32];
	dev_t debugfs;
	unsigned skipped;
	uint64_t digest;
	bool unsettled;
};

struct lookout {
	struct readers *readers;
	int64_t next_ns;
	bool changed;
};

static uint64_t digest_matches(const struct search *search)
{
	uint64_t digest = 0;

	array_each(glob, search->globs) {
		char **paths = root_glob(&(struct root){ search->prefix }, *glob);

		array_each(path, paths)
			digest = stbds_hash_string(*path, digest) + 1;
		paths_free(paths);
	}
	return digest;
}

/* The kernel counts its uevents, but mounting debugfs sends none. Both cost far less than globs. */
static bool is_quiet(struct search *search)
{
	char uevents[sizeof(search->uevents)] = "";
	char *path = root_locate(&(struct root){ search->prefix }, "/sys/kernel/debug");
	struct stat debugfs = { 0 };
	bool same;

	stat(path, &debugfs);
	free(path);
	root_read_line(&(struct root){ search->prefix }, "/sys/kernel/uevent_seqnum", uevents,
		       sizeof(uevents));
	same = *uevents && strcmp(uevents, search->uevents) == 0 &&
	       debugfs.st_dev == search->debugfs;
	search->debugfs = debugfs.st_dev;
	memcpy(search->uevents, uevents, sizeof(uevents));
	return same;
}

/* Returns 0 for a change. */
static int look(void *state, size_t job, struct buffer *contents)
{
	struct search *search = state;
	bool was_unsettled = search->unsettled;
	uint64_t before = search->digest;

	if (is_quiet(search) && !was_unsettled && search->skipped++ < MAX_SKIPPED_LOOKS)
		return EAGAIN;
	search->skipped = 0;
	search->digest = digest_matches(search);
	search->unsettled = search->digest != before;
	return search->unsettled || was_unsettled ? 0 : EAGAIN;
}

static void free_search(void *state)
{
	struct search *search = state;

	paths_free(search->globs);
	free(search->prefix);
	free(search);
}

struct lookout *lookout_new(const struct root *root, char **globs)
{
	struct lookout *lookout = xcalloc(1, sizeof(*lookout));
	struct search *search = xcalloc(1, sizeof(*search));

	search->prefix = xstrdup(root->prefix);
	search->globs = globs;
	search->digest = digest_matches(search);
	lookout->readers = readers_new((struct read_jobs){ 1, look, free_search, search });
	return lookout;
}

void lookout_free(struct lookout *lookout)
{
	if (lookout)
		readers_free(lookout->readers);
	free(lookout);
}

static void take_result(void *context, const struct read_result *result)
{
	struct lookout *lookout = context;

	lookout->changed |= !result->error;
}

bool lookout_poll(struct lookout *lookout, int64_t now_ns)
{
	lookout->changed = false;
	readers_gather(lookout->readers, take_result, lookout);
	if (now_ns >= lookout->next_ns) {
		if (lookout->next_ns)
			readers_sample(lookout->readers, take_result, lookout);
		/* A little early, so that a period of the same length does not miss every other. */
		lookout->next_ns = now_ns + LOOK_NS * 9 / 10;
	}
	return lookout->changed;
}
