#include "dialect/board_tracepoints.h"
#include "catalog/expression.h"
#include "dialect/board.h"
#include "dialect/pattern.h"

#define SECTION "tracepoints"
#define ROLE_KINDS "submit begin end wait sample"
#define COMMON_KEYS "text live"
#define TASK_KEYS                                                                                  \
	"comment key key_reused alias engine device part_of method fence producer ticks "          \
	"tick_rate "                                                                               \
	"ring entity in_flight"
#define SAMPLE_KEYS "held sleeps period window"

#define MAX_TICK_RATE UINT64_C(10000000000)

struct roles {
	const struct role **list;
	size_t from_users; /* these come first */
};

static void release_roles(void *section)
{
	arrfree(((struct roles *)section)->list);
}

const struct role **catalog_roles(const struct catalog *catalog)
{
	const struct roles *roles = catalog_find_section(catalog, SECTION);

	return roles ? roles->list : NULL;
}

struct reader {
	struct description *file;
	json_t *json;
	struct role *role;
};

static void use_field(struct reader *reader, struct text name)
{
	const char **fields = reader->role->fields;
	size_t at = 0;

	while (fields[at] && !text_is(name, fields[at]))
		at++;
	if (at == ROLE_MAX_FIELDS)
		error_at(reader->file, line_of(reader->file, reader->json),
			 "a role may use no more than %d fields", ROLE_MAX_FIELDS);
	else if (!fields[at])
		fields[at] = arena_text(catalog_arena(reader->file->catalog), name);
}

static void use_pattern(struct reader *reader, const char *pattern)
{
	struct text rest = text_of(empty_if_null(pattern)), before, name, type;

	while (pattern_take_field(&rest, &before, &name, &type))
		use_field(reader, name);
}

static void use_formula(struct reader *reader, const struct expression *formula)
{
	for (size_t i = 0; formula && i < formula->operand_count; i++)
		use_field(reader, text_of(formula->operands[i].name));
}

/* `wanted` is how many names there must be, or 0 for any number. */
static const char **read_names(struct reader *reader, const char *key, size_t wanted)
{
	const char **names = member_strings(reader->file, reader->json, key);
	size_t count = 0;

	for (; names && names[count]; count++)
		use_field(reader, text_of(names[count]));
	if (names && (wanted ? count != wanted : !count))
		error_at(reader->file, line_of_key(reader->file, reader->json, key),
			 "'%s' must name %s", key, wanted == 2 ? "two fields" : "a field");
	return names;
}

static void read_task(struct reader *reader)
{
	struct description *file = reader->file;
	struct role *role = reader->role;
	json_t *json = reader->json;
	unsigned line = line_of(file, json);

	role->family = member_copy(file, json, "family");
	role->key = read_names(reader, "key", 0);
	role->key_reused = member_bool(file, json, "key_reused", false);
	role->alias = read_names(reader, "alias", 0);
	role->is_ring = member_bool(file, json, "ring", false);
	role->entity = read_names(reader, "entity", 0);
	role->in_flight = read_names(reader, "in_flight", 1);
	role->fence = read_names(reader, "fence", 2);
	role->producer = read_names(reader, "producer", 0);
	role->ticks = read_names(reader, "ticks", role->kind == ROLE_END ? 2 : 1);
	role->tick_rate = member_unsigned(file, json, "tick_rate", 0);
	role->engine = member_copy(file, json, "engine");
	role->device = member_copy(file, json, "device");
	role->part_of = member_lists(file, json, "part_of", 64);
	role->method = member_copy(file, json, "method");
	use_pattern(reader, role->engine);
	use_pattern(reader, role->device);

	if (!role->key && !(role->kind == ROLE_WAIT && role->alias))
		error_at(file, line,
			 "'key' is missing: the fields that tell one task from another");
	if (!role->engine && role->kind == ROLE_SUBMIT)
		error_at(file, line, "a submit needs 'engine'");
	if (role->kind == ROLE_WAIT && !role->fence && !role->producer)
		error_at(file, line, "a wait needs 'fence' or 'producer'");
	if (role->kind == ROLE_END && role->ticks &&
	    (!role->tick_rate || role->tick_rate > MAX_TICK_RATE))
		error_at(file, line, "'ticks' needs a 'tick_rate' between 1 Hz and 10 GHz");
}

static void read_polls(struct reader *reader)
{
	struct description *file = reader->file;
	struct role *role = reader->role;

	role->sleeps = member_strings(file, reader->json, "sleeps");
	role->period = member_formula(file, reader->json, "period");
	role->window = member_formula(file, reader->json, "window");
	use_formula(reader, role->period);
	use_formula(reader, role->window);
	if (role->sleeps &&
	    (!role->period || role->held || !same_string(role->series.quantity, "load")))
		error_at(file, line_of_key(file, reader->json, "sleeps"),
			 "'sleeps' is for a load that has a 'period', and is not 'held'");
}

