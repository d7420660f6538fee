#include "dialect/board_waits.h"
#include "dialect/board.h"
#include "dialect/pattern.h"

#define SECTION "waits"
#define KINDS "unknown wait sleep stopped storage memory engine display device"

struct wait_rules {
	struct wait_rule **list; /* by rank: users' first */
	size_t user_count;
	const char ***plumbing;
};

static void release(void *section)
{
	struct wait_rules *rules = section;

	arrfree(rules->list);
	arrfree(rules->plumbing);
}

static struct wait_rules *rules_of(struct description *file)
{
	return catalog_section(file->catalog, SECTION, sizeof(struct wait_rules), release);
}

static void read_rule(struct description *file, json_t *json)
{
	struct wait_rule *rule = arena_alloc(catalog_arena(file->catalog), sizeof(*rule));
	struct wait_rules *rules = rules_of(file);
	size_t at = file->builtin ? arrlenu(rules->list) : rules->user_count++;

	member_choice(file, json, "kind", KINDS, 0);
	*rule = (struct wait_rule){ member_strings(file, json, "in"),
				    member_copy(file, json, "kind") ?: "unknown",
				    member_copy(file, json, "for") };
	arrins(rules->list, at, rule);
	for (; at < arrlenu(rules->list); at++)
		rules->list[at]->rank = at;
}

void board_waits_load(struct description *file, json_t *section)
{
	read_objects(file, SECTION, "in kind", "for comment", read_rule);
}

void board_plumbing_load(struct description *file, json_t *section)
{
	const char **globs = member_strings(file, file->json, "plumbing");

	arrput(rules_of(file)->plumbing, globs);
}

const struct wait_rule *catalog_wait_rule(const struct catalog *catalog, const char *function)
{
	const struct wait_rules *rules = catalog_find_section(catalog, SECTION);

	if (!rules)
		return NULL;
	array_each(rule, rules->list)
		if (globs_match_string((*rule)->functions, function))
			return *rule;
	return NULL;
}

bool catalog_is_plumbing(const struct catalog *catalog, const char *function, const char *object)
{
	const struct wait_rules *rules = catalog_find_section(catalog, SECTION);

	if (!rules)
		return false;
	array_each(globs, rules->plumbing)
		if (globs_match_string(*globs, function) || globs_match_string(*globs, object))
			return true;
	return false;
}
