/* System settings changed under --enable, with the values to put back. Start from { 0 }. */
#pragma once

#include "base/error.h"
#include "base/root.h"

struct settings {
	struct setting {
		const struct root *root;
		char *path;
		char before[128];
	} * changed;
};

/* Writes `value` to the file, unless it holds that already. */
int settings_change(struct settings *settings, const struct root *root, const char *path,
		    const char *value, struct error *error);
/* Undoes the changes, last first. */
void settings_restore(struct settings *settings);
