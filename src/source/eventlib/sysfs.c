#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "dialect/description.h"
#include "dialect/event_provider.h"
#include "source/eventlib/sysfs.h"

char **sysfs_provider_names(const struct root *root)
{
	char **paths = root_glob(root, EVENTLIB_SYSFS "/*/events"), **names = NULL;

	array_each(path, paths) {
		struct text rest = text_after(text_of(*path), strlen(EVENTLIB_SYSFS "/")), name;

		if (text_take_until(&rest, '/', &name) && !text_is(name, EVENTLIB_SELF_TEST))
			arrput(names, xasprintf("%.*s", TEXT_ARGS(name)));
	}
	paths_free(paths);
	return names;
}

int sysfs_open_events(const struct root *root, const char *name, struct stat *file)
{
	char *path = xasprintf(EVENTLIB_SYSFS "/%s/events", name);
	int fd = root_open(root, path, O_RDONLY | O_NONBLOCK);

	free(path);
	*file = (struct stat){ 0 };
	if (fd >= 0)
		fstat(fd, file);
	return fd;
}

struct provider *sysfs_read_schema(const struct root *root, const char *name, struct buffer *schema,
				   struct error *error)
{
	char *path = xasprintf(EVENTLIB_SYSFS "/%s/schema", name);
	struct provider *provider = NULL;

	if (root_read(root, path, DESCRIPTION_SIZE_LIMIT, schema) < 0)
		error_format_errno(error, "%s", path);
	else
		provider = provider_parse(buffer_text(schema), path, error);
	free(path);
	return provider;
}

uint64_t sysfs_tick_rate(const struct root *root)
{
	char *path = root_path(root, EVENTLIB_SYSFS);
	struct statfs system;
	uint64_t rate = 0;

	if (statfs(path, &system) == 0 && system.f_type == SYSFS_MAGIC) {
#ifdef __aarch64__
		__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(rate));
#endif
	}
	free(path);
	return (uint32_t)rate;
}
