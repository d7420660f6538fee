/* Where the drivers keep their log, and the switches that decide what goes into it. */
#pragma once

#include "source/mali_video/log.h"
#include "source/settings.h"
#include "source/source.h"

struct log_home {
	enum log_driver driver;
	const char *path;
};

/* NULL if no driver shows a log. */
const struct log_home *log_home_find(const struct root *root);
/* The ring, for reads that do not block. */
int log_home_open(const struct root *root, const struct log_home *home);
/* Whether the firmware's messages go to the ring, as they do by default. */
bool log_home_is_on(const struct root *root, const struct log_home *home);
/* The bits of enum sign that the switches, as they stand, do not rule out. */
unsigned log_home_signs(const struct root *root, const struct log_home *home);
/* Switches on the messages, the session markers, and frame reports where the driver can. */
int log_home_enable(const struct root *root, const struct log_home *home, struct settings *settings,
		    struct error *error);
