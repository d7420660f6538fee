#include <stdarg.h>
#include <stdio.h>

#include "source/source.h"

struct decoder *source_unknown_encoding(const struct stream *stream, struct error *error)
{
	error_set(error, "the encoding '%s' is unknown; a newer socscope may read it",
		  stream->encoding);
	return NULL;
}

bool board_has_frames(const struct root *root)
{
	char **cameras = root_glob(root, "/sys/class/video4linux/video*");
	char **connectors = root_glob(root, "/sys/class/drm/card*-*/status"), status[32];
	bool found = arrlen(cameras);

	/* Reading this does not probe, so a connector that nobody has used yet is "unknown". */
	array_each(path, connectors)
		found |= root_read_line(root, *path, status, sizeof(status)) == 0 &&
			 strcmp(status, "disconnected") != 0;
	paths_free(cameras);
	paths_free(connectors);
	return found;
}

void probe_set(struct probe *probe, enum probe_state state, const char *format, ...)
{
	va_list arguments;

	probe->state = state;
	probe->remedy[0] = '\0';
	va_start(arguments, format);
	vsnprintf(probe->detail, sizeof(probe->detail), format, arguments);
	va_end(arguments);
}

void probe_remedy(struct probe *probe, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(probe->remedy, sizeof(probe->remedy), format, arguments);
	va_end(arguments);
}

int error_from_probe(struct error *error, const struct probe *probe)
{
	return error_set(error, "%s%s%s", probe->detail, probe->remedy[0] ? "; " : "",
			 probe->remedy);
}
