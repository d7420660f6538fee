#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"

static const char *directory(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

int temporary_open(void)
{
	char *path = xasprintf("%s/socscope-XXXXXX", directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

int temporary_failed(struct error *error, const char *action)
{
	return error_set(error, "cannot %s in %s: %s; set TMPDIR to a directory with room", action,
			 directory(), strerror(errno));
}
