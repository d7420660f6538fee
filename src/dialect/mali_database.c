/* The three kinds of XML file in libGPUCounters' specification/database. */
#include "dialect/mali.h"

#define COUNTER_ELEMENTS                                                                           \
	"MachineName StableID HumanName GroupName GroupHumanName Units Trend Visibility "          \
	"ShortDescription LongDescription Equation SourceName SourceAlias SupportedGPUs Perfetto"

/* In the order of enum mali_block. */
static const char *const block_types[MALI_BLOCKS] = { "GPU Front-end", "Tiler", "Memory System",
						      "Shader Core" };

static const struct {
	const char *name, *formula;
} constants[] = {
	{ "MALI_CONFIG_SHADER_CORE_COUNT", "#shader_cores" },
	{ "MALI_CONFIG_L2_CACHE_COUNT", "#l2_slices" },
	{ "MALI_CONFIG_EXT_BUS_BYTE_SIZE", "#beat_bytes" },
	{ "MALI_CONFIG_TIME_SPAN", "duration_time" },
};

/* "Mali-G52" gives "G52", and "Mali G1" gives "G1". */
static const char *short_name(const char *gpu)
{
	struct text rest = text_of(gpu);

	return text_take(&rest, "Mali-") || text_take(&rest, "Mali ") ? rest.data : gpu;
}

static const struct element *child_of(const struct element *parent, const char *name)
{
	element_each(child, parent)
		if (element_is(child, name) && (child->text || child->children))
			return child;
	return NULL;
}

static const char *text_in(const struct element *parent, const char *name)
{
	const struct element *child = child_of(parent, name);

	return child ? child->text : NULL;
}

static const char *require_text(struct description *file, const struct element *parent,
				const char *name)
{
	const char *text = text_in(parent, name);

	if (!text)
		error_at(file, parent->line, "<%s> lacks <%s>", parent->name, name);
	return text;
}

static bool is_expected(struct description *file, const struct element *element, const char *known)
{
	return description_knows(file, element->line, "element", element->name, known);
}

/* The texts of the children with one of these names, parted by blanks; or NULL if there is none. */
static const char *gather(struct description *file, const struct element *parent, const char *names)
{
	struct buffer list = { 0 };
	const char *result;
	size_t count = 0;

	element_each(child, parent)
		if (child->text && word_index(names, child->name) >= 0 &&
		    count++ < MALI_MAX_FAMILIES)
			buffer_printf(&list, "%s%.*s", list.size ? " " : "", MALI_MAX_NAME,
				      short_name(child->text));
	if (count > MALI_MAX_FAMILIES)
		error_at(file, parent->line, "<%s> has more than the limit of %d names",
			 parent->name, MALI_MAX_FAMILIES);
	result = count ? arena_text(catalog_arena(file->catalog), buffer_text(&list)) : NULL;
	buffer_free(&list);
	return result;
}

static int bind_constant(void *arena, const struct operand *operand, struct binding *binding,
			 struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (operand->kind == OPERAND_NAME && strcmp(operand->name, constants[i].name) == 0)
			binding->expression =
				expression_compile(arena, constants[i].formula, error);
	return 0;
}

static const struct expression *read_equation(struct description *file,
					      const struct element *equation)
{
	struct arena *arena = catalog_arena(file->catalog);
	const struct expression *expression = description_compile(file, equation->line, "Equation",
								  empty_if_null(equation->text));
	struct error error;

	if (expression &&
	    !(expression = expression_bind(arena, expression, bind_constant, arena, &error)))
		error_at(file, equation->line, "Equation: %s", error.text);
	return expression;
}

static const struct attribute *read_attributes(struct description *file, const struct element *info,
					       const char *gpus)
{
	/* With room for each known element, and for the end. */
	struct attribute list[sizeof(COUNTER_ELEMENTS) / 2] = { { "SupportedGPUs", gpus } };
	size_t count = 1;

	element_each(child, info)
		if (is_expected(file, child, COUNTER_ELEMENTS) && child->text &&
		    !attribute_value(list, child->name) && !element_is(child, list->key))
			list[count++] = (struct attribute){ child->name, child->text };
	return arena_copy(catalog_arena(file->catalog), list, (count + 1) * sizeof(*list));
}

