#include <math.h>

#include "dialect/dialect.h"
#include "source/series_rule.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/role_polls.h"
#include "source/tracepoints/roles.h"
#include "source/tracepoints/roles_gator.h"
#include "source/tracepoints/roles_tasks.h"

_Static_assert((int)ROLE_MAX_FIELDS <= (int)HIT_MAX_FIELDS, "a hit must hold a role's fields");

enum { MAX_SERIES_PER_ROLE = 1024, NUMBER_SIZE = 24 };

struct cast_role {
	const struct role *role;
	struct roles *roles;
	struct wanted_field wanted[ROLE_MAX_FIELDS + 1];
	struct {
		char *key;
		const struct series *value;
	} * series;
};

struct roles {
	struct translator translator;
	const struct outlet *outlet;
	struct catalog *stored; /* owns the roles from the layout */
	struct cast_role *cast; /* stb_ds array */
	struct gator_counter **gator;
	struct role_tasks tasks;
	struct poll *polls; /* stb_ds array */
	struct buffer numbers;
	struct buffer key;
};

static struct roles *roles_of(struct translator *translator)
{
	return container_of(translator, struct roles, translator);
}

static struct text text_of_field(const struct field *field, struct buffer *numbers)
{
	size_t start = numbers->size;

	if (field->type == FIELD_TEXT)
		return field->bytes;
	if (field->type == FIELD_SIGNED)
		buffer_put_signed(numbers, field->signed_number);
	else if (field->type == FIELD_UNSIGNED || field->type == FIELD_HEX)
		buffer_put_decimal(numbers, field->number);
	return text_after(buffer_text(numbers), start);
}

/* Returns false if the event's text is not as the role says. */
static bool read_fields(struct cast_role *cast, const struct hit *hit, struct fields *fields)
{
	struct buffer *numbers = &cast->roles->numbers;

	if (!hit->system && cast->role->texts) {
		for (const char **text = cast->role->texts; *text; text++) {
			struct text line = hit->line;

			fields->count = 0;
			if (pattern_take_row(*text, &line, fields))
				return true;
		}
		return false;
	}
	fields->count = 0;
	/* The fields point into it, so it must not move. */
	numbers->size = 0;
	buffer_reserve(numbers, (size_t)(ROLE_MAX_FIELDS + 1) * NUMBER_SIZE);
	for (size_t i = 0; cast->wanted[i].name; i++)
		fields_set(fields, text_of(cast->wanted[i].name),
			   text_of_field(&hit->fields[i], numbers));
	return true;
}

static const struct series *series_for(struct cast_role *cast, const struct fields *fields)
{
	const struct role *role = cast->role;
	struct roles *roles = cast->roles;
	const struct series *series;
	char *key;

	series_rule_key(&role->series, fields, &roles->key);
	key = (char *)buffer_string(&roles->key);
	series = shget(cast->series, key);
	if (series)
		return series;
	series = series_rule_apply(&role->series, fields, roles->outlet,
				   (struct series){ .method = role->event, .held = role->held });
	if (series && shlen(cast->series) < MAX_SERIES_PER_ROLE)
		shput(cast->series, key, series);
	return series;
}

static struct poll *poll_of(struct roles *roles, const struct series *series)
{
	array_each(poll, roles->polls)
		if (poll->series == series)
			return poll;
	if (arrlen(roles->polls) == MAX_SERIES_PER_ROLE)
		return NULL;
	arrput(roles->polls,
	       ((struct poll){ series, .lost_until_ns = roles->tasks.lost_until_ns }));
	return &arrlast(roles->polls);
}

static void emit_sample(struct cast_role *cast, const struct hit *hit, const struct fields *fields,
			struct sample sample)
{
	const struct role *role = cast->role;
	const struct outlet *outlet = cast->roles->outlet;
	bool sleeps = sample.series &&
		      globs_match(role->sleeps, text_of(empty_if_null(sample.series->engine)));
	double period_ns = sleeps ? fields_evaluate(fields, role->period) : NAN;
	struct poll *poll = period_ns >= 1 ? poll_of(cast->roles, sample.series) : NULL;

	if (poll)
		poll_take(poll, outlet, hit->time_ns, sample, period_ns,
			  role->window ? fields_evaluate(fields, role->window) : NAN);
	else
		outlet_sample(outlet, hit->time_ns,
			      role->series.capped ? sample_capped(sample) : sample);
}

static void take_sample(struct cast_role *cast, const struct hit *hit, const struct fields *fields)
{
	const struct series_rule *series = &cast->role->series;
	struct sample sample = { .begin_ns = TIME_UNKNOWN };
	struct error why;

	/* Fields differ between kernels, and between text and binary: one role for each. */
	for (const char *const *field = cast->role->fields; *field; field++)
		if (!fields_get(fields, text_of(*field)).size)
			return;
	sample.series = series_for(cast, fields);
	sample.value = fields_evaluate(fields, series->value);
	sample.reason = series_rule_placeholder(series, fields);
	if (sample.reason) {
		sample.value = NAN;
	} else if (!isfinite(sample.value)) {
		error_format(&why, "the fields of %s make no figure", cast->role->event);
		sample.reason = why.text;
	} else if (sample.value < series->lowest || sample.value > series->highest) {
		error_format(&why, "%s gave %.10g %s", cast->role->event, sample.value,
			     empty_if_null(series->unit));
		sample.reason = why.text;
		sample.impossible = true;
	}
	sample.value = sample.reason ? NAN : sample.value;
	emit_sample(cast, hit, fields, sample);
}

