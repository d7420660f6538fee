#include <inttypes.h>
#include <stdio.h>

#include "dialect/dialect.h"
#include "source/adreno/gpu.h"

/* KGSL comes first, since msm may be there beside it to drive only the display. */
static const struct gpu_driver *const drivers[] = { &kgsl_driver, &msm_driver };

/* The ids that are known follow this pattern. The first match counts. */
static const struct {
	uint32_t mask, id;
	const char *chip;
} generations[] = {
	{ 0xffff0000, 0x07000000, "A6XX" }, /* the A702 */
	{ 0xff000000, 0x06000000, "A6XX" }, { 0xff000000, 0x07000000, "A7XX" },
	{ 0xff000000, 0x43000000, "A7XX" }, { 0xff000000, 0x44000000, "A8XX" },
};

static const char *generation_of(const struct catalog *catalog, uint32_t chip_id)
{
	const char *chip = catalog_symbol(catalog, "adreno.generation", chip_id);

	for (size_t i = 0; !chip && i < ARRAY_SIZE(generations); i++)
		if ((chip_id & generations[i].mask) == generations[i].id)
			chip = generations[i].chip;
	return chip;
}

static bool identify(struct gpu *gpu, struct catalog *catalog, struct probe *probe)
{
	struct error error;
	char board[32];

	gpu->chip = generation_of(catalog, gpu->chip_id);
	if (!gpu->chip) {
		probe_set(probe, PROBE_BLOCKED,
			  "the Adreno with chip id 0x%08" PRIx32 " is no known A6XX, A7XX or A8XX",
			  gpu->chip_id);
		probe_remedy(probe, "if it is one, say which in a board file's symbols, under "
				    "\"adreno.generation\"");
		return false;
	}
	snprintf(board, sizeof(board), "adreno-a%.1sxx", text_after(text_of(gpu->chip), 1).data);
	if (dialect_load_builtin(catalog, board, &error) == 0 &&
	    dialect_load_builtin(catalog, "adreno-chips", &error) == 0 &&
	    dialect_load_builtin(catalog, "adreno-gbif", &error) == 0)
		return true;
	probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	return false;
}

struct gpu *gpu_open(const struct context *context, struct probe *probe)
{
	struct gpu *gpu = NULL;

	probe_set(probe, PROBE_ABSENT,
		  "no Adreno GPU: neither /dev/kgsl-3d0 nor a render node of the msm driver");
	for (size_t i = 0; i < ARRAY_SIZE(drivers) && !gpu && probe->state == PROBE_ABSENT; i++)
		gpu = drivers[i]->open(&context->root, probe);
	if (!gpu || identify(gpu, context->catalog, probe))
		return gpu;
	gpu_close(gpu);
	return NULL;
}

void gpu_close(struct gpu *gpu)
{
	if (gpu)
		gpu->driver->close(gpu);
}
