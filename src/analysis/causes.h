/* Works out why frames were dropped or late, and streams stalled: once, for every consumer. */
#pragma once

#include "pipeline/pipeline.h"

/* Gives each frame and stall its explanation. */
struct annotator *causes_new(void);
