#include <stdio.h>

#include "catalog/mali.h"

#define SECTION "mali"

enum { KEY_SIZE = 2 * MALI_MAX_NAME + 2 };

struct layouts {
	struct mali_word *words;
	struct place {
		char *key; /* a family and a word's name; or a family alone, to say that it has
			      words */
		size_t value;
	} * places;
};

struct expansion {
	const struct catalog *catalog;
	const struct mali_config *config;
};

static void release(void *section)
{
	struct layouts *layouts = section;

	arrfree(layouts->words);
	shfree(layouts->places);
}

static char *make_key(char key[KEY_SIZE], const char *family, struct text name)
{
	snprintf(key, KEY_SIZE, "%s %.*s", family, TEXT_ARGS(name));
	return key;
}

static struct mali_word *find_word(const struct catalog *catalog, const char *family,
				   struct text name)
{
	struct layouts *layouts = catalog_find_section(catalog, SECTION);
	char key[KEY_SIZE];
	ptrdiff_t at;

	make_key(key, family, name);
	at = layouts ? shgeti(layouts->places, key) : -1;
	return at < 0 ? NULL : &layouts->words[layouts->places[at].value];
}

bool mali_add_word(struct catalog *catalog, struct mali_word word, bool builtin)
{
	struct mali_word *earlier = find_word(catalog, word.family, text_of(word.name));
	struct layouts *layouts = catalog_section(catalog, SECTION, sizeof(*layouts), release);
	char key[KEY_SIZE];

	if (earlier && builtin)
		return true;
	if (!earlier && !builtin && arrlen(layouts->words) >= MALI_MAX_WORDS)
		return false;
	word.name = arena_string(catalog_arena(catalog), word.name);
	word.family = arena_string(catalog_arena(catalog), word.family);
	if (earlier) {
		*earlier = word;
		return true;
	}
	if (!layouts->places)
		sh_new_arena(layouts->places);
	make_key(key, word.family, text_of(word.name));
	shput(layouts->places, key, arrlenu(layouts->words));
	make_key(key, word.family, text_of(""));
	shput(layouts->places, key, arrlenu(layouts->words));
	arrput(layouts->words, word);
	return true;
}

const struct mali_word *mali_words(const struct catalog *catalog)
{
	const struct layouts *layouts = catalog_find_section(catalog, SECTION);

	return layouts ? layouts->words : NULL;
}

bool mali_has_layout(const struct catalog *catalog, const char *family)
{
	return find_word(catalog, family, text_of(""));
}

const struct mali_word *mali_word_of(const struct catalog *catalog, const char *family,
				     const struct item *counter)
{
	struct text rest = text_of(empty_if_null(counter->word)), name;
	const struct mali_word *word = NULL;

	while (!word && text_take_word(&rest, &name))
		word = find_word(catalog, family, name);
	return word;
}

bool mali_suits(const struct mali_config *config, const struct item *item)
{
	struct text rest = text_of(empty_if_null(item->compat)), name;

	if (!item_is_from(item, MALI_SOURCE))
		return false;
	while (text_take_word(&rest, &name))
		if (text_is(name, config->family) || text_is(name, config->model))
			return true;
	return !item->compat;
}

const struct item *mali_find(const struct catalog *catalog, const struct mali_config *config,
			     const char *name)
{
	const struct item *best = NULL;

	for (const struct item *item = catalog_namesakes(catalog, name); item;
	     item = item->namesake)
		if ((!best || MIN(item->origin, ORIGIN_VENDOR) > best->origin) &&
		    mali_suits(config, item))
			best = item;
	return best;
}

static int bind_literal(const struct mali_config *config, const char *name, struct binding *binding,
			struct error *error)
{
	const struct {
		const char *name;
		double value;
	} literals[] = {
		{ "#shader_cores", config->cores },
		{ "#l2_slices", config->slices },
		{ "#beat_bytes", config->beat_bytes },
		{ "#peak_hz", (double)config->peak_hz },
	};

	for (size_t i = 0; i < ARRAY_SIZE(literals); i++) {
		if (strcmp(name, literals[i].name) != 0)
			continue;
		*binding = (struct binding){ true, literals[i].value };
		return binding->constant ? 0
					 : error_set(error, "the driver does not tell %s", name);
	}
	return error_set(error,
			 "'%s' is not known; there are #shader_cores, #l2_slices, #beat_bytes and "
			 "#peak_hz",
			 name);
}

static int bind_operand(void *context, const struct operand *operand, struct binding *binding,
			struct error *error)
{
	const struct expansion *expansion = context;
	const struct mali_config *config = expansion->config;
	const struct item *item = mali_find(expansion->catalog, config, operand->name);
	bool exists = item &&
		      (item->expression || mali_word_of(expansion->catalog, config->family, item));

	if (operand->kind == OPERAND_LITERAL)
		return bind_literal(config, operand->name, binding, error);
	if (operand->kind == OPERAND_HAS_EVENT)
		*binding = (struct binding){ true, exists };
	else if (operand->kind != OPERAND_NAME)
		return error_set(error, "of perf's functions on names, only has_event() applies");
	else if (item)
		binding->expression = item->expression;
	return 0;
}

const struct expression *mali_expand(const struct catalog *catalog,
				     const struct mali_config *config, const struct item *metric,
				     struct arena *arena, struct error *error)
{
	struct expansion expansion = { catalog, config };

	return expression_bind(arena, metric->expression, bind_operand, &expansion, error);
}
