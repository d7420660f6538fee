/* Applies the rules to the board: which files there are, and which rule gets each series. */
#include <math.h>

#include "source/files/files.h"
#include "source/series_rule.h"

static const char *resolve_any(struct gauges *gauges, const struct gauge *gauge,
			       const struct root *root, const char **patterns)
{
	const char *found = NULL;

	for (; patterns && *patterns && !found; patterns++)
		found = gauge_resolve(gauges, gauge, root, *patterns);
	return found;
}

/* Of a list of numbers, such as a device's clocks, the highest. Other text stays as it is. */
static struct text highest_of(struct text list)
{
	struct text rest = list, highest = list, word;
	double best = -INFINITY;

	while (text_take_word(&rest, &word)) {
		double number = field_number(word);

		if (isnan(number))
			return list;
		if (number > best) {
			best = number;
			highest = word;
		}
	}
	return highest;
}

static void read_facts(struct gauges *gauges, struct gauge *gauge, const struct root *root)
{
	for (const struct named_list *fact = gauge->rule->facts; fact->name; fact++) {
		char line[4 * KIB] = "";
		struct text value;

		for (const char **pattern = fact->values; *pattern && !*line; pattern++) {
			const char *path = gauge_resolve(gauges, gauge, root, *pattern);

			if (path)
				root_read_line(root, path, line, sizeof(line));
		}
		value = text_head(highest_of(text_of(line)), FIELD_MAX_SIZE);
		fields_set(&gauge->fields, text_of(fact->name),
			   text_of(arena_text(&gauges->arena, value)));
	}
}

static bool all_are(const struct named_list *tests, const struct fields *fields, bool matching)
{
	for (; tests->name; tests++)
		if (globs_match(tests->values, fields_get(fields, text_of(tests->name))) !=
		    matching)
			return false;
	return true;
}

/* hwmon spells a thermal zone's '-' as '_'. */
static bool names_agree(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	return *a == *b;
}

static bool is_aggregate(const struct gauge *gauge)
{
	return globs_match(gauge->rule->series.aggregates, text_of(gauge->engine));
}

static bool yields_to(const struct gauge *gauge, const struct gauge *earlier, const char *same_as)
{
	const struct file_rule *rule = gauge->rule, *other = earlier->rule;

	if (rule == other)
		return false;
	if (other->rank < rule->rank && strcmp(gauge->paths[0], earlier->paths[0]) == 0 &&
	    same_string(rule->series.quantity, other->series.quantity))
		return true;
	return names_agree(same_as, earlier->name) ||
	       (strcmp(gauge->name, earlier->name) == 0 &&
		is_aggregate(gauge) == is_aggregate(earlier));
}

/* Whether only the instance tells their series apart. */
static bool are_alike(const struct gauge *a, const struct gauge *b)
{
	return a->rule == b->rule && strcmp(a->name, b->name) == 0 &&
	       (!a->rule->series.labels->name || strcmp(a->key, b->key) == 0);
}

/* Returns the lasting gauge, or NULL if another has its series. */
static struct gauge *add(struct gauges *gauges, struct gauge *gauge)
{
	const struct series_rule *series = &gauge->rule->series;
	struct buffer text = { 0 };
	bool yields = false;

	series_rule_name(series, &gauge->fields, &text);
	gauge->name = arena_text(&gauges->arena, buffer_text(&text));
	series_rule_engine(series, &gauge->fields, &text);
	gauge->engine = arena_text(&gauges->arena, buffer_text(&text));
	series_rule_key(series, &gauge->fields, &text);
	gauge->key = arena_text(&gauges->arena, buffer_text(&text));
	pattern_expand(empty_if_null(gauge->rule->same_as), &gauge->fields, &text);
	array_each(earlier, gauges->list) {
		yields |= yields_to(gauge, earlier, buffer_string(&text));
		gauge->instance += are_alike(earlier, gauge);
	}
	buffer_free(&text);
	if (yields || arrlen(gauges->list) > MAX_GAUGES)
		return NULL;
	arrput(gauges->list, *gauge);
	return &arrlast(gauges->list);
}

/* Returns whether the rule is for this file. */
static bool try_file(struct gauges *gauges, const struct root *root, const struct file_rule *rule,
		     const char *pattern, const char *path)
{
	struct gauge gauge = { rule, .paths = { arena_string(&gauges->arena, path) } };

	pattern_split_path(pattern, gauge.paths[0], &gauge.fields);
	read_facts(gauges, &gauge, root);
	if (!all_are(rule->where, &gauge.fields, true) ||
	    !all_are(rule->unless, &gauge.fields, false))
		return false;
	for (size_t i = 0; rule->companions[i].name; i++)
		gauge.paths[1 + i] = resolve_any(gauges, &gauge, root, rule->companions[i].values);
	gauge.status_path = resolve_any(gauges, &gauge, root, rule->sleep.status_paths);
	add(gauges, &gauge);
	return true;
}

