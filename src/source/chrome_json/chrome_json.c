/* The JSON traces of Chrome, and of the many programs that write for its viewer. */
#include "source/chrome_json/parser.h"
#include "source/translated/decoder.h"

#define HEAD_SIZE MIB

static bool take_mark(struct text *rest, const char *mark)
{
	*rest = text_trim(*rest);
	return text_take(rest, mark);
}

/* Other parts of the object may come before its events, and be longer than any head. */
static bool starts_with_a_known_key(struct text rest)
{
	static const char *const keys[] = { "metadata\"",    "systemTraceEvents\"",
					    "stackFrames\"", "displayTimeUnit\"",
					    "otherData\"",   "schemaVersion\"" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_starts(rest, keys[i]))
			return true;
	return false;
}

/* Returns where the JSON starts, which may be below a title; or NULL. */
static const char *find_start(struct text head, bool whole, enum json_form *form)
{
	/* Blanks at the end are passed over once, and not for each line. */
	const char *end = text_end(text_trim(head));

	for (struct text lines = head, line; text_take_line(&lines, &line) && line.data < end;) {
		struct text rest = text_between(line.data, end);
		bool in_array;

		/* A page may have a trace of this kind beside its kernel trace. */
		if (text_starts(text_trim(line), "<"))
			return NULL;
		if (!text_starts(text_trim(line), "[") && !text_starts(text_trim(line), "{"))
			continue;
		in_array = take_mark(&rest, "[");
		if (!take_mark(&rest, "{") || !(take_mark(&rest, "\"") || take_mark(&rest, "}")))
			continue;
		*form = FORM_OBJECT;
		if (!in_array && !whole && head.size > KIB && starts_with_a_known_key(rest))
			return line.data;
		rest = text_between(line.data, end);
		*form = in_array			     ? FORM_ARRAY
			: text_find(rest, "\"traceEvents\"") ? FORM_OBJECT
							     : FORM_BARE;
		return *form == FORM_OBJECT || text_find(rest, "\"ph\"") ? line.data : NULL;
	}
	return NULL;
}

static bool recognise(struct text head, bool whole)
{
	enum json_form form;

	return find_start(head, whole, &form);
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct text file = input_peek(input, HEAD_SIZE), head = text_without_bom(file);
	enum json_form form = FORM_OBJECT;
	const char *start = find_start(head, head.size < HEAD_SIZE - KIB, &form) ?: head.data;
	struct json_extras extras = { 0 };
	struct importer *importer;
	struct translation *translation = translation_new(context, input, "chrome_json");

	input_skip(input, head.size ? start - file.data : 0);
	if (json_trace_parse(input, form, translation, &extras, error) < 0 ||
	    translation_check(translation, error) < 0) {
		input_close(extras.kernel_trace);
		translation_free(translation);
		return NULL;
	}
	importer = translation_importer(translation, extras.clock ?: "unnamed");
	importer->enclosure = extras.kernel_trace;
	return importer;
}

const struct source chrome_json_source = {
	.name = "chrome_json",
	.summary = "traces in Chrome's JSON: spans, counters and stack samples",
	.validation = "real traces of Chrome, beside Perfetto's trace processor",
	.file_kinds = "Chrome JSON traces",
	.what_to_record = "record categories that have slices or counters: events of the phases X, "
			  "B and E, b and e, or C",
	.recognise = recognise,
	.import = import,
	.decode = translated_decode,
};
