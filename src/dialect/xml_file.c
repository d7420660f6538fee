#include <expat.h>

#include "dialect/xml_file.h"

struct parser {
	XML_Parser expat;
	struct description *file;
	struct arena *arena;
	unsigned skipped_lines, depth;
	struct element *top, *open, **tail;
	struct buffer characters; /* since the last start tag */
};

static unsigned current_line(const struct parser *parser)
{
	return parser->skipped_lines + XML_GetCurrentLineNumber(parser->expat);
}

static void start_element(void *data, const char *name, const char **pairs)
{
	struct parser *parser = data;
	struct element *element = arena_alloc(parser->arena, sizeof(*element));
	size_t count = XML_GetSpecifiedAttributeCount(parser->expat) / 2;
	struct attribute *attributes =
		arena_alloc(parser->arena, (count + 1) * sizeof(*attributes));

	for (size_t i = 0; i < count; i++)
		attributes[i] = (struct attribute){ arena_string(parser->arena, pairs[2 * i]),
						    arena_string(parser->arena, pairs[2 * i + 1]) };
	*element = (struct element){ arena_string(parser->arena, name), attributes,
				     current_line(parser), parser->open };
	*parser->tail = parser->open = element;
	parser->tail = &element->children;
	parser->characters.size = 0;
	if (parser->depth++ > XML_MAX_DEPTH) {
		error_at(parser->file, element->line, "nested deeper than the limit of %d levels",
			 XML_MAX_DEPTH);
		XML_StopParser(parser->expat, false);
	}
}

/* Closes the words up, in place. */
static const char *take_words(struct parser *parser)
{
	struct text rest = buffer_text(&parser->characters), word;
	char *words = parser->characters.data;
	size_t size = 0;

	while (text_take_word(&rest, &word)) {
		if (size)
			words[size++] = ' ';
		memmove(words + size, word.data, word.size);
		size += word.size;
	}
	return size ? arena_text(parser->arena, (struct text){ words, size }) : NULL;
}

static void end_element(void *data, const char *name)
{
	struct parser *parser = data;

	if (!parser->open->children)
		parser->open->text = take_words(parser);
	parser->tail = &parser->open->next;
	parser->open = parser->open->parent;
	parser->depth--;
}

static void add_text(void *data, const char *characters, int size)
{
	struct parser *parser = data;
	struct text text = text_trim((struct text){ characters, size });

	buffer_put(&parser->characters, characters, size);
	if (parser->depth == 1 && text.size) {
		error_at(parser->file, current_line(parser), "text outside any element: '%.*s'",
			 TEXT_ARGS(text_head(text, 40)));
		XML_StopParser(parser->expat, false);
	}
}

static bool feed(struct parser *parser, struct text text, bool last)
{
	return XML_Parse(parser->expat, text.data, text.size, last) == XML_STATUS_OK;
}

static void report(struct parser *parser)
{
	enum XML_Error code = XML_GetErrorCode(parser->expat);
	const char *doctype = text_find(parser->file->text, "<!DOCTYPE");
	unsigned line = current_line(parser);

	if (code == XML_ERROR_ABORTED)
		return;
	if (doctype && description_line(parser->file, doctype) == line)
		error_at(parser->file, line, "a description cannot have a DOCTYPE: remove it");
	else if (code == XML_ERROR_TAG_MISMATCH && parser->depth > 1)
		error_at(parser->file, line, "not valid XML: <%s> of line %u is not closed",
			 parser->open->name, parser->open->line);
	else
		error_at(parser->file, line, "not valid XML: %s", XML_ErrorString(code));
}

const struct element *xml_file_parse(struct description *file, struct arena *arena)
{
	struct parser parser = { XML_ParserCreate(NULL), file, arena, .tail = &parser.top };
	struct text body = text_trim(file->text), declaration = { 0 };
	const char *end = text_starts(body, "<?xml ") ? text_find(body, "?>") : NULL;
	bool parsed;

	if (!parser.expat)
		out_of_memory();
	parser.skipped_lines = description_line(file, body.data) - 1;
	if (end) {
		declaration = text_between(body.data, end + 2);
		body = text_after(body, declaration.size);
	}
	XML_SetUserData(parser.expat, &parser);
	XML_SetElementHandler(parser.expat, start_element, end_element);
	XML_SetCharacterDataHandler(parser.expat, add_text);
	parsed = feed(&parser, declaration, false) && feed(&parser, text_of("<file>"), false) &&
		 feed(&parser, body, false) && feed(&parser, text_of("</file>"), true);
	if (!parsed)
		report(&parser);
	XML_ParserFree(parser.expat);
	buffer_free(&parser.characters);
	return parsed ? parser.top : NULL;
}

bool element_is(const struct element *element, const char *name)
{
	return strcmp(element->name, name) == 0;
}

const char *element_attribute(const struct element *element, const char *key)
{
	return attribute_value(element->attributes, key);
}

const char *element_require(struct description *file, const struct element *element,
			    const char *key)
{
	const char *value = element_attribute(element, key);

	if (!value)
		error_at(file, element->line, "<%s> lacks '%s'", element->name, key);
	return value;
}

uint64_t element_unsigned(struct description *file, const struct element *element, const char *key,
			  uint64_t fallback)
{
	const char *value = element_attribute(element, key);
	uint64_t number;

	if (!value)
		return fallback;
	if (text_to_u64(text_trim(text_of(value)), &number))
		return number;
	error_at(file, element->line, "%s '%s' is not a number of up to 64 bits", key, value);
	return fallback;
}
