#include "dialect/event_provider.h"
#include "dialect/json_file.h"

enum { MAX_EVENTS = 4096, MAX_FIELDS = 256, MAX_ENGINES = 64 };

static const struct provider_field types[] = {
	{ .type = "uint8_t", .size = 1, .format = "%u" },
	{ .type = "uint16_t", .size = 2, .format = "%u" },
	{ .type = "uint32_t", .size = 4, .format = "%u" },
	{ .type = "uint64_t", .size = 8, .format = "%llu" },
	{ .type = "int8_t", .size = 1, .format = "%d", .is_signed = true },
	{ .type = "int16_t", .size = 2, .format = "%d", .is_signed = true },
	{ .type = "int32_t", .size = 4, .format = "%d", .is_signed = true },
	{ .type = "int64_t", .size = 8, .format = "%lld", .is_signed = true },
	{ .type = "float", .size = 4, .format = "%g", .is_real = true },
	{ .type = "double", .size = 8, .format = "%g", .is_real = true },
};

struct reader {
	struct description *file;
	struct provider *provider;
};

static const char *copy(struct reader *reader, json_t *object, const char *key,
			const char *fallback)
{
	const char *value = member_string(reader->file, object, key);

	return value ? arena_string(&reader->provider->arena, value) : fallback;
}

static const char *read_name(struct reader *reader, json_t *object, const char *key)
{
	const char *name = copy(reader, object, key, NULL);

	if (name && (*name || strcmp(key, "Name") == 0) && !is_c_identifier(name))
		warning_at(reader->file, line_of_key(reader->file, object, key),
			   "%s '%s' is not a C identifier, so `gen` cannot use it", key, name);
	return empty_if_null(name);
}

/* Whether printf would show a value of the field's type rightly. */
static bool format_fits(const struct provider_field *field)
{
	const char *at = field->format;
	size_t longs;

	if (*at++ != '%')
		return false;
	at += strspn(at, "#0123456789-+ .");
	at += strspn(at, "h");
	longs = strspn(at, "lj");
	at += longs;
	if (strlen(at) != 1)
		return false;
	if (field->is_real)
		return strchr("aAeEfFgG", *at);
	return strchr(field->is_signed ? "dixX" : "uoxX", *at) && !longs == (field->size < 8);
}

static void read_field(struct reader *reader, json_t *json, struct provider_field *field)
{
	struct description *file = reader->file;
	const char *type, *usual_format;

	*field = (struct provider_field){ .name = "" };
	if (!expect_object(file, json, "Name Type", "Comment Format"))
		return;
	type = member_string(file, json, "Type");
	for (size_t i = 0; type && i < ARRAY_SIZE(types); i++)
		if (strcmp(types[i].type, type) == 0)
			*field = types[i];
	field->name = read_name(reader, json, "Name");
	if (!field->size) {
		if (type)
			error_at(file, line_of_key(file, json, "Type"),
				 "unknown Type '%s': use uintN_t or intN_t with N of 8, 16, 32 or "
				 "64, float or double",
				 type);
		return;
	}
	usual_format = field->format;
	field->comment = copy(reader, json, "Comment", "");
	field->format = copy(reader, json, "Format", usual_format);
	field->is_hex = !field->is_real && (text_ends(text_of(field->format), "x") ||
					    text_ends(text_of(field->format), "X"));
	if (!format_fits(field))
		warning_at(file, line_of_key(file, json, "Format"),
			   "Format '%s' does not fit %s, the Type of '%s'; '%s' would",
			   field->format, field->type, field->name, usual_format);
}

static void read_event(struct reader *reader, json_t *json, struct provider_event *event)
{
	struct description *file = reader->file;
	json_t *fields;

	event->name = "";
	if (!expect_object(file, json, "Name", "Comment Fields"))
		return;
	event->name = read_name(reader, json, "Name");
	event->comment = copy(reader, json, "Comment", "");
	fields = member_array(file, json, "Fields");
	if (json_array_size(fields) > MAX_FIELDS) {
		error_at(file, line_of(file, fields), "more than the limit of %d fields",
			 MAX_FIELDS);
		return;
	}
	event->field_count = json_array_size(fields);
	event->fields =
		arena_alloc(&reader->provider->arena, event->field_count * sizeof(*event->fields));
	for (size_t i = 0; i < event->field_count; i++) {
		struct provider_field *field = &event->fields[i];

		read_field(reader, json_array_get(fields, i), field);
		field->offset = event->size;
		event->size += field->size;
		for (size_t earlier = 0; *field->name && earlier < i; earlier++) {
			if (strcmp(event->fields[earlier].name, field->name) == 0) {
				warning_at(
					file, line_of_key(file, json_array_get(fields, i), "Name"),
					"duplicate field '%s' in '%s'", field->name, event->name);
				break;
			}
		}
	}
}

