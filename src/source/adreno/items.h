/* What the catalog's countables and metrics mean on one GPU. */
#pragma once

#include "catalog/metric.h"
#include "source/adreno/gpu.h"

/* A chip's name, such as "A740", or NULL. */
const char *gpu_model(const struct gpu *gpu, const struct catalog *catalog);
/* Marks each of the source's items as available on this GPU, or says why not. */
void gpu_mark_items(const struct gpu *gpu, struct catalog *catalog);

/* The countable of that name for this GPU's generation, or NULL. */
const struct item *gpu_countable(const struct gpu *gpu, const struct catalog *catalog,
				 const char *name);
/* A metric's formula, down to countables that this GPU can count, and duration_time. */
const struct expression *gpu_expand(const struct gpu *gpu, const struct catalog *catalog,
				    const struct item *metric, struct arena *arena,
				    struct error *error);
