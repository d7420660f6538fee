#include <math.h>

#include "dialect/board.h"
#include "dialect/board_files.h"
#include "dialect/pattern.h"

#define SECTION "files"
#define STATUS_FILE "power/runtime_status"
#define RULE_KEYS                                                                                  \
	SERIES_RULE_KEYS                                                                           \
	" facts where unless same_as hardware if_missing disturbs sleep switches pattern "         \
	"section last_lines with totals wrap_bits since_read mean optional"

enum { MAX_FACTS = 6 };

static void release_rules(void *section)
{
	arrfree(*(const struct file_rule ***)section);
}

const struct file_rule **catalog_file_rules(const struct catalog *catalog)
{
	const struct file_rule ***rules = catalog_find_section(catalog, SECTION);

	return rules ? *rules : NULL;
}

struct text rule_rows(const struct file_rule *rule, struct text text)
{
	struct text before = text_trim(text);

	for (uint64_t i = 0; i < rule->last_lines; i++) {
		const char *newline = before.size ? memrchr(before.data, '\n', before.size) : NULL;

		if (!newline)
			return text;
		before = text_between(before.data, newline);
	}
	return rule->last_lines ? text_between(text_end(before) + 1, text_end(text)) : text;
}

static void *new_list(struct description *file, size_t count, size_t size)
{
	return arena_alloc(catalog_arena(file->catalog), (count + 1) * size);
}

static const struct file_total *read_totals(struct description *file, json_t *object)
{
	struct file_total *totals = new_list(file, RULE_MAX_TOTALS, sizeof(*totals));
	const char *name;
	json_t *value;
	size_t count = 0;

	json_object_foreach(object, name, value) {
		if (count == RULE_MAX_TOTALS) {
			error_at(file, line_of(file, object), "more than the limit of %d totals",
				 RULE_MAX_TOTALS);
			break;
		}
		totals[count].name = arena_string(catalog_arena(file->catalog), name);
		totals[count++].formula = member_formula(file, object, name);
	}
	return totals;
}

static const struct file_switch *read_switches(struct description *file, json_t *array)
{
	struct file_switch *list = new_list(file, json_array_size(array), sizeof(*list));
	json_t *json;
	size_t i, count = 0;

	json_array_foreach(array, i, json)
		if (expect_object(file, json, "path value", "accept"))
			list[count++] = (struct file_switch){
				member_copy(file, json, "path"),
				member_copy(file, json, "value"),
				member_strings(file, json, "accept"),
			};
	return list;
}

static struct file_sleep read_sleep(struct description *file, json_t *json)
{
	struct file_sleep sleep = { 0 };

	if (!json || !expect_object(file, json, "device", "reads postponed_ms"))
		return sleep;
	sleep.status_paths = member_strings(file, json, "device");
	for (const char **path = sleep.status_paths; path && *path; path++)
		*path = strcmp(*path, ".") == 0 ? STATUS_FILE
						: arena_printf(catalog_arena(file->catalog),
							       "%s/" STATUS_FILE, *path);
	sleep.reads = member_copy(file, json, "reads");
	sleep.postponed = json_object_get(json, "postponed_ms");
	sleep.delay_ms = member_unsigned(file, json, "postponed_ms", 0);
	return sleep;
}

static void add_known(struct buffer *known, struct text name)
{
	char word[FIELD_MAX_SIZE];

	if (word_index(buffer_string(known), text_copy(name, word, sizeof(word))) < 0)
		buffer_printf(known, "%s%s", known->size ? " " : "", word);
}

/* Adds the fields that the patterns define to `known`. */
static void define_fields(struct description *file, json_t *json, const char *key,
			  const char **patterns, struct buffer *known)
{
	for (; patterns && *patterns; patterns++) {
		struct text rest = text_head(text_of(*patterns), PATTERN_MAX_SIZE);
		struct text before, name, type;

		while (pattern_take_field(&rest, &before, &name, &type))
			add_known(known, name);
		check_pattern(file, json, key, *patterns, buffer_string(known));
	}
}

static void define_files(struct description *file, json_t *json, const char *key,
			 const struct named_list *files, struct buffer *known)
{
	for (; files->name; files++) {
		for (const char **path = files->values; *path; path++)
			check_pattern(file, json, key, *path, buffer_string(known));
		add_known(known, text_of(files->name));
	}
}

static void check_paths(struct description *file, json_t *json, const char *key, const char **paths)
{
	for (; paths && *paths; paths++)
		if (**paths != '/' || strpbrk(*paths, "[{\\"))
			error_at(file, line_of_key(file, json, key),
				 "'%s' must start with '/', "
				 "and its only wildcards are *, ? and <field>",
				 *paths);
}

/*
 * Fields become known in three steps: from the path, from the file's contents, and then the totals.
 */
