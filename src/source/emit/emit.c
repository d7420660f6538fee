#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "catalog/catalog.h"
#include "socscope/ring_file.h"
#include "source/emit/emit.h"

static void probe(const struct context *context, struct probe *result)
{
	int directory = root_open(&context->root, RING_FILE_DIRECTORY, O_RDONLY | O_DIRECTORY);
	char **rings;

	if (directory < 0) {
		bool missing = errno == ENOENT;

		probe_set(result, missing ? PROBE_ABSENT : PROBE_BLOCKED,
			  "cannot open " RING_FILE_DIRECTORY ": %s", strerror(errno));
		probe_remedy(result, missing ? "mkdir /dev/shm && mount -t tmpfs shm /dev/shm"
					     : "chmod 1777 /dev/shm");
		return;
	}
	close(directory);
	rings = root_glob(&context->root,
			  RING_FILE_DIRECTORY "/" RING_FILE_PREFIX "*" RING_FILE_SUFFIX);
	probe_set(result, PROBE_WORKS, "%zu ring%s in " RING_FILE_DIRECTORY " now", arrlenu(rings),
		  plural(arrlenu(rings)));
	paths_free(rings);
}

static int survey(const struct context *context, struct error *error)
{
	catalog_add(context->catalog,
		    &(struct item){ "emit", ITEM_EVENT, CLASS_INCIDENT, "emit", "applications",
				    "Every event of the applications that use libsocscope-emit" });
	return 0;
}

const struct source emit_source = {
	.name = "emit",
	.summary = "events from applications that use libsocscope-emit",
	.validation = "against the library itself, with writers at full speed",
	.probe = probe,
	.survey = survey,
	.collect = applications_collect,
	.decode = application_decoder_new,
};
