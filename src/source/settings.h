/*
 * System settings changed under --enable, with the values to put back. Start from { 0 }.
 *
 * All who rely on a setting hold a shared lock on its note, a file in /run. The first to change the
 * setting writes the old value there, and the last to leave puts it back. A note outlives a killed
 * recorder, so the next one tidies up. Where no note can be written, it is private.
 */
#pragma once

#include "base/error.h"
#include "base/root.h"

struct settings {
	struct setting {
		const struct root *root;
		char *path;
		char *note_path; /* NULL for a private note */
		int note;
	} * held;
};

/*
 * Call this before checking a setting's value. If another recorder changed it, it then stays
 * changed while we run.
 */
void settings_hold(struct settings *settings, const struct root *root, const char *path);
/* Holds the setting, and writes `value` to its file unless that is there already. */
int settings_change(struct settings *settings, const struct root *root, const char *path,
		    const char *value, struct error *error);
/* Releases the settings in reverse order, and undoes the changes that nobody else relies on. */
void settings_restore(struct settings *settings);

enum { SETTING_VALUE_SIZE = 128 };

struct setting_change {
	char path[256];
	char before[SETTING_VALUE_SIZE];
	char now[SETTING_VALUE_SIZE];
	int failure; /* errno, if it could not be put back */
};

/* What this user's killed recorders left changed, as an stb_ds array. */
struct setting_change *settings_left_behind(const struct root *root, bool put_back);
