/* A C header for an EventProvider, named as NVIDIA's generated ones are. */
#include <strings.h>

#include "dialect/description.h"
#include "output/codegen/emitter_header.h"

#define C_KEYWORDS                                                                                 \
	"auto break case char const continue default do double else enum extern float for goto "   \
	"if inline int long register restrict return short signed sizeof static struct switch "    \
	"typedef union unsigned void volatile while asm typeof bool true false _Bool"

#define OWN_NAMES                                                                                  \
	"events_h event_union num_event_types schema_version event_provider_name "                 \
	"num_custom_filter_flags"

static int check_identifier(const char *what, const char *name, struct error *error)
{
	if (!is_c_identifier(name) || word_index(C_KEYWORDS, name) >= 0)
		return error_set(error, "the %s '%s' cannot be a name in C", what, name);
	return 0;
}

static int check_fields(const struct provider_event *event, struct error *error)
{
	for (size_t i = 0; i < event->field_count; i++) {
		if (check_identifier("field", event->fields[i].name, error) < 0)
			return -1;
		for (size_t earlier = 0; earlier < i; earlier++)
			if (strcmp(event->fields[earlier].name, event->fields[i].name) == 0)
				return error_set(error, "'%s' has two fields named '%s'",
						 event->name, event->fields[i].name);
	}
	return 0;
}

/* Macros are in upper case, so names must differ in more than case. */
static bool is_taken(const struct provider *provider, size_t index)
{
	const char *name = provider->events[index].name;
	struct text rest = text_of(OWN_NAMES), own;

	while (text_take_word(&rest, &own))
		if (text_is_any_case(own, name))
			return true;
	while (index--)
		if (strcasecmp(provider->events[index].name, name) == 0)
			return true;
	return false;
}

static int check_names(const struct provider *provider, struct error *error)
{
	if ((*provider->struct_prefix &&
	     check_identifier("StructPrefix", provider->struct_prefix, error) < 0) ||
	    (*provider->macro_prefix &&
	     check_identifier("MacroPrefix", provider->macro_prefix, error) < 0))
		return -1;
	for (size_t i = 0; i < provider->event_count; i++) {
		const struct provider_event *event = &provider->events[i];

		if (check_identifier("event type", event->name, error) < 0 ||
		    check_fields(event, error) < 0)
			return -1;
		if (is_taken(provider, i))
			return error_set(error, "the event type's name '%s' is already taken",
					 event->name);
	}
	return 0;
}

static void put_define(struct buffer *out, const struct provider *provider, const char *name)
{
	buffer_printf(out, "#define %s", provider->macro_prefix);
	put_upper_case(out, name);
	buffer_putc(out, ' ');
}

static void put_constants(struct buffer *out, const struct provider *provider)
{
	uint64_t version;

	put_define(out, provider, "event_provider_name");
	put_c_string(out, provider->name);
	buffer_putc(out, '\n');
	put_define(out, provider, "schema_version");
	if (text_to_u64(text_of(provider->version), &version))
		buffer_put_decimal(out, version);
	else
		put_c_string(out, provider->version);
	buffer_putc(out, '\n');
	put_define(out, provider, "num_custom_filter_flags");
	buffer_puts(out, "0\n");
	put_define(out, provider, "num_event_types");
	buffer_printf(out, "%zu\n\n", provider->event_count);
	for (size_t i = 0; i < provider->event_count; i++) {
		put_define(out, provider, provider->events[i].name);
		buffer_printf(out, "%zu\n", i);
	}
}

static void put_struct(struct buffer *out, const struct provider *provider,
		       const struct provider_event *event)
{
	buffer_putc(out, '\n');
	if (*event->comment) {
		put_c_comment(out, event->comment);
		buffer_putc(out, '\n');
	}
	buffer_printf(out, "struct %s%s {\n", provider->struct_prefix, event->name);
	for (size_t i = 0; i < event->field_count; i++) {
		const struct provider_field *field = &event->fields[i];

		buffer_printf(out, "\t%s %s;%s", field->type, field->name,
			      *field->comment ? " " : "");
		if (*field->comment)
			put_c_comment(out, field->comment);
		buffer_putc(out, '\n');
	}
	buffer_puts(out, "} __attribute__((packed));\n");
}

/* C has no empty struct, so an event without fields has only its id. */
static void put_structs(struct buffer *out, const struct provider *provider)
{
	struct buffer members = { 0 };

	for (size_t i = 0; i < provider->event_count; i++) {
		const struct provider_event *event = &provider->events[i];

		if (!event->field_count)
			continue;
		put_struct(out, provider, event);
		buffer_printf(&members, "\tstruct %s%s %s;\n", provider->struct_prefix, event->name,
			      event->name);
	}
	if (members.size)
		buffer_printf(out, "\nunion %sevent_union {\n%s};\n", provider->struct_prefix,
			      buffer_string(&members));
	buffer_free(&members);
}

int write_provider_header(struct buffer *out, const struct provider *provider, struct error *error)
{
	if (check_names(provider, error) < 0 || check_emitter_names(provider, error) < 0)
		return -1;
	buffer_printf(out,
		      "/* Written by `socscope gen`: edit the description, not this file. */\n"
		      "#ifndef %sEVENTS_H\n#define %sEVENTS_H\n\n#include <stdint.h>\n\n",
		      provider->macro_prefix, provider->macro_prefix);
	put_constants(out, provider);
	put_structs(out, provider);
	put_emitter(out, provider);
	buffer_puts(out, "\n#endif\n");
	return 0;
}