/* A name needs one entry for each family at most, and every lookup walks them all. */
static bool has_room(struct description *file, unsigned line, const char *name)
{
	size_t count = 0;

	for (const struct item *item = catalog_namesakes(file->catalog, name); item;
	     item = item->namesake)
		count += item->named_path == file->named_path;
	if (count >= MALI_MAX_FAMILIES)
		error_at(file, line, "'%s' has more than the limit of %d entries", name,
			 MALI_MAX_FAMILIES);
	return count < MALI_MAX_FAMILIES;
}

static void read_counter(struct description *file, const struct element *info)
{
	const struct element *gpus = child_of(info, "SupportedGPUs");
	const struct element *equation = child_of(info, "Equation");
	const char *unit = text_in(info, "Units");
	struct item item = {
		.name = require_text(file, info, "MachineName"),
		.source = MALI_SOURCE,
		.group = text_in(info, "GroupName"),
		.description = text_in(info, "ShortDescription"),
		.engine = "GPU",
		.scale = 1,
		.compat = gpus ? gather(file, gpus, "GPU") : NULL,
		.word = gather(file, info, "SourceName SourceAlias"),
	};

	item.attributes = read_attributes(file, info, item.compat);
	item.unit = base_unit(same_string(unit, "bytes/second") ? "bytes/s" : unit, &item.scale);
	if (!item.compat) {
		error_at(file, info->line, "<CounterInfo> lacks a <GPU> in <SupportedGPUs>");
		return;
	}
	if (!equation == !item.word) {
		error_at(file, info->line, "<CounterInfo> needs either <Equation> or <SourceName>");
		return;
	}
	if (equation) {
		item.kind = ITEM_METRIC;
		item.definition_line = equation->line;
		item.expression = read_equation(file, equation);
	}
	if (item.name && (item.word || item.expression) && has_room(file, info->line, item.name))
		description_add(file, info->line, &item);
}

void mali_counters_load(struct description *file, const struct element *list)
{
	element_each(info, list)
		if (is_expected(file, info, "CounterInfo"))
			read_counter(file, info);
}

static void read_block(struct description *file, const struct element *block, const char *family)
{
	const char *type = element_require(file, block, "type");
	struct mali_word word = { .family = family };

	/* Only the first set of counters is measured. */
	if (!type || element_unsigned(file, block, "bank", 0))
		return;
	while (word.block < MALI_BLOCKS && strcmp(block_types[word.block], type) != 0)
		word.block++;
	if (word.block == MALI_BLOCKS) {
		warning_at(file, block->line, "blocks of type '%s' cannot be measured", type);
		return;
	}
	element_each(counter, block)
		if (is_expected(file, counter, "Counter") &&
		    (word.name = element_require(file, counter, "name")) &&
		    element_require(file, counter, "index"))
			mali_describe_word(
				file, counter->line, word,
				element_unsigned(file, counter, "index", MALI_HEADER_WORDS),
				element_unsigned(file, counter, "shift", 0));
}

void mali_layout_load(struct description *file, const struct element *layout)
{
	const char *gpu = element_require(file, layout, "gpu");

	element_each(block, layout)
		if (gpu && is_expected(file, block, "CounterBlock"))
			read_block(file, block, short_name(gpu));
}

static void read_product(struct description *file, const struct element *info)
{
	const char *model = require_text(file, info, "Name");
	const char *family = require_text(file, info, "DatabaseKey");
	uint64_t id;

	if (!require_text(file, info, "Id") || !model || !family)
		return;
	element_each(child, info) {
		if (!element_is(child, "Id"))
			continue;
		if (!text_to_u64(text_of(empty_if_null(child->text)), &id)) {
			error_at(file, child->line, "<Id> '%s' is not a number",
				 empty_if_null(child->text));
			continue;
		}
		catalog_set_symbol(file->catalog, MALI_MODELS, id, short_name(model));
		catalog_set_symbol(file->catalog, MALI_FAMILIES, id, short_name(family));
	}
}

void mali_products_load(struct description *file, const struct element *list)
{
	element_each(info, list)
		if (is_expected(file, info, "ProductInfo"))
			read_product(file, info);
}
