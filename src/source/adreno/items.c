#include <inttypes.h>
#include <strings.h>

#include "source/adreno/abi.h"
#include "source/adreno/items.h"

/* The memory bus. msm's tables have no such group, and KGSL tells its slots. */
static const struct block gbif = { "GBIF", .driver_id = KGSL_GROUP_VBIF };

struct expansion {
	const struct gpu *gpu;
	const struct catalog *catalog;
};

/* The lowest byte of an A6XX's id is a revision, which changes nothing that matters here. */
static const char *chip_symbol(const struct gpu *gpu, const struct catalog *catalog,
			       const char *table)
{
	const char *symbol = catalog_symbol(catalog, table, gpu->chip_id);

	if (!symbol && strcmp(gpu->chip, "A6XX") == 0)
		symbol = catalog_symbol(catalog, table, gpu->chip_id & ~0xffu);
	return symbol;
}

const char *gpu_model(const struct gpu *gpu, const struct catalog *catalog)
{
	return chip_symbol(gpu, catalog, "adreno.model");
}

static bool suits(const struct gpu *gpu, const struct item *item)
{
	return item_is_from(item, ADRENO_NAME) &&
	       (!item->compat || strcmp(item->compat, gpu->chip) == 0);
}

static const struct item *find(const struct gpu *gpu, const struct catalog *catalog,
			       const char *name, bool metric)
{
	const struct item *item = catalog_namesakes(catalog, name);

	while (item && !(suits(gpu, item) && (item->kind == ITEM_METRIC) == metric))
		item = item->namesake;
	return item;
}

const struct item *gpu_countable(const struct gpu *gpu, const struct catalog *catalog,
				 const char *name)
{
	return find(gpu, catalog, name, false);
}

static const char *countable_obstacle(const struct gpu *gpu, const struct item *item)
{
	if (!item->block || !item->has_code || item->code > UINT32_MAX)
		return "its description gives no group and number that a driver would take";
	if (gpu->driver == &msm_driver && item->block == &gbif)
		return "only KGSL counts the memory bus; with msm, the nearest are adreno.l2_read "
		       "and adreno.l2_write";
	if (gpu->driver == &kgsl_driver && item->block->driver_id < 0)
		return "KGSL's number for its group is not known";
	return NULL;
}

static int bind_literal(const struct expansion *expansion, const char *name,
			struct binding *binding, struct error *error)
{
	const struct gpu *gpu = expansion->gpu;
	uint64_t value = 0;

	if (strcmp(name, "#peak_hz") == 0) {
		value = gpu->peak_hz;
		if (!value)
			return error_set(error, "the driver does not tell the GPU's highest clock");
	} else if (strcmp(name, "#shader_cores") == 0) {
		const char *cores = chip_symbol(gpu, expansion->catalog, "adreno.shader_cores");

		if (!cores || !text_to_u64(text_of(cores), &value) || !value)
			return error_set(error,
					 "it needs the number of shader cores of chip 0x%08" PRIx32
					 "; give that in a board file's symbols, under "
					 "\"adreno.shader_cores\"",
					 gpu->chip_id);
	} else {
		return error_set(error, "'%s' is not known; there are #peak_hz and #shader_cores",
				 name);
	}
	*binding = (struct binding){ true, (double)value };
	return 0;
}

static int bind_operand(void *context, const struct operand *operand, struct binding *binding,
			struct error *error)
{
	const struct expansion *expansion = context;
	const struct gpu *gpu = expansion->gpu;
	const struct item *countable = gpu_countable(gpu, expansion->catalog, operand->name);
	const struct item *metric = find(gpu, expansion->catalog, operand->name, true);
	const char *obstacle = countable ? countable_obstacle(gpu, countable) : NULL;

	if (operand->kind == OPERAND_LITERAL)
		return bind_literal(expansion, operand->name, binding, error);
	if (operand->kind == OPERAND_HAS_EVENT)
		*binding = (struct binding){ true, countable && !obstacle };
	else if (operand->kind != OPERAND_NAME)
		return error_set(error, "of perf's functions on names, only has_event() applies");
	else if (obstacle)
		return error_set(error, "%s", obstacle);
	else if (!countable && metric)
		binding->expression = metric->expression;
	else if (!countable && strcasecmp(operand->name, "duration_time") != 0)
		return error_set(error, "an %s has no '%s'", gpu->chip, operand->name);
	return 0;
}

const struct expression *gpu_expand(const struct gpu *gpu, const struct catalog *catalog,
				    const struct item *metric, struct arena *arena,
				    struct error *error)
{
	struct expansion expansion = { gpu, catalog };

	return expression_bind(arena, metric->expression, bind_operand, &expansion, error);
}

static const char *metric_obstacle(const struct gpu *gpu, struct catalog *catalog,
				   const struct item *metric)
{
	struct arena arena = { 0 };
	struct error error;
	bool works = gpu_expand(gpu, catalog, metric, &arena, &error);

	arena_free(&arena);
	return works ? NULL : arena_string(catalog_arena(catalog), error.text);
}

void gpu_mark_items(const struct gpu *gpu, struct catalog *catalog)
{
	const char *foreign = arena_printf(catalog_arena(catalog), "this GPU is an %s", gpu->chip);
	struct item **items = catalog_items(catalog);

	array_each(item, items)
		if (suits(gpu, *item) && !(*item)->block && same_string((*item)->group, gbif.name))
			(*item)->block = &gbif;
	array_each(each, items) {
		struct item *item = *each;

		if (suits(gpu, item))
			item_set_reason(item, item->expression ? metric_obstacle(gpu, catalog, item)
							       : countable_obstacle(gpu, item));
		else if (item_is_from(item, ADRENO_NAME))
			item_set_reason(item, foreign);
	}
}
