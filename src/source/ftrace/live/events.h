/* Which tracepoints to switch on. */
#pragma once

#include "source/ftrace/live/tracefs.h"

struct chosen_events {
	struct buffer available;
	struct text *names; /* stb_ds array of "system:event" */
	bool named;	    /* by the user */
	bool frequent;	    /* some may come many thousand times a second */
};

/* Whether the selection can concern tracepoints at all. */
bool events_may_be_selected(const struct selection *selection);
/* Claims the terms that name tracepoints. Start from { 0 }. */
int events_choose(struct chosen_events *chosen, const struct context *context,
		  const struct tracefs *top, struct selection *selection, struct error *error);
/* Switches them on, and adds their formats to the layout. */
int events_enable(const struct chosen_events *chosen, const struct tracefs *instance,
		  struct buffer *layout, struct error *error);
void events_free(struct chosen_events *chosen);

void ftrace_probe(const struct context *context, struct probe *probe);
int ftrace_survey(const struct context *context, struct error *error);
