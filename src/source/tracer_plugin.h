/* Where the GStreamer tracer is on this machine. */
#pragma once

#define TRACER_PLUGIN "libgstsocscope.so"

/* The one beside the program, else the installed one, else NULL. The caller frees it. */
char *tracer_plugin_find(void);
