/* Linux perf's pmu-events JSON: an array of events and metrics. */
#include <inttypes.h>
#include <math.h>
#include <regex.h>

#include "catalog/expression.h"
#include "dialect/json_file.h"
#include "dialect/perf_tree.h"

#define KEYS                                                                                       \
	"ArchStdEvent BriefDescription PublicDescription EventName EventCode MetricName "          \
	"MetricExpr MetricGroup ScaleUnit Unit Compat ConfigCode EventidCode NodeType Errata "     \
	"Deprecated PEBS Data_LA ExtSel UMask SampleAfterValue PortMask FCMask CounterMask "       \
	"Invert AnyThread EdgeDetect RdWrMask EnAllCores EnAllSlices SliceId ThreadMask Filter "   \
	"MSRIndex MSRValue MetricThreshold MetricConstraint MetricgroupNoGroup "                   \
	"DefaultMetricgroupName AggregationMode PerPkg Counter Experimental CountersNumFixed "     \
	"CountersNumGeneric DefaultShowEvents LegacyConfigCode LegacyCacheCode "                   \
	"RetirementLatencyMin RetirementLatencyMean RetirementLatencyMax"

struct reader {
	struct description *file;
	struct arena *arena;
	const struct perf_tree *tree;
	struct item common;
	json_t *entry;
	json_t *standard; /* what the entry's ArchStdEvent names, or NULL */
};

/* The entry's own value unless that is empty, else the standard's, else NULL. */
static const char *value_of(const struct reader *reader, const char *key)
{
	const char *value = json_string_value(json_object_get(reader->entry, key));

	if (!value || !*value)
		value = json_string_value(json_object_get(reader->standard, key));
	return value && *value ? value : NULL;
}

static const char *copy_of(const struct reader *reader, const char *key)
{
	return arena_string(reader->arena, value_of(reader, key));
}

static unsigned line_at(const struct reader *reader, const char *key)
{
	return line_of_key(reader->file, reader->entry, key);
}

/* Of a list of numbers, the first counts. */
static uint64_t number_of(const struct reader *reader, const char *key)
{
	const char *value = value_of(reader, key);
	struct text digits = text_trim((struct text){ value, value ? strcspn(value, ",") : 0 });
	unsigned base = text_take(&digits, "0x") || text_take(&digits, "0X") ? 16 : 10;
	uint64_t number = 0;

	if (value && (!text_take_u64(&digits, base, &number) || digits.size))
		error_at(reader->file, line_at(reader, key),
			 "%s '%s' is not a number of up to 64 bits", key, value);
	return number;
}

static const char *msr_term(uint64_t index)
{
	if (index == 0x1a6 || index == 0x1a7)
		return "offcore_rsp";
	if (index == 0x3f6)
		return "ldlat";
	return index == 0x3f7 ? "frontend" : NULL;
}

static void read_terms(const struct reader *reader, struct item *item)
{
	static const struct attribute codes[] = {
		{ "ConfigCode", "config" },
		{ "EventidCode", "eventid" },
		{ "EventCode", "event" },
	};
	static const struct attribute extras[] = {
		{ "UMask", "umask" },
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "CounterMask", "cmask" },
		{ "Invert", "inv" },
		{ "AnyThread", "any" },
		{ "EdgeDetect", "edge" },
		{ "NodeType", "type" },
		{ "RdWrMask", "rdwrmask" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" },
		{ "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" },
	};
	const char *msr = msr_term(number_of(reader, "MSRIndex"));
	const struct attribute *code = codes;
	struct buffer terms = { 0 };

	while (code < &codes[ARRAY_SIZE(codes) - 1] && !value_of(reader, code->key))
		code++;
	item->definition_line = line_at(reader, code->key);
	item->has_code = true;
	item->code = number_of(reader, code->key) | number_of(reader, "ExtSel") << 8;
	buffer_printf(&terms, "%s=0x%" PRIx64, code->value, item->code);
	for (size_t i = 0; i < ARRAY_SIZE(extras); i++) {
		uint64_t number = number_of(reader, extras[i].key);

		if (number)
			buffer_printf(&terms, ",%s=0x%" PRIx64, extras[i].value, number);
	}
	if (value_of(reader, "Filter"))
		buffer_printf(&terms, ",%s", value_of(reader, "Filter"));
	if (msr)
		buffer_printf(&terms, ",%s=0x%" PRIx64, msr, number_of(reader, "MSRValue"));
	item->terms = arena_text(reader->arena, buffer_text(&terms));
	buffer_free(&terms);
}

