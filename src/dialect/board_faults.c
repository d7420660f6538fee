#include "dialect/board_faults.h"
#include "dialect/board.h"
#include "dialect/dialect.h"

#define SECTION "faults"

struct fault_kinds {
	struct fault_kind **list; /* users' first */
};

static void release(void *section)
{
	arrfree(((struct fault_kinds *)section)->list);
}

static void read_kind(struct description *file, json_t *json)
{
	struct fault_kinds *kinds =
		catalog_section(file->catalog, SECTION, sizeof(*kinds), release);
	struct fault_kind *kind = arena_alloc(catalog_arena(file->catalog), sizeof(*kind));

	*kind = (struct fault_kind){
		.name = member_copy(file, json, "name"),
		.meaning = member_copy(file, json, "means"),
		.advice = member_copy(file, json, "try"),
		.reach = member_choice(file, json, "affects", "any camera display engine",
				       REACH_ANY),
		.alarming = member_unsigned(file, json, "alarming", 1),
		.log_patterns = member_strings(file, json, "log"),
		.tag = member_copy(file, json, "tag"),
		.bits = member_unsigned(file, json, "bits", 0),
		.spoils = member_bool(file, json, "spoils", false),
	};
	if (!kind->log_patterns == !kind->tag) {
		error_at(file, line_of(file, json), "a fault needs either 'log' or 'tag'");
		return;
	}
	for (const char **pattern = kind->log_patterns; pattern && *pattern; pattern++) {
		if (!(*pattern)[strspn(*pattern, "* ")]) {
			error_at(file, line_of_key(file, json, "log"),
				 "'%s' would match every line", *pattern);
			return;
		}
	}
	if (kind->name)
		arrput(kinds->list, kind);
}

/* Users' files are loaded first, so the first that fits is theirs. */
void board_faults_load(struct description *file, json_t *section)
{
	read_objects(file, SECTION, "name",
		     "means try affects alarming log tag bits spoils comment", read_kind);
}

int catalog_load_faults(struct catalog *catalog, struct error *error)
{
	return dialect_load_board(catalog, NULL, SECTION, error);
}

/* Whether the parts between the pattern's stars occur in the message, in their order. */
static bool occurs_in(const char *pattern, struct text message)
{
	for (struct text rest = text_of(pattern), part; text_take_until(&rest, '*', &part);) {
		const char *found =
			message.size ? memmem(message.data, message.size, part.data, part.size)
				     : NULL;

		if (!found)
			return false;
		message = text_between(found + part.size, text_end(message));
	}
	return true;
}

const struct fault_kind *catalog_logged_fault(const struct catalog *catalog, struct text message)
{
	const struct fault_kinds *kinds = catalog_find_section(catalog, SECTION);

	if (!kinds)
		return NULL;
	array_each(kind, kinds->list)
		for (const char **pattern = (*kind)->log_patterns; pattern && *pattern; pattern++)
			if (occurs_in(*pattern, message))
				return *kind;
	return NULL;
}

const struct fault_kind *catalog_tagged_fault(const struct catalog *catalog, struct text tag,
					      uint64_t data)
{
	const struct fault_kinds *kinds = catalog_find_section(catalog, SECTION);

	if (!kinds)
		return NULL;
	array_each(kind, kinds->list)
		if ((*kind)->tag && text_is(tag, (*kind)->tag) &&
		    (!(*kind)->bits || (*kind)->bits & data))
			return *kind;
	return NULL;
}