static void check_rule(struct description *file, json_t *json, const struct file_rule *rule)
{
	struct buffer known = { 0 };

	check_paths(file, json, "path", rule->paths);
	check_paths(file, json, "hardware", rule->hardware);
	define_fields(file, json, "path", rule->paths, &known);
	define_files(file, json, "facts", rule->facts, &known);
	for (const struct named_list *test = rule->where; test->name; test++)
		check_field(file, json, "where", test->name, buffer_string(&known));
	for (const struct named_list *test = rule->unless; test->name; test++)
		check_field(file, json, "unless", test->name, buffer_string(&known));
	for (const char **path = rule->sleep.status_paths; path && *path; path++)
		check_pattern(file, json, "sleep", *path, buffer_string(&known));
	check_pattern(file, json, "same_as", rule->same_as, buffer_string(&known));
	check_pattern(file, json, "name", rule->series.name, buffer_string(&known));
	/* The name must be known before the file is read. */
	if (!rule->series.name && rule->series.engines)
		check_pattern(file, json, "engine", rule->series.engines[0], buffer_string(&known));
	define_files(file, json, "with", rule->companions, &known);

	add_known(&known, text_of(rule->patterns ? "row" : "value"));
	define_fields(file, json, "section", (const char *[]){ rule->section, NULL }, &known);
	if (rule->section && !rule->patterns)
		warning_at(file, line_of_key(file, json, "section"),
			   "'section' means nothing without 'pattern'");
	define_fields(file, json, "pattern", rule->patterns, &known);
	for (const struct file_total *total = rule->totals; total->name; total++)
		check_formula(file, json, "totals", total->formula, buffer_string(&known));
	for (const struct placeholder *each = rule->series.placeholders; each->field; each++)
		check_field(file, json, "unknown", each->field, buffer_string(&known));

	for (const struct file_total *total = rule->totals; total->name; total++)
		add_known(&known, text_of(total->name));
	if (rule->totals->name || rule->since_read)
		add_known(&known, text_of("seconds"));
	else if (rule->wrap)
		warning_at(file, line_of_key(file, json, "wrap_bits"),
			   "'wrap_bits' means nothing without 'totals'");
	series_rule_check(file, json, &rule->series, buffer_string(&known));
	buffer_free(&known);
}

static struct file_rule *read_rule(struct description *file, json_t *json)
{
	struct file_rule *rule = arena_alloc(catalog_arena(file->catalog), sizeof(*rule));
	uint64_t wrap_bits;
	char *text;

	if (!expect_object(file, json, "path", RULE_KEYS))
		return NULL;
	series_rule_read(file, json, &rule->series);
	rule->paths = member_strings(file, json, "path");
	rule->facts = member_lists(file, json, "facts", MAX_FACTS);
	rule->where = member_lists(file, json, "where", FIELDS_MAX);
	rule->unless = member_lists(file, json, "unless", FIELDS_MAX);
	rule->same_as = member_copy(file, json, "same_as");
	rule->hardware = member_strings(file, json, "hardware");
	rule->if_missing = member_copy(file, json, "if_missing");
	rule->disturbs = member_copy(file, json, "disturbs");
	rule->sleep = read_sleep(file, member_object(file, json, "sleep"));
	rule->switches = read_switches(file, member_array(file, json, "switches"));
	rule->section = member_copy(file, json, "section");
	rule->last_lines = member_unsigned(file, json, "last_lines", 0);
	rule->patterns = member_strings(file, json, "pattern");
	rule->companions = member_lists(file, json, "with", RULE_MAX_COMPANIONS);
	rule->totals = read_totals(file, member_object(file, json, "totals"));
	wrap_bits = member_unsigned(file, json, "wrap_bits", 0);
	rule->wrap = wrap_bits ? ldexp(1, MIN(wrap_bits, 64)) : 0;
	rule->since_read = member_bool(file, json, "since_read", false);
	rule->mean = member_bool(file, json, "mean", false);
	rule->optional = member_bool(file, json, "optional", false);
	check_rule(file, json, rule);

	text = json_dumps(json, JSON_COMPACT);
	rule->json = arena_string(catalog_arena(file->catalog), text);
	free(text);
	return rule;
}

static enum rule_rank rank_of(struct description *file)
{
	if (!file->builtin)
		return RANK_USER;
	return board_head_matches(file->text, "compatible", text_of("")) ? RANK_GENERIC
									 : RANK_BOARD;
}

void board_files_load(struct description *file, json_t *section)
{
	const struct file_rule ***rules =
		catalog_section(file->catalog, SECTION, sizeof(*rules), release_rules);
	json_t *array = member_array(file, file->json, SECTION), *json;
	enum rule_rank rank = rank_of(file);
	size_t i;

	json_array_foreach(array, i, json) {
		struct file_rule *rule = read_rule(file, json);

		if (rule) {
			rule->rank = rank;
			arrput(*rules, rule);
		}
	}
}

const struct file_rule *file_rule_parse(struct catalog *catalog, struct text json,
					struct error *error)
{
	struct diagnostics diagnostics = { 0 };
	struct description file = { catalog, &diagnostics, "a file rule", json };
	const struct file_rule *rule = json_file_parse(&file) ? read_rule(&file, file.json) : NULL;

	json_file_close(&file);
	return diagnostics_finish(&diagnostics, error) < 0 ? NULL : rule;
}
