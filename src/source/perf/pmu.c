/* Finding PMUs, and matching described events to them. */
#include <ctype.h>
#include <linux/perf_event.h>
#include <regex.h>
#include <stdio.h>
#include <strings.h>

#include "dialect/dialect.h"
#include "source/perf/pmu.h"

/* A short file below the PMU's directory, or NULL. */
static const char *attribute(struct pmus *pmus, const struct pmu *pmu, const char *name,
			     const char *suffix)
{
	char path[768], line[512];

	snprintf(path, sizeof(path), PMU_DEVICES "/%s/%s%s", pmu->name, name, suffix);
	if (root_read_line(&pmus->context->root, path, line, sizeof(line)) < 0)
		return NULL;
	return arena_string(&pmus->arena, line);
}

static char **list_folder(struct pmus *pmus, const struct pmu *pmu, const char *folder)
{
	char pattern[512];

	snprintf(pattern, sizeof(pattern), PMU_DEVICES "/%s/%s/*", pmu->name, folder);
	return root_glob(&pmus->context->root, pattern);
}

static void read_fields(struct pmus *pmus, struct pmu *pmu)
{
	char **paths = list_folder(pmus, pmu, "format");

	array_each(path, paths) {
		struct pmu_field field = { arena_string(&pmus->arena, basename(*path)) };
		const char *format = attribute(pmus, pmu, "format/", field.name);

		if (format && pmu_field_parse(text_of(format), &field))
			arrput(pmu->layout.fields, field);
	}
	paths_free(paths);
}

/* Reads NAME.scale or the like only if the listing has it, to avoid opens that fail. */
static const char *side_file(struct pmus *pmus, const struct pmu *pmu, char **paths, char **event,
			     const char *suffix)
{
	size_t size = strlen(*event);

	array_each(path, paths)
		if (strncmp(*path, *event, size) == 0 && strcmp(*path + size, suffix) == 0)
			return attribute(pmus, pmu, "events/", basename(*path));
	return NULL;
}

static bool is_side_file(struct text name)
{
	return text_ends(name, ".scale") || text_ends(name, ".unit") ||
	       text_ends(name, ".per-pkg") || text_ends(name, ".snapshot");
}

static void read_aliases(struct pmus *pmus, struct pmu *pmu)
{
	char **paths = list_folder(pmus, pmu, "events");

	array_each(path, paths) {
		struct pmu_alias alias = { arena_string(&pmus->arena, basename(*path)),
					   .scale = 1 };
		const char *scale;

		if (is_side_file(text_of(alias.name)))
			continue;
		alias.terms = attribute(pmus, pmu, "events/", alias.name);
		scale = side_file(pmus, pmu, paths, path, ".scale");
		if (scale && strtod(scale, NULL) > 0)
			alias.scale = strtod(scale, NULL);
		alias.unit = base_unit(side_file(pmus, pmu, paths, path, ".unit"), &alias.scale);
		if (alias.terms)
			arrput(pmu->layout.aliases, alias);
	}
	paths_free(paths);
}

const struct pmu_layout *pmus_read_layout(struct pmus *pmus, struct pmu *pmu)
{
	if (!pmu->present)
		return &pmu->model->layout;
	if (!pmu->has_layout) {
		read_fields(pmus, pmu);
		read_aliases(pmus, pmu);
		pmu->has_layout = true;
	}
	return &pmu->layout;
}

static uint64_t read_midr(const struct root *root, const char *cpus)
{
	char path[128], line[32];
	uint64_t midr;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
		 strtoul(cpus ? cpus : "0", NULL, 10));
	if (root_read_line(root, path, line, sizeof(line)) < 0 ||
	    !text_to_u64(text_of(line), &midr))
		return 0;
	return midr;
}

static void add(struct pmus *pmus, struct pmu pmu)
{
	pmu.block.name = pmu.name;
	pmu.cycle_counter = (struct block){ arena_printf(&pmus->arena, "%s cycles", pmu.name), 1 };
	arrput(pmus->list, arena_copy(&pmus->arena, &pmu, sizeof(pmu)));
}

/*
 * Each kernel numbers its dynamic PMU types differently, so a type under --root may not be valid
 * here.
 */