static const struct provider_event *find_event(const struct provider *provider, const char *name)
{
	for (size_t i = 0; i < provider->event_count; i++)
		if (strcmp(provider->events[i].name, name) == 0)
			return &provider->events[i];
	return NULL;
}

static void check_partner(struct reader *reader, json_t *json, const char *name, const char *suffix,
			  const char *partner_suffix)
{
	char *partner;

	if (!text_ends(text_of(name), suffix))
		return;
	partner = xasprintf("%.*s%s", (int)(strlen(name) - strlen(suffix)), name, partner_suffix);
	if (!find_event(reader->provider, partner))
		warning_at(reader->file, line_of_key(reader->file, json, "Name"),
			   "'%s' has no '%s' to pair with", name, partner);
	free(partner);
}

static void read_events(struct reader *reader, json_t *events)
{
	struct provider *provider = reader->provider;
	json_t *json;
	size_t i;

	if (json_array_size(events) > MAX_EVENTS) {
		error_at(reader->file, line_of(reader->file, events),
			 "more than the limit of %d event types", MAX_EVENTS);
		return;
	}
	provider->event_count = json_array_size(events);
	provider->events =
		arena_alloc(&provider->arena, provider->event_count * sizeof(*provider->events));
	json_array_foreach(events, i, json)
		read_event(reader, json, &provider->events[i]);
	json_array_foreach(events, i, json) {
		const char *name = provider->events[i].name;

		check_partner(reader, json, name, "_begin", "_end");
		check_partner(reader, json, name, "_end", "_begin");
	}
}

static void read_engines(struct reader *reader, json_t *names)
{
	struct provider *provider = reader->provider;
	json_t *name;
	size_t i;

	if (json_array_size(names) > MAX_ENGINES) {
		error_at(reader->file, line_of(reader->file, names),
			 "more than the limit of %d engines", MAX_ENGINES);
		return;
	}
	provider->engines = arena_alloc(&provider->arena, json_array_size(names) * sizeof(char *));
	json_array_foreach(names, i, name) {
		if (json_is_string(name) && is_c_identifier(json_string_value(name)))
			provider->engines[provider->engine_count++] =
				arena_string(&provider->arena, json_string_value(name));
		else
			error_at(reader->file, line_of(reader->file, names),
				 "entry %zu of Engines must be a string that is a C identifier",
				 i + 1);
	}
}

static struct provider *provider_read(struct description *file)
{
	struct provider *provider = xcalloc(1, sizeof(*provider));
	struct reader reader = { file, provider };
	json_t *json = file->json, *version = json_object_get(json, "Version");

	if (!expect_object(file, json, "EventTypes",
			   "Type Version EventProviderDomain EventProviderName StructPrefix "
			   "MacroPrefix Copyright Comment Filtering Engines"))
		return provider;
	member_choice(file, json, "Type", "EventProvider", 0);
	provider->name = copy(&reader, json, "EventProviderName", "");
	member_string(file, json, "EventProviderDomain"); /* only checked */
	provider->version = json_is_integer(version)
				    ? arena_printf(&provider->arena, "%" JSON_INTEGER_FORMAT,
						   json_integer_value(version))
				    : copy(&reader, json, "Version", "");
	provider->struct_prefix = read_name(&reader, json, "StructPrefix");
	provider->macro_prefix = read_name(&reader, json, "MacroPrefix");
	provider->json = (struct text){ arena_text(&provider->arena, file->text), file->text.size };
	read_events(&reader, member_array(file, json, "EventTypes"));
	read_engines(&reader, member_array(file, json, "Engines"));
	return provider;
}

struct provider *provider_parse(struct text json, const char *origin, struct error *error)
{
	struct diagnostics diagnostics = { 0 };
	struct description file = { .diagnostics = &diagnostics,
				    .path = origin,
				    .text = text_without_bom(json) };
	struct provider *provider = NULL;

	if (json_file_parse(&file))
		provider = provider_read(&file);
	json_file_close(&file);
	if (diagnostics_finish(&diagnostics, error) == 0)
		return provider;
	provider_free(provider);
	return NULL;
}

void event_provider_load(struct description *file)
{
	struct provider *provider = provider_read(file);
	json_t *events = json_object_get(file->json, "EventTypes");

	provider->path = file->path;
	catalog_add_provider(file->catalog, provider);
	for (size_t i = 0; i < provider->event_count; i++) {
		const struct provider_event *event = &provider->events[i];
		struct item item = { event->name,
				     ITEM_EVENT,
				     CLASS_INCIDENT,
				     "eventlib",
				     *provider->name ? provider->name : NULL,
				     event->comment,
				     .has_code = true,
				     .code = i };

		description_add(file, line_of_key(file, json_array_get(events, i), "Name"), &item);
	}
}