/* "Unit" names a PMU. In sysfs, "uncore_" may stand before it. */
static const char *pmu_of(const struct reader *reader)
{
	static const struct attribute renamed[] = {
		{ "CBO", "uncore_cbox" },   { "QPI LL", "uncore_qpi" }, { "SBO", "uncore_sbox" },
		{ "iMPH-U", "uncore_arb" }, { "UPI LL", "uncore_upi" }, { "L3PMC", "amd_l3" },
		{ "DFPMC", "amd_df" },	    { "UMCPMC", "amd_umc" },	{ "CPU-M-CF", "cpum_cf" },
		{ "CPU-M-SF", "cpum_sf" },
	};
	const char *unit = value_of(reader, "Unit");

	if (!unit || strcmp(unit, "core") == 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (strcmp(renamed[i].key, unit) == 0)
			return renamed[i].value;
	return to_lower_case(arena_string(reader->arena, unit));
}

static void read_scale(const struct reader *reader, struct item *item)
{
	const char *text = copy_of(reader, "ScaleUnit");
	char *label;

	if (!text)
		return;
	item->scale = strtod(text, &label);
	if (!isfinite(item->scale) || item->scale == 0) {
		warning_at(reader->file, line_at(reader, "ScaleUnit"),
			   "ScaleUnit '%s' does not start with a usable factor", text);
		item->scale = 1;
	}
	item->unit = base_unit(label + strspn(label, " "), &item->scale);
}

/* Counted repeats and back-references let a short pattern take any amount of memory or time. */
static bool has_costly_syntax(const char *pattern)
{
	for (const char *c = pattern; *c; c++)
		if (*c == '{' || (*c == '\\' && is_digit(c[1])))
			return true;
	return false;
}

static void check_compat(const struct reader *reader, const char *compat)
{
	regex_t regex;

	if (strlen(compat) > 256 || has_costly_syntax(compat) ||
	    regcomp(&regex, compat, REG_EXTENDED | REG_NOSUB) != 0)
		error_at(reader->file, line_at(reader, "Compat"),
			 "Compat '%s' is not a regular expression of up to 256 characters without "
			 "counted repeats or back-references",
			 compat);
	else
		regfree(&regex);
}

static const struct attribute *read_attributes(const struct reader *reader)
{
	size_t room = json_object_size(reader->entry) + json_object_size(reader->standard) + 1;
	struct attribute *attributes = arena_alloc(reader->arena, room * sizeof(*attributes));
	struct attribute *next = attributes;
	const char *key;
	json_t *value;

	json_object_foreach(reader->entry, key, value)
		if (member_string(reader->file, reader->entry, key) && value_of(reader, key))
			*next++ = (struct attribute){ arena_string(reader->arena, key),
						      copy_of(reader, key) };
	json_object_foreach(reader->standard, key, value)
		if (!json_object_get(reader->entry, key) && value_of(reader, key))
			*next++ = (struct attribute){ arena_string(reader->arena, key),
						      copy_of(reader, key) };
	return attributes;
}

static const struct expression *formula_of(const struct reader *reader, const char *key)
{
	const char *formula = value_of(reader, key);

	return formula ? description_compile(reader->file, line_at(reader, key), key, formula)
		       : NULL;
}

static void add_metric(const struct reader *reader, struct item item)
{
	item.kind = ITEM_METRIC;
	item.name = item_attribute(&item, "MetricName");
	if (!item.name)
		item.name = item_attribute(&item, "EventName");
	item.expression = formula_of(reader, "MetricExpr");
	item.definition_line = line_at(reader, "MetricExpr");
	item.threshold = formula_of(reader, "MetricThreshold");
	item.metric_groups = item_attribute(&item, "MetricGroup");
	if (!item.expression)
		return;
	if (!expression_is_linear(item.expression) || same_string(item.unit, "%"))
		item.class = CLASS_ABSOLUTE;
	description_add(reader->file, line_at(reader, "MetricName"), &item);
}

static bool find_standard(struct reader *reader)
{
	const char *name = json_string_value(json_object_get(reader->entry, "ArchStdEvent")), *near;

	reader->standard = name ? perf_tree_standard(reader->tree, name) : NULL;
	if (!name || reader->standard)
		return true;
	near = perf_tree_nearest_standard(reader->tree, name);
	if (near)
		error_at(reader->file, line_at(reader, "ArchStdEvent"),
			 "unknown ArchStdEvent '%s'; did you mean '%s'?", name, near);
	else
		error_at(reader->file, line_at(reader, "ArchStdEvent"),
			 "unknown ArchStdEvent '%s'; it must be defined in a JSON file beside "
			 "mapfile.csv, in a directory above this one",
			 name);
	return false;
}

/* By its hardware, so that it does not matter where a file is kept. */
static void group_item(const struct reader *reader, struct item *item)
{
	if (item->compat)
		item->group = arena_printf(reader->arena, "%s %s", item->pmu ? item->pmu : "CPU",
					   item->compat);
	else if (!item->group)
		item->group = item->pmu ? item->pmu : "CPU";
}

static void read_entry(struct reader *reader)
{
	struct description *file = reader->file;
	struct item item = reader->common;

	/* x86's counter.json only tells how many counters each PMU has. */
	if (!expect_object(file, reader->entry, "", KEYS) ||
	    json_object_get(reader->entry, "CountersNumGeneric") || !find_standard(reader))
		return;
	item.attributes = read_attributes(reader);
	item.description = item_attribute(&item, "BriefDescription");
	if (!item.description)
		item.description = item_attribute(&item, "PublicDescription");
	item.pmu = pmu_of(reader);
	item.compat = item_attribute(&item, "Compat");
	if (item.compat)
		check_compat(reader, item.compat);
	group_item(reader, &item);
	read_scale(reader, &item);

	item.name = item_attribute(&item, "EventName");
	if (!item.name && !value_of(reader, "MetricName"))
		error_at(file, line_of(file, reader->entry),
			 "the entry has no EventName, MetricName or ArchStdEvent");
	else if (value_of(reader, "MetricExpr"))
		add_metric(reader, item);
	else if (!item.name)
		error_at(file, line_at(reader, "MetricName"), "metric '%s' has no MetricExpr",
			 value_of(reader, "MetricName"));
	if (item.name) {
		read_terms(reader, &item);
		description_add(file, line_at(reader, "EventName"), &item);
	}
}

/* "cortex-a53/cache" for .../cortex-a53/cache.json. */
static const char *topic_of(struct arena *arena, const char *model, const char *path)
{
	const char *name = basename(path);

	return arena_printf(arena, "%s/%.*s", model, (int)strcspn(name, "."), name);
}

void perf_events_load(struct description *file)
{
	struct arena *arena = catalog_arena(file->catalog);
	struct reader reader = { file, arena,
				 .common = { .kind = ITEM_EVENT, .source = "perf", .scale = 1 } };
	static const char *const no_cpus[] = { NULL };
	const char *folder = description_folder(file);
	size_t i;

	reader.tree = perf_tree_find(file, folder);
	reader.common.scope = folder;
	reader.common.cpus = perf_tree_cpus(reader.tree, folder, arena);
	if (reader.common.cpus)
		reader.common.group = topic_of(arena, basename(folder), file->path);
	if (perf_tree_is_top(reader.tree, folder) && strcmp(file->path, file->named_path) != 0) {
		reader.common.group = topic_of(arena, "standard", file->path);
		reader.common.cpus = no_cpus;
		item_set_reason(&reader.common,
				"a standard definition, for CPU models to refer to");
	}
	json_array_foreach(file->json, i, reader.entry)
		read_entry(&reader);
}
