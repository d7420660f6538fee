#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/tracer.h"
#include "socscope/ring_file.h"
#include "source/tracer_plugin.h"

static void add_to_list(const char *variable, const char *item, char separator)
{
	const char *before = getenv(variable);
	struct text rest = text_of(empty_if_null(before)), listed;
	char *list;

	while (text_take_until(&rest, separator, &listed))
		if (text_is(listed, item))
			return;
	list = before && *before ? xasprintf("%s%c%s", before, separator, item) : xstrdup(item);
	setenv(variable, list, true);
	free(list);
}

/*
 * GStreamer loads every library in a folder of its path, and in all below that. So the plugin gets
 * one to itself, in the place that its rings need anyway.
 */
static int make_folder(struct tracer *tracer, const struct root *root, const char *plugin,
		       struct error *error)
{
	tracer->folder = root_path(root, RING_FILE_DIRECTORY "/gst-socscope-XXXXXX");
	if (mkdtemp(tracer->folder)) {
		tracer->link = xasprintf("%s/" TRACER_PLUGIN, tracer->folder);
		/* The command may change to another user. */
		if (symlink(plugin, tracer->link) == 0 && chmod(tracer->folder, 0755) == 0)
			return 0;
	}
	error_format_errno(error, "cannot make a folder in " RING_FILE_DIRECTORY);
	tracer_withdraw(tracer);
	return -1;
}

int tracer_offer(struct tracer *tracer, const struct root *root, struct error *error)
{
	char *plugin = root_exists(root, RING_FILE_DIRECTORY) ? tracer_plugin_find() : NULL;
	int result = plugin ? make_folder(tracer, root, plugin, error) : 0;

	free(plugin);
	if (!tracer->folder)
		return result;
	/* GStreamer reads the second only if the first is not set. */
	add_to_list(getenv("GST_PLUGIN_PATH_1_0") ? "GST_PLUGIN_PATH_1_0" : "GST_PLUGIN_PATH",
		    tracer->folder, ':');
	add_to_list("GST_TRACERS", "socscope", ';');
	return 0;
}

void tracer_withdraw(struct tracer *tracer)
{
	if (tracer->link) {
		unlink(tracer->link);
		rmdir(tracer->folder);
	}
	free(tracer->link);
	free(tracer->folder);
	*tracer = (struct tracer){ 0 };
}
