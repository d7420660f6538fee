/* What a running Tegra kernel offers, and whether its rings can be read. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "base/units.h"
#include "catalog/catalog.h"
#include "source/eventlib/eventlib.h"
#include "source/eventlib/sysfs.h"
#include "source/rings/mapping.h"

enum { SELF_TEST_RECORDS = 32, SELF_TEST_DATA_OFFSET = 12 };

static void add_item(struct catalog *catalog, const char *name, const char *description)
{
	struct arena *arena = catalog_arena(catalog);

	catalog_add(catalog,
		    &(struct item){ arena_string(arena, name), ITEM_EVENT, CLASS_INCIDENT,
				    "eventlib", "eventlib", arena_string(arena, description) });
}

int providers_survey(const struct context *context, struct error *error)
{
	char **names = sysfs_provider_names(&context->root);
	struct buffer schema = { 0 };

	array_each(name, names) {
		struct provider *provider =
			sysfs_read_schema(&context->root, *name, &schema, error);

		add_item(context->catalog, *name, "Every record of this Tegra engine");
		for (size_t i = 0; provider && i < provider->event_count; i++)
			add_item(context->catalog, provider->events[i].name,
				 provider->events[i].comment);
		provider_free(provider);
	}
	buffer_free(&schema);
	paths_free(names);
	return 0;
}

struct self_test {
	struct packet_sink sink;
	size_t right;
	bool wrong;
};

/* Each record is a signature, a length, the data's CRC-32, and the data. */
static void check_records(struct packet_sink *sink, const struct packet *packet)
{
	struct self_test *test = container_of(sink, struct self_test, sink);
	struct cursor cursor = { packet->data };
	struct message message;

	test->wrong |= packet->kind != PACKET_DATA;
	while (!test->wrong && message_take(&cursor, &message)) {
		struct text data = text_after(message.payload, SELF_TEST_DATA_OFFSET);

		test->wrong = !data.size || load_u32(message.payload.data + 8) !=
						    crc32(0, (const Bytef *)data.data, data.size);
		test->right += !test->wrong;
	}
}

/* Maps the provider's ring, and checks the records of the self-test. */
static int try_provider(const struct root *root, const char *name, struct error *error)
{
	struct self_test test = { .sink.put = check_records };
	struct mapping mapping = { 0 };
	struct drain drain = { 0 };
	struct stat file;
	int result, fd = sysfs_open_events(root, name, &file);

	if (fd < 0)
		return error_errno(error, EVENTLIB_SYSFS "/%s/events", name);
	result = mapping_open(&mapping, fd, file.st_size, &drain, error);
	close(fd);
	if (result == 0 && strcmp(name, EVENTLIB_SELF_TEST) == 0 &&
	    (!mapping_drain(&mapping, &drain, &(struct destination){ NULL, name, "" },
			    &test.sink) ||
	     test.wrong || test.right != SELF_TEST_RECORDS))
		result = error_set(error, "the kernel's self-test records do not read back");
	mapping_close(&mapping);
	drain_free(&drain);
	return result < 0 ? error_place(error, EVENTLIB_SYSFS "/%s/events", name) : 0;
}

void providers_probe(const struct context *context, struct probe *probe)
{
	const struct root *root = &context->root;
	bool has_test = root_exists(root, EVENTLIB_SYSFS "/" EVENTLIB_SELF_TEST "/events");
	char **names = sysfs_provider_names(root);
	struct error error;
	int result;

	errno = 0;
	result = has_test ? try_provider(root, EVENTLIB_SELF_TEST, &error) : 0;
	for (size_t i = 0; i < arrlenu(names) && result == 0; i++)
		result = try_provider(root, names[i], &error);
	if (result < 0) {
		bool denied = errno == EACCES;

		probe_set(probe, PROBE_BLOCKED, "%s", error.text);
		if (denied)
			probe_remedy(probe, "run as root");
	} else if (!names) {
		probe_set(probe, PROBE_ABSENT,
			  "no engine has a ring in " EVENTLIB_SYSFS
			  "; JetPack 6 has tracepoints instead");
	} else {
		probe_set(probe, PROBE_WORKS, "%zu engine ring%s in " EVENTLIB_SYSFS "%s",
			  arrlenu(names), plural(arrlenu(names)),
			  has_test ? "; the kernel's self-test reads back" : "");
	}
	paths_free(names);
}