static bool is_copied(const struct root *root, const struct pmu *pmu, const char *type)
{
	char path[768], here[32];

	if (!*root->prefix || pmu->type < PERF_TYPE_MAX)
		return false;
	snprintf(path, sizeof(path), PMU_DEVICES "/%s/type", pmu->name);
	root_read_line(&(struct root){ "" }, path, here, sizeof(here));
	return strcmp(here, type) != 0;
}

static void discover(struct pmus *pmus, const char *name)
{
	struct pmu pmu = { arena_string(&pmus->arena, name), .present = true };
	const char *type = attribute(pmus, &pmu, "type", "");
	uint64_t number;

	if (!type || !text_to_u64(text_of(type), &number) || number > UINT32_MAX)
		return;
	pmu.type = number;
	pmu.copied = is_copied(&pmus->context->root, &pmu, type);
	pmu.identifier = attribute(pmus, &pmu, "identifier", "");
	pmu.cpus = attribute(pmus, &pmu, "cpus", "");
	pmu.is_core = pmu.cpus || strcmp(name, "cpu") == 0;
	if (pmu.is_core)
		pmu.midr = read_midr(&pmus->context->root, pmu.cpus);
	else
		pmu.cpus = attribute(pmus, &pmu, "cpumask", "");
	add(pmus, pmu);
}

static bool has_instance(const struct pmus *pmus, const char *pattern)
{
	array_each(pmu, pmus->list)
		if (pmu_name_matches(pattern, (*pmu)->name))
			return true;
	return false;
}