static void read_sample(struct reader *reader)
{
	struct series_rule *series = &reader->role->series;

	series_rule_read(reader->file, reader->json, series);
	reader->role->held = member_bool(reader->file, reader->json, "held", !series->is_amount);
	use_pattern(reader, series->name);
	for (const char **engine = series->engines; engine && *engine; engine++)
		use_pattern(reader, *engine);
	for (const struct named_list *label = series->labels; label->name; label++)
		use_pattern(reader, label->values[0]);
	use_formula(reader, series->value);
	use_formula(reader, series->peak);
	for (const struct placeholder *each = series->placeholders; each->field; each++)
		use_field(reader, text_of(each->field));
	read_polls(reader);
}

static void read_event(struct description *file, json_t *json, struct role *role)
{
	const char *name = member_string(file, json, "event");
	struct text event = text_of(empty_if_null(name)), system = { 0 };

	text_take_until(&event, ':', &system);
	role->system = arena_text(catalog_arena(file->catalog), system);
	role->event = arena_text(catalog_arena(file->catalog), event);
	if (name && (!system.size || !event.size))
		error_at(file, line_of_key(file, json, "event"), "'%s' is not system:event", name);
}

static void check_text(struct description *file, json_t *json, const struct role *role)
{
	struct text rest = text_of(role->texts[0]), before, name, type;
	struct buffer known = { 0 };

	while (pattern_take_field(&rest, &before, &name, &type))
		buffer_printf(&known, " %.*s", TEXT_ARGS(name));
	for (const char **text = role->texts; *text; text++)
		check_pattern(file, json, "text", *text, buffer_string(&known));
	for (const char *const *field = role->fields; *field; field++)
		if (word_index(buffer_string(&known), *field) < 0)
			warning_at(file, line_of_key(file, json, "text"),
				   "'text' lacks <%s>, so text traces will not give it", *field);
	buffer_free(&known);
}

static const char *copy_json(struct description *file, const json_t *json)
{
	char *text = json_dumps(json, JSON_COMPACT);
	const char *copy = arena_string(catalog_arena(file->catalog), text);

	free(text);
	return copy;
}

static const struct role *read_role(struct description *file, json_t *json)
{
	struct role *role = arena_alloc(catalog_arena(file->catalog), sizeof(*role));
	struct reader reader = { file, json, role };
	bool is_sample = same_string(json_string_value(json_object_get(json, "role")), "sample");

	if (is_sample ? !expect_object(file, json, "event role",
				       COMMON_KEYS " " SAMPLE_KEYS " " SERIES_RULE_KEYS)
		      : !expect_object(file, json, "event role family", COMMON_KEYS " " TASK_KEYS))
		return NULL;
	role->kind = member_choice(file, json, "role", ROLE_KINDS, ROLE_END);
	role->texts = member_strings(file, json, "text");
	role->live = member_bool(file, json, "live", true);
	role->json = file->builtin ? NULL : copy_json(file, json);
	read_event(file, json, role);
	(is_sample ? read_sample : read_task)(&reader);
	if (role->texts && *role->texts)
		check_text(file, json, role);
	return role;
}

const struct role *role_parse(struct catalog *catalog, struct text json, struct error *error)
{
	struct diagnostics diagnostics = { 0 };
	struct description file = { catalog, &diagnostics, "a stored role", json };
	const struct role *role = json_file_parse(&file) ? read_role(&file, file.json) : NULL;

	json_file_close(&file);
	return diagnostics_finish(&diagnostics, error) < 0 ? NULL : role;
}

bool role_is_like(const struct role *role, const struct role *other)
{
	return role->kind == other->kind && same_string(role->event, other->event) &&
	       same_string(role->series.name, other->series.name);
}

/* A user's role replaces a built-in one. */
static bool is_replaced(const struct roles *roles, const struct role *role)
{
	for (size_t i = 0; i < roles->from_users; i++)
		if (role_is_like(roles->list[i], role))
			return true;
	return false;
}

static bool has_engine(const struct roles *roles, const char *family)
{
	array_each(role, roles->list)
		if ((*role)->engine && same_string((*role)->family, family))
			return true;
	return false;
}

void board_tracepoints_load(struct description *file, json_t *section)
{
	struct roles *roles =
		catalog_section(file->catalog, SECTION, sizeof(*roles), release_roles);
	json_t *array = member_array(file, file->json, SECTION), *json;
	size_t i;

	json_array_foreach(array, i, json) {
		const struct role *role = read_role(file, json);

		if (role && !file->builtin) {
			arrins(roles->list, roles->from_users, role);
			roles->from_users++;
		} else if (role && !is_replaced(roles, role)) {
			arrput(roles->list, role);
		}
	}
	json_array_foreach(array, i, json) {
		const char *family = json_string_value(json_object_get(json, "family"));

		if (family && !has_engine(roles, family))
			warning_at(
				file, line_of_key(file, json, "family"),
				"no role of the family '%s' has an 'engine', so it makes no tasks",
				family);
	}
}