static void apply_rule(struct gauges *gauges, const struct root *root, const struct file_rule *rule)
{
	struct buffer glob = { 0 };
	bool found = false;

	for (const char **pattern = rule->paths; *pattern && !found; pattern++) {
		char **paths;

		pattern_to_glob(*pattern, &(struct fields){ 0 }, &glob);
		paths = root_glob(root, buffer_string(&glob));
		array_each(path, paths)
			found |= try_file(gauges, root, rule, *pattern, *path);
		paths_free(paths);
	}
	buffer_free(&glob);
}

static void add_absent(struct gauges *gauges, const struct root *root, struct gauge gauge)
{
	struct buffer glob = { 0 };
	struct gauge *added;
	bool taken = false;

	pattern_to_glob(gauge.rule->paths[0], &gauge.fields, &glob);
	gauge.paths[0] = arena_text(&gauges->arena, buffer_text(&glob));
	series_rule_name(&gauge.rule->series, &gauge.fields, &glob);
	array_each(other, gauges->list)
		taken |= text_is(buffer_text(&glob), other->name);
	added = taken ? NULL : add(gauges, &gauge);
	if (added)
		gauge_explain_absence(gauges, added, root);
	buffer_free(&glob);
}

/* Hardware that is there, but for which no rule found a file, is shown with the reason. */
static void find_absent(struct gauges *gauges, const struct root *root,
			const struct file_rule *rule)
{
	struct buffer glob = { 0 };

	for (const char **pattern = rule->hardware; pattern && *pattern && *rule->paths;
	     pattern++) {
		char **paths;

		pattern_to_glob(*pattern, &(struct fields){ 0 }, &glob);
		paths = root_glob(root, buffer_string(&glob));
		array_each(path, paths) {
			struct gauge gauge = { rule };

			pattern_split_path(*pattern, arena_string(&gauges->arena, *path),
					   &gauge.fields);
			if (all_are(rule->where, &gauge.fields, true))
				add_absent(gauges, root, gauge);
		}
		paths_free(paths);
	}
	buffer_free(&glob);
}

int gauges_find(const struct rulebook *rulebook, const struct root *root, struct gauges *gauges,
		struct error *error)
{
	array_each(counter, rulebook->counters) {
		struct gauge gauge = *counter;

		add(gauges, &gauge);
	}
	array_each(rule, rulebook->rules)
		apply_rule(gauges, root, *rule);
	array_each(rule, rulebook->rules)
		find_absent(gauges, root, *rule);
	if (arrlen(gauges->list) > MAX_GAUGES)
		return error_set(error, "the board's rules match more than the limit of %d files",
				 MAX_GAUGES);
	return 0;
}

static const struct gauge *find_same(const struct gauges *gauges, const struct gauge *gauge)
{
	array_each(other, gauges->list)
		if (are_alike(other, gauge) && strcmp(other->paths[0], gauge->paths[0]) == 0)
			return other;
	return NULL;
}

/* The lowest that no gauge like it keeps from before, or has taken already. */
static unsigned free_instance(const struct gauges *gauges, const struct gauge *gauge,
			      const struct gauges *before)
{
	bool taken[MAX_GAUGES + 2] = { 0 };
	unsigned instance = 0;

	array_each(other, gauges->list) {
		const struct gauge *known =
			are_alike(other, gauge) && other > gauge ? find_same(before, other) : NULL;

		if (known)
			taken[known->instance] = true;
		else if (other < gauge && are_alike(other, gauge))
			taken[other->instance] = true;
	}
	while (taken[instance])
		instance++;
	return instance;
}

/* A device's files may appear one by one. */
static bool has_gained(const struct gauge *gauge, const struct gauge *before)
{
	for (size_t i = 0; i < GAUGE_MAX_FILES; i++)
		if (gauge->paths[i] && !before->paths[i])
			return true;
	return (gauge->status_path && !before->status_path) || (before->reason && !gauge->reason);
}

bool gauges_succeed(struct gauges *gauges, const struct gauges *before)
{
	bool news = false;

	array_each(gauge, gauges->list) {
		const struct gauge *known = find_same(before, gauge);

		gauge->instance = known ? known->instance : free_instance(gauges, gauge, before);
		news |= !known || has_gained(gauge, known);
	}
	return news;
}

void gauges_free(struct gauges *gauges)
{
	arrfree(gauges->list);
	arena_free(&gauges->arena);
}
