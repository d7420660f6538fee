/* Lets --time read only a part of a long capture, where that gives the period's figures whole. */
#pragma once

#include "capture/excerpt.h"
#include "pipeline/pipeline.h"

/* NULL if all of the capture must be read. Leaves the input rewound. */
struct excerpt *period_excerpt(const struct context *context, struct input *input,
			       struct filter period);
/* Tells the user what was read. */
int period_excerpt_remark(const struct excerpt *excerpt, struct pipeline *pipeline,
			  struct error *error);
