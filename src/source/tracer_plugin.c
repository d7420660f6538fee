#include <libgen.h>

#include "base/util.h"
#include "source/tracer_plugin.h"

static char *look_in(const char *folder, const char *below)
{
	char *name = xasprintf("%s/%s/" TRACER_PLUGIN, folder, below);
	char *path = realpath(name, NULL);

	free(name);
	return path;
}

/* The installed one is found from the program too, so that the whole prefix may be moved. */
char *tracer_plugin_find(void)
{
	char *program = realpath("/proc/self/exe", NULL), *path = NULL;
	const char *folder = program ? dirname(program) : NULL;

	if (folder)
		path = look_in(folder, ".") ?: look_in(folder, "../" SOCSCOPE_PLUGIN_FOLDER);
	free(program);
	return path;
}
