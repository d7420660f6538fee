#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "catalog/pmu_layout.h"

void pmu_layout_free(struct pmu_layout *layout)
{
	arrfree(layout->fields);
	arrfree(layout->aliases);
}

static void release_knowledge(void *section)
{
	struct pmu_knowledge *knowledge = section;

	array_each(model, knowledge->models) {
		pmu_layout_free(&(*model)->layout);
		arrfree((*model)->fixed);
		arrfree((*model)->filtered);
		arrfree((*model)->slot_fields);
		arrfree((*model)->identities);
	}
	array_each(pmu, knowledge->gator_pmus)
		arrfree(pmu->cpuids);
	arrfree(knowledge->models);
	arrfree(knowledge->gator_pmus);
}

struct pmu_knowledge *catalog_pmus(struct catalog *catalog)
{
	return catalog_section(catalog, "pmus", sizeof(struct pmu_knowledge), release_knowledge);
}

static bool is_for_chip(const struct pmu_model *model, const char *identifier)
{
	for (const char **glob = model->identifiers; identifier && glob && *glob; glob++)
		if (fnmatch(*glob, identifier, 0) == 0)
			return true;
	return !model->identifiers;
}

const struct pmu_model *catalog_pmu_model(struct catalog *catalog, const char *name,
					  const char *identifier)
{
	struct pmu_model **models = catalog_pmus(catalog)->models;

	array_each(model, models)
		if (pmu_name_matches((*model)->name, name) && is_for_chip(*model, identifier))
			return *model;
	return NULL;
}

/* Nothing, or an optional '_' and then a decimal number or an address. */
static bool is_instance_suffix(const char *suffix)
{
	size_t size;

	if (!*suffix)
		return true;
	suffix += *suffix == '_';
	size = strlen(suffix);
	return (size && strspn(suffix, "0123456789") == size) ||
	       (size >= 3 && strspn(suffix, "0123456789abcdefABCDEF") == size);
}

bool pmu_name_matches(const char *pattern, const char *name)
{
	size_t size = strcspn(pattern, ",");

	if (text_starts(text_of(name), "uncore_") && !text_starts(text_of(pattern), "uncore_"))
		name += strlen("uncore_");
	if (strncmp(pattern, name, size) != 0)
		return false;
	for (name += size; pattern[size] == ','; name += size) {
		pattern += size + 1;
		size = strcspn(pattern, ",");
		name = memmem(name, strlen(name), pattern, size);
		if (!name)
			return false;
	}
	return is_instance_suffix(name);
}

static bool take_config_word(struct text *rest, unsigned *word)
{
	uint64_t number = 0;

	if (!text_take(rest, "config"))
		return false;
	text_take_u64(rest, 10, &number);
	*word = number;
	return number < CONFIG_WORDS;
}

bool pmu_field_parse(struct text format, struct pmu_field *field)
{
	if (!take_config_word(&format, &field->word) || !text_take(&format, ":"))
		return false;
	field->bits = 0;
	do {
		uint64_t first, last;

		if (!text_take_u64(&format, 10, &first))
			return false;
		last = first;
		if ((text_take(&format, "-") && !text_take_u64(&format, 10, &last)) || last > 63 ||
		    first > last)
			return false;
		field->bits |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	} while (text_take(&format, ","));
	return !format.size;
}

uint64_t pmu_field_value(const struct pmu_field *field, const uint64_t config[CONFIG_WORDS])
{
	uint64_t value = 0, place = 1;

	for (uint64_t bits = field->bits; bits; bits &= bits - 1, place <<= 1)
		if (config[field->word] & bits & -bits)
			value |= place;
	return value;
}

void pmu_config_copy(uint64_t to[CONFIG_WORDS], const uint64_t from[CONFIG_WORDS], unsigned words)
{
	for (unsigned word = 0; word < CONFIG_WORDS; word++)
		if (words & 1u << word)
			to[word] = from[word];
}

const struct pmu_alias *pmu_layout_alias(const struct pmu_layout *layout, struct text name)
{
	array_each(alias, layout->aliases)
		if (text_is_any_case(name, alias->name))
			return alias;
	return NULL;
}

