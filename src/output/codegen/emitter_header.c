/* Typed wrappers around libsocscope-emit's single function for events. */
#include <strings.h>

#include "output/codegen/emitter_header.h"
#include "socscope/ring_file.h"

#define OWN_PREFIX "socscope_"
#define ENGINE_PREFIX "engine_"

static bool engine_is_taken(const struct provider *provider, size_t index)
{
	const char *name = provider->engines[index];

	for (size_t i = 0; i < provider->event_count; i++)
		if (text_starts_any_case(text_of(provider->events[i].name), ENGINE_PREFIX) &&
		    strcasecmp(provider->events[i].name + strlen(ENGINE_PREFIX), name) == 0)
			return true;
	while (index--)
		if (strcasecmp(provider->engines[index], name) == 0)
			return true;
	return false;
}

int check_emitter_names(const struct provider *provider, struct error *error)
{
	for (size_t i = 0; i < provider->engine_count; i++)
		if (engine_is_taken(provider, i))
			return error_set(error, "the engine's name '%s' is already taken",
					 provider->engines[i]);
	for (size_t i = 0; i < provider->event_count; i++) {
		const struct provider_event *event = &provider->events[i];

		for (size_t field = 0; field < event->field_count; field++)
			if (text_starts(text_of(event->fields[field].name), OWN_PREFIX))
				return error_set(error,
						 "the field '%s' may not start with " OWN_PREFIX,
						 event->fields[field].name);
	}
	return 0;
}

static void put_engines(struct buffer *out, const struct provider *provider)
{
	for (size_t i = 0; i < provider->engine_count; i++) {
		buffer_printf(out, "%s#define %s", i ? "" : "\n", provider->macro_prefix);
		put_upper_case(out, ENGINE_PREFIX);
		put_upper_case(out, provider->engines[i]);
		buffer_printf(out, " %zu\n", i);
	}
}

static void put_schema(struct buffer *out, const struct provider *provider)
{
	struct text rest = provider->json, line;
	struct buffer trimmed = { 0 };

	buffer_printf(out,
		      "\n__extension__ static struct socscope_provider %s" OWN_PREFIX
		      "provider __attribute__((unused)) = {",
		      provider->struct_prefix);
	while (text_take_line(&rest, &line)) {
		trimmed.size = 0;
		buffer_put_text(&trimmed, text_trim(line));
		buffer_puts(out, "\n\t");
		put_c_string(out, buffer_string(&trimmed));
	}
	buffer_puts(out, ",\n\t0\n};\n");
	buffer_free(&trimmed);
}

static void put_function(struct buffer *out, const struct provider *provider, size_t type)
{
	const struct provider_event *event = &provider->events[type];
	const char *prefix = provider->struct_prefix;

	buffer_printf(out, "\nstatic inline void %semit_%s(", prefix, event->name);
	for (size_t i = 0; i < event->field_count; i++)
		buffer_printf(out, "%s%s %s", i ? ", " : "", event->fields[i].type,
			      event->fields[i].name);
	buffer_puts(out, event->field_count ? ")\n{\n" : "void)\n{\n");
	if (event->field_count) {
		buffer_printf(out, "\tstruct %s%s " OWN_PREFIX "fields = { ", prefix, event->name);
		for (size_t i = 0; i < event->field_count; i++)
			buffer_printf(out, "%s%s", i ? ", " : "", event->fields[i].name);
		buffer_puts(out, " };\n\n");
	}
	buffer_printf(out, "\tsocscope_emit(&%s" OWN_PREFIX "provider, %zu, %s);\n}\n", prefix,
		      type,
		      event->field_count ? "&" OWN_PREFIX "fields, sizeof(" OWN_PREFIX "fields)"
					 : "NULL, 0");
}

void put_emitter(struct buffer *out, const struct provider *provider)
{
	put_engines(out, provider);
	if (provider->json.size > RING_FILE_MAX_SCHEMA) {
		buffer_printf(out, "\n/* No emit functions: the description is above %d KiB. */\n",
			      RING_FILE_MAX_SCHEMA / 1024);
		return;
	}
	buffer_puts(out, "\n/* The rest needs libsocscope-emit: pkg-config socscope-emit. */\n"
			 "#if __has_include(<socscope/emit.h>)\n#include <socscope/emit.h>\n");
	put_schema(out, provider);
	for (size_t type = 0; type < provider->event_count; type++)
		put_function(out, provider, type);
	buffer_puts(out, "\n#endif\n");
}
