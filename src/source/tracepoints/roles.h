/* Gives tracepoints the roles that board files declare: steps of a task, or samples. */
#pragma once

#include "source/tracepoints/router.h"

void roles_subscribe(struct router *router);
/* Adds what the user's files say of tracepoints, so that a capture is read without them. */
void roles_store(const struct catalog *catalog, struct buffer *layout);
/* Whether a loaded board file wants "system:event" recorded by default. */
bool roles_want_live(const struct catalog *catalog, struct text name);
