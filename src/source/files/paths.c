/* Finds the other files that a rule names beside a gauge's own. */
#include "source/files/files.h"

const char *gauge_resolve(struct gauges *gauges, const struct gauge *gauge, const struct root *root,
			  const char *pattern)
{
	const char *own = gauge->paths[0], *found;
	int folder_size = *pattern == '/' ? 0 : (int)(strrchr(own, '/') + 1 - own);
	struct buffer glob = { 0 };
	char **paths;

	pattern_to_glob(pattern, &gauge->fields, &glob);
	paths = root_glob(root, arena_printf(&gauges->arena, "%.*s%s", folder_size, own,
					     buffer_string(&glob)));
	found = paths ? arena_string(&gauges->arena, paths[0]) : NULL;
	paths_free(paths);
	buffer_free(&glob);
	return found;
}
