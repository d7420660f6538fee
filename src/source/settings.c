#include "source/settings.h"

int settings_change(struct settings *settings, const struct root *root, const char *path,
		    const char *value, struct error *error)
{
	struct setting setting = { .root = root };

	if (root_read_line(root, path, setting.before, sizeof(setting.before)) < 0)
		return error_errno(error, "cannot read %s", path);
	if (strcmp(setting.before, value) == 0)
		return 0;
	if (root_write(root, path, value) < 0)
		return error_errno(error, "cannot write %s to %s", value, path);
	setting.path = xstrdup(path);
	arrput(settings->changed, setting);
	return 0;
}

void settings_restore(struct settings *settings)
{
	while (arrlen(settings->changed)) {
		struct setting setting = arrpop(settings->changed);

		root_write(setting.root, setting.path, setting.before);
		free(setting.path);
	}
	arrfree(settings->changed);
}
