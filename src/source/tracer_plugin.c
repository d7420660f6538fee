#include <libgen.h>
#include <unistd.h>

#include "base/util.h"
#include "source/tracer_plugin.h"

static char *look_in(const char *folder)
{
	char *path = xasprintf("%s/" TRACER_PLUGIN, folder);

	if (access(path, R_OK) == 0)
		return path;
	free(path);
	return NULL;
}

char *tracer_plugin_find(void)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *path = program ? look_in(dirname(program)) : NULL;

	free(program);
	return path ?: look_in(SOCSCOPE_PLUGIN_FOLDER);
}
