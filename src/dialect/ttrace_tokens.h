/* PowerVR's ttrace_tokens.h. */
#pragma once

#include "dialect/description.h"

bool ttrace_tokens_recognise(struct text text);
/* Fills the symbols ttrace.group, ttrace.class, ttrace.syncop and ttrace.token.GROUPNUMBER. */
void ttrace_tokens_load(struct description *file);