static bool find_field(const struct pmu_layout *layout, struct text name, struct pmu_field *found)
{
	array_each(field, layout->fields) {
		if (text_is(name, field->name)) {
			*found = *field;
			return true;
		}
	}
	found->bits = UINT64_MAX;
	return take_config_word(&name, &found->word) && !name.size;
}

/* Spreads the value over the field's bits, from the lowest up. False if it is too wide. */
static bool deposit(const struct pmu_field *field, uint64_t value, uint64_t *config)
{
	config[field->word] &= ~field->bits;
	for (uint64_t bits = field->bits; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			config[field->word] |= bits & -bits;
	return !value;
}

static int unknown_term(const struct pmu_layout *layout, struct text name, struct error *error)
{
	char typed[128];
	struct nearest nearest = { text_copy(name, typed, sizeof(typed)) };

	array_each(field, layout->fields)
		nearest_offer(&nearest, field->name);
	array_each(alias, layout->aliases)
		nearest_offer(&nearest, alias->name);
	return error_set(error, "unknown term '%s'%s", typed, did_you_mean(nearest.best).text);
}

static int encode_term(const struct pmu_layout *layout, struct text name, struct text value,
		       uint64_t *config, struct error *error)
{
	struct pmu_field field;
	uint64_t number = 1;

	/* These label an event or set up sampling, and leave what it counts alone. */
	if (text_is(name, "name") || text_is(name, "period") || text_is(name, "metric-id"))
		return 0;
	if (!find_field(layout, name, &field))
		return unknown_term(layout, name, error);
	if (text_is(value, "?"))
		return error_set(error, "needs a value for '%.*s'", TEXT_ARGS(name));
	if (value.data && !text_to_u64(value, &number))
		return error_set(error, "'%.*s' is not a number, as '%.*s' needs", TEXT_ARGS(value),
				 TEXT_ARGS(name));
	if (!deposit(&field, number, config))
		return error_set(error, "0x%" PRIx64 " is too wide for '%.*s', which has %d bits",
				 number, TEXT_ARGS(name), __builtin_popcountll(field.bits));
	return 0;
}

/* A bare term's value has no data. */
static bool take_term(struct text *rest, struct text *name, struct text *value)
{
	struct text term;

	if (!text_take_until(rest, ',', &term))
		return false;
	*value = (struct text){ 0 };
	*name = text_trim(term);
	if (text_find(term, "=") && text_take_until(&term, '=', name)) {
		*name = text_trim(*name);
		*value = text_trim(term);
	}
	return true;
}

static bool gives_value(struct text terms, struct text wanted)
{
	struct text name, value;

	while (take_term(&terms, &name, &value))
		if (text_same(name, wanted))
			return true;
	return false;
}

int pmu_layout_encode(const struct pmu_layout *layout, struct text terms,
		      uint64_t config[CONFIG_WORDS], struct error *error)
{
	struct text rest = terms, name, value;

	while (take_term(&rest, &name, &value)) {
		const struct pmu_alias *alias = value.data ? NULL : pmu_layout_alias(layout, name);
		struct text inner = text_of(alias ? alias->terms : "");

		if (!alias && name.size && encode_term(layout, name, value, config, error) < 0)
			return -1;
		while (take_term(&inner, &name, &value))
			if (!gives_value(terms, name) &&
			    encode_term(layout, name, value, config, error) < 0)
				return -1;
	}
	return 0;
}

struct event_spec event_spec_parse(const char *text)
{
	struct event_spec spec = { .modifiers = text_of(text) };
	const char *colon = strrchr(text, ':');

	if (strchr(text, '/')) {
		text_take_until(&spec.modifiers, '/', &spec.pmu);
		text_take_until(&spec.modifiers, '/', &spec.terms);
	} else if (colon && colon[1] && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeR")]) {
		spec.terms = text_between(text, colon);
		spec.modifiers = text_of(colon + 1);
	} else {
		spec = (struct event_spec){ .terms = text_of(text) };
	}
	return spec;
}