static void on_hit(void *state, const struct hit *hit)
{
	struct cast_role *cast = state;
	struct fields fields;

	if (!read_fields(cast, hit, &fields))
		outlet_loss(cast->roles->outlet, hit->time_ns, 1,
			    "the text of %s is not in the form that its role expects",
			    cast->role->event);
	else if (cast->role->kind == ROLE_SAMPLE)
		take_sample(cast, hit, &fields);
	else
		role_tasks_handle(&cast->roles->tasks, cast->role, hit, &fields);
}

static void lose(struct translator *translator, int64_t to_ns)
{
	struct roles *roles = roles_of(translator);

	role_tasks_lose(&roles->tasks, to_ns);
	array_each(poll, roles->polls)
		poll->lost_until_ns = roles->tasks.lost_until_ns;
}

static void advance(struct translator *translator, int64_t time_ns)
{
	struct roles *roles = roles_of(translator);

	array_each(poll, roles->polls)
		poll_advance(poll, roles->outlet, time_ns);
}

static void close_roles(struct translator *translator)
{
	struct roles *roles = roles_of(translator);

	array_each(cast, roles->cast)
		shfree(cast->series);
	arrfree(roles->cast);
	catalog_free(roles->stored);
	gator_counters_close(roles->gator);
	role_tasks_free(&roles->tasks);
	arrfree(roles->polls);
	buffer_free(&roles->numbers);
	buffer_free(&roles->key);
	free(roles);
}

static void subscribe(struct router *router, struct cast_role *cast)
{
	const struct role *role = cast->role;

	for (size_t i = 0; role->fields[i]; i++)
		cast->wanted[i].name = role->fields[i];
	sh_new_strdup(cast->series);
	router_subscribe(router, (struct subscription){ role->event, cast->wanted, on_hit, cast });
}

void roles_store(const struct catalog *catalog, struct buffer *layout)
{
	const struct role **declared = catalog_roles(catalog);

	array_each(role, declared)
		if ((*role)->json)
			layout_put(layout, LAYOUT_ROLE, text_of(""), text_of((*role)->json));
	gator_counters_store(catalog, layout);
}

static bool is_replaced(const struct role **declared, const struct role *role)
{
	array_each(other, declared)
		if (!role->json && (*other)->json && role_is_like(*other, role))
			return true;
	return false;
}

bool roles_want_live(const struct catalog *catalog, struct text name)
{
	const struct role **declared = catalog_roles(catalog);
	struct text system = { 0 };

	text_take_until(&name, ':', &system);
	array_each(role, declared)
		if ((*role)->live && text_is(name, (*role)->event) &&
		    (!(*role)->system || text_is(system, (*role)->system)) &&
		    !is_replaced(declared, *role))
			return true;
	return false;
}

/* The first `stronger` roles of the cast replace those like them. */
static void add_role(struct roles *roles, const struct role *role, size_t stronger)
{
	for (size_t i = 0; i < stronger; i++)
		if (role_is_like(roles->cast[i].role, role))
			return;
	arrput(roles->cast, ((struct cast_role){ role, roles }));
}

static void add_declared(struct roles *roles, const struct catalog *catalog, bool from_users)
{
	const struct role **declared = catalog_roles(catalog);
	size_t stronger = arrlenu(roles->cast);

	array_each(role, declared)
		if (from_users == ((*role)->json != NULL))
			add_role(roles, *role, stronger);
}

static void add_stored(struct roles *roles, struct cursor layout)
{
	size_t stronger = arrlenu(roles->cast), count = 0;
	struct error error;

	for (struct text json; layout_take(&layout, LAYOUT_ROLE, &json);) {
		const struct role *role;

		if (count++ == MAX_STORED_ROLES) {
			outlet_loss(roles->outlet, TIME_UNKNOWN, 0,
				    "stored roles past the limit of %d", MAX_STORED_ROLES);
			return;
		}
		role = role_parse(roles->stored, json, &error);
		if (role)
			add_role(roles, role, stronger);
		else
			outlet_loss(roles->outlet, TIME_UNKNOWN, 0, "%s", error.text);
	}
}

void roles_subscribe(struct router *router)
{
	struct catalog *catalog = router->context->catalog;
	struct roles *roles = xcalloc(1, sizeof(*roles));
	struct error error;

	roles->translator =
		(struct translator){ .lose = lose, .advance = advance, .close = close_roles };
	roles->outlet = router->outlet;
	router_keep(router, &roles->translator);
	if (!catalog)
		return;
	if (dialect_load_board(catalog, NULL, "tracepoints", &error) < 0 ||
	    dialect_load_board(catalog, NULL, "gpu_drivers", &error) < 0)
		outlet_note(router->outlet, "%s", error.text);
	role_tasks_open(&roles->tasks, router);
	roles->stored = catalog_new();
	add_declared(roles, catalog, true);
	add_stored(roles, (struct cursor){ router->layout });
	add_declared(roles, catalog, false);
	array_each(cast, roles->cast)
		subscribe(router, cast);
	roles->gator = gator_counters_open(router);
}
