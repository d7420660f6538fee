/* Finds the objects in a Chrome JSON trace, whole or unfinished, and goes on after damage. */
#pragma once

#include "source/translated/translation.h"

/* Where the events are. */
enum json_form {
	FORM_OBJECT, /* in "traceEvents" */
	FORM_ARRAY,
	FORM_BARE, /* one after another, with no bracket before them */
};

/* What the object form holds beside its events. */
struct json_extras {
	const char *clock;	    /* NULL unless it names one that is known */
	struct input *kernel_trace; /* or NULL; the caller closes it, even after a failure */
};

/* Reads the rest of the input. */
int json_trace_parse(struct input *input, enum json_form form, struct translation *translation,
		     struct json_extras *extras, struct error *error);