static void add_fixed_types(struct pmus *pmus)
{
	static const struct pmu fixed[] = {
		{ "hardware", true, PERF_TYPE_HARDWARE, .has_layout = true },
		{ "software", true, PERF_TYPE_SOFTWARE, .has_layout = true },
		{ "hw_cache", true, PERF_TYPE_HW_CACHE, .has_layout = true },
		{ "raw", true, PERF_TYPE_RAW, .has_layout = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		if (!has_instance(pmus, fixed[i].name))
			add(pmus, fixed[i]);
}

static int load_builtins(struct pmus *pmus, struct error *error)
{
	struct buffer names = { 0 };
	int result;

	array_each(each, pmus->list) {
		const struct pmu *pmu = *each;

		buffer_put(&names, pmu->name, strlen(pmu->name) + 1);
		if (pmu->identifier)
			buffer_put(&names, pmu->identifier, strlen(pmu->identifier) + 1);
	}
	result = dialect_load_for_pmus(pmus->context->catalog, buffer_text(&names), error);
	buffer_free(&names);
	return result;
}

static bool gator_id_matches(const char *id, const char *name)
{
	for (; *id; id++) {
		if (strncmp(id, "%s", 2) == 0)
			return true;
		if (strncmp(id, "%d", 2) == 0 && is_digit(*name)) {
			name += strspn(name, "0123456789");
			id++;
		} else if (tolower((unsigned char)*id) != tolower((unsigned char)*name++)) {
			return false;
		}
	}
	return !*name;
}

static const struct gator_pmu *find_gator_pmu(const struct pmus *pmus, const struct pmu *pmu)
{
	struct gator_pmu *entries = catalog_pmus(pmus->context->catalog)->gator_pmus;
	uint32_t cpuid = (pmu->midr >> 24 & 0xff) << 12 | (pmu->midr >> 4 & 0xfff);

	array_each(entry, entries)
		if (gator_id_matches(entry->id, pmu->name))
			return entry;
	array_each(entry, entries)
		array_each(id, entry->cpuids)
			if (pmu->midr && *id == cpuid)
				return entry;
	return NULL;
}

static void apply_rules(struct pmus *pmus, struct pmu *pmu)
{
	const struct pmu_model *model =
		catalog_pmu_model(pmus->context->catalog, pmu->name, pmu->identifier);
	const struct gator_pmu *entry = find_gator_pmu(pmus, pmu);

	if (entry)
		pmu->block.slot_count = entry->slot_count;
	if (!model)
		return;
	pmu->model = model;
	pmu->block = model->block;
	pmu->block.name = pmu->name;
	pmu->shares_filter = !pmu->present || !model->filter_unless ||
			     !same_string(attribute(pmus, pmu, "caps/", model->filter_unless), "1");
}

/* Returns whether the device tree has told what the kernel does not. */
static bool identify(struct pmus *pmus, struct pmu *pmu)
{
	const struct pmu_model *model = catalog_pmu_model(pmus->context->catalog, pmu->name, NULL);

	if (pmu->identifier || !model)
		return false;
	array_each(identity, model->identities) {
		if (identity->compatible &&
		    dialect_board_is(&pmus->context->root, identity->compatible) &&
		    !(identity->capability &&
		      same_string(attribute(pmus, pmu, "caps/", identity->capability), "0")))
			pmu->identifier = identity->identifier;
	}
	return pmu->identifier;
}

static int load_descriptions(struct pmus *pmus, struct error *error)
{
	bool identified = false;

	if (load_builtins(pmus, error) < 0)
		return -1;
	array_each(pmu, pmus->list)
		identified |= identify(pmus, *pmu);
	return identified ? load_builtins(pmus, error) : 0;
}

struct pmus *pmus_open(const struct context *context, struct error *error)
{
	struct pmus *pmus = xcalloc(1, sizeof(*pmus));
	char **paths = root_glob(&context->root, PMU_DEVICES "/*");

	pmus->context = context;
	array_each(path, paths)
		discover(pmus, basename(*path));
	paths_free(paths);
	if (load_descriptions(pmus, error) < 0) {
		pmus_close(pmus);
		return NULL;
	}
	add_fixed_types(pmus);
	array_each(pmu, pmus->list)
		apply_rules(pmus, *pmu);
	return pmus;
}

struct pmus *pmus_open_for_planning(const struct context *context, struct error *error)
{
	struct pmu_model **models;
	struct pmus *pmus;

	if (dialect_load_board(context->catalog, NULL, "pmus", error) < 0)
		return NULL;
	pmus = pmus_open(context, error);
	if (!pmus)
		return NULL;
	models = catalog_pmus(context->catalog)->models;
	array_each(model, models) {
		/* Without the device, nothing says which chip's rules apply. */
		if (!(*model)->identifiers && !has_instance(pmus, (*model)->name)) {
			add(pmus, (struct pmu){ (*model)->instance, .model = *model });
			apply_rules(pmus, arrlast(pmus->list));
		}
	}
	return pmus;
}

void pmus_close(struct pmus *pmus)
{
	if (!pmus)
		return;
	array_each(pmu, pmus->list)
		pmu_layout_free(&(*pmu)->layout);
	arrfree(pmus->list);
	arena_free(&pmus->arena);
	free(pmus);
}

bool pmu_is_compatible(const struct pmu *pmu, const char *compat)
{
	regmatch_t match;
	regex_t regex;
	bool whole;

	if (!compat || !pmu->present || same_string(compat, pmu->identifier))
		return true;
	if (!pmu->identifier || regcomp(&regex, compat, REG_EXTENDED) != 0)
		return false;
	whole = regexec(&regex, pmu->identifier, 1, &match, 0) == 0 && match.rm_so == 0 &&
		!pmu->identifier[match.rm_eo];
	regfree(&regex);
	return whole;
}

bool pmu_is_for_cpus(const struct pmu *pmu, const char *const *cpus)
{
	const uint64_t variant_and_revision = 0x00f0000f;
	uint64_t id;

	for (const char *const *cpu = cpus; cpu && *cpu; cpu++)
		if (text_to_u64(text_of(*cpu), &id) && !((id ^ pmu->midr) & ~variant_and_revision))
			return pmu->is_core;
	return !cpus;
}

/* Without pmus.xml, gator's sets still serve PMUs that are named like them. */
static bool has_counter_set(const struct pmus *pmus, const struct pmu *pmu, const char *set)
{
	const struct gator_pmu *entry = find_gator_pmu(pmus, pmu);

	return strcasecmp(entry ? entry->counter_set : pmu->name, set) == 0;
}

static bool suits_cpu(const struct pmus *pmus, const char *const *cpus)
{
	array_each(pmu, pmus->list)
		if (pmu_is_for_cpus(*pmu, cpus))
			return true;
	return false;
}

bool pmus_offers(const struct pmus *pmus, const struct pmu *pmu, const struct item *item)
{
	if (!item->pmu)
		return pmu->is_core && pmu_is_for_cpus(pmu, item->cpus);
	if (!pmu_name_matches(item->pmu, pmu->name))
		return item->block && has_counter_set(pmus, pmu, item->pmu);
	return pmu_is_compatible(pmu, item->compat) && suits_cpu(pmus, item->cpus);
}
