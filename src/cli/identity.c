#include "cli/identity.h"

/* A device tree property is a run of strings, each with its NUL. */
static void read_property(const struct root *root, const char *name, char *out, size_t size)
{
	static const char *const trees[] = { "/proc/device-tree", "/sys/firmware/devicetree/base" };
	struct buffer value = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(trees) && !value.size; i++) {
		char *path = xasprintf("%s/%s", trees[i], name);

		root_read(root, path, 4 * KIB, &value);
		free(path);
	}
	for (size_t i = 0; i < value.size; i++)
		if (!value.data[i])
			value.data[i] = ' ';
	text_copy(text_trim(buffer_text(&value)), out, size);
	buffer_free(&value);
}

struct identity identity_read(const struct root *root)
{
	struct identity identity;
	const char *blank;

	read_property(root, "model", identity.model, sizeof(identity.model));
	read_property(root, "compatible", identity.compatible, sizeof(identity.compatible));
	blank = strrchr(identity.compatible, ' ');
	text_copy(text_of(blank ? blank + 1 : identity.compatible), identity.soc,
		  sizeof(identity.soc));
	root_read_line(root, "/proc/sys/kernel/osrelease", identity.kernel,
		       sizeof(identity.kernel));
	return identity;
}
