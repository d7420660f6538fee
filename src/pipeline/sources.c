#include "pipeline/sources.h"
#include "pipeline/unknown_file.h"

#define TEXT_HEAD_SIZE MIB
#define LONG_HEAD_SIZE (32 * MIB)

/*
 * Perfetto's and Chrome's files may hold a kernel's text, so they come before ftrace. Stacks come
 * after it, since they stand in for its switches if it has none.
 */
static const struct source *const sources[] = {
	&capture_source,    &clocks_source,	 &eventlib_source,   &emit_source,
	&perfetto_source,   &chrome_json_source, &ftrace_source,     &stacks_source,
	&ttrace_source,	    &mali_gpu_source,	 &mali_video_source, &perf_source,
	&adreno_source,	    &files_source,	 &fdinfo_source,     &gstreamer_source,
	&tegrastats_source, &perf_stat_source,	 &perf_data_source,  &kernel_log_source,
};

const struct source *source_at(size_t index)
{
	return index < ARRAY_SIZE(sources) ? sources[index] : NULL;
}

const struct source *source_named(const char *name)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++)
		if (strcmp(source->name, name) == 0)
			break;
	return source;
}

static const struct source *recognise(struct input *input, size_t head_size)
{
	struct text head = input_peek(input, head_size);
	struct text text = input_peek_text(input, head_size);
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++)
		if ((source->magic && text_starts(head, source->magic)) ||
		    (source->recognise && source->recognise(text, head.size < head_size)))
			break;
	return source;
}

static bool holds_a_magic(struct text head)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++)
		if (source->magic && text_find(head, source->magic))
			return true;
	return false;
}

static const char *why_unknown(struct text head)
{
	if (!text_trim(head).size)
		return "the file is empty";
	if (text_wrapping(head))
		return text_wrapping(head);
	if (unknown_file_advice(head))
		return unknown_file_advice(head);
	if (text_find(head, "\x89MCAP0\r\r\n"))
		return "a terminal has changed this capture's line ends: use ssh without -t";
	if (holds_a_magic(head))
		return "other text, such as a login banner, comes before the data: remove it";
	if (text_until_nul(head).size == head.size && text_has_cr_lines(head))
		return CR_LINES_ADVICE;
	if (text_until_nul(head).size == head.size && text_find(head, "\xc2\xa0"))
		return "unknown kind of file, "
		       "with no-break spaces as from a web page: replace them";
	return text_until_nul(head).size == head.size
		       ? "unknown kind of file: text, but no trace or log that socscope reads"
		       : "unknown kind of file: binary data, but no trace that socscope reads";
}

const struct source *source_for_input(struct input *input, struct error *error)
{
	/* A capture in a live pipe is known by its magic; waiting for more would hold it up. */
	const struct source *source = recognise(input, 8);
	const char *advice = source ? NULL : archive_advice(input_peek(input, KIB));

	/* The text of a file inside an archive might be recognised, so those are ruled out first.
	 */
	if (!source && !advice)
		source = recognise(input, TEXT_HEAD_SIZE);
	/* A systrace page has its viewer first. */
	if (!source && !advice && text_is_html(input_peek(input, KIB)) &&
	    ftrace_source.recognise(input_peek_text(input, LONG_HEAD_SIZE), false))
		source = &ftrace_source;
	/* In a long kernel log, a Timed Trace dump may lie further on. */
	if (source == &kernel_log_source &&
	    ttrace_source.recognise(input_peek_text(input, LONG_HEAD_SIZE), false))
		source = &ttrace_source;
	if (source || input_check(input, error) < 0)
		return source;
	if (!advice)
		advice = input_damage(input) ?: why_unknown(input_peek_text(input, 4 * KIB));
	error_format(error, "%s: %s", input_name(input), advice);
	return NULL;
}
