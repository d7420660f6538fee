#include "source/ftrace/text/systrace.h"
#include "source/ftrace/text/line.h"

#define BLOCK_END "</script>"
#define SCAN_SIZE (64 * KIB)
#define MAX_PROCESSES_SIZE MIB

enum { MAX_OPENER_SIZE = 256 };

/* The viewer quotes these too, but never as a line of their own. */
static bool is_opener(struct text line)
{
	line = text_trim(line);
	return text_is(line, "var linuxPerfData = \"\\") ||
	       (text_starts(line, "<script class=\"trace-data\"") && text_ends(line, ">") &&
		!text_find(line, BLOCK_END));
}

/* Takes all up to the end of the first opener. The first line may lack its start. */
static bool take_past_opener(struct text *rest)
{
	struct text line;

	text_take_line(rest, &line);
	while (text_take_line(rest, &line))
		if (rest->size && line.size < MAX_OPENER_SIZE && is_opener(line))
			return true;
	return false;
}

bool systrace_recognise(struct text head)
{
	return text_is_html(head) &&
	       (text_find(head, "<title>Android System Trace</title>") || take_past_opener(&head));
}

/* Not by lines, since those of the viewer and of JSON have no bound. */
static bool skip_to_block(struct input *input)
{
	for (;;) {
		struct text window = input_peek(input, SCAN_SIZE), rest = window;

		if (take_past_opener(&rest)) {
			input_skip(input, window.size - rest.size);
			return true;
		}
		if (window.size < SCAN_SIZE)
			return false;
		input_skip(input, SCAN_SIZE - 2 * MAX_OPENER_SIZE);
	}
}

/* Old pages hold the trace as a string of JavaScript. Returns whether the line ends its block. */
static bool unquote(struct text *line)
{
	const char *end = text_find(*line, BLOCK_END);

	if (end)
		*line = text_between(line->data, end);
	else if (text_ends(*line, "\\n\\"))
		line->size -= strlen("\\n\\");
	else if (text_ends(*line, "\\n\";"))
		end = text_end(*line = text_head(*line, line->size - strlen("\\n\";")));
	return end || text_is(*line, "\";");
}

/* "USER PID PPID VSZ RSS WCHAN PC S NAME COMM". The list of threads after it has fewer columns. */
static void keep_processes(struct systrace *page, struct text dump)
{
	enum { PID = 1, STATE = 7, NAME, COLUMNS };

	for (struct text line; text_take_line(&dump, &line) && !unquote(&line);) {
		struct text words[COLUMNS];
		size_t count = 0;

		while (count < COLUMNS && text_take_word(&line, &words[count]))
			count++;
		if (count == COLUMNS && words[STATE].size == 1 && *words[NAME].data != '[' &&
		    page->processes.size < MAX_PROCESSES_SIZE)
			buffer_printf(&page->processes, "%.*s %.*s\n", TEXT_ARGS(words[PID]),
				      TEXT_ARGS(words[NAME]));
	}
}

/* Returns whether the block is a kernel trace. */
static bool examine_block(struct systrace *page, struct text block)
{
	struct text_line event;
	struct text line;

	if (text_starts(block, "{") || text_starts(block, "[")) {
		/* systrace always adds one, which only says when it started the tracers. */
		page->skipped_json |= text_find(block, "\"ph\"") && !text_find(block, "clock_sync");
		return false;
	}
	if (text_starts(block, "PROCESS DUMP")) {
		keep_processes(page, block);
		return false;
	}
	while (text_take_line(&block, &line))
		if (text_starts(line, "# tracer:") || text_line_parse(line, &event))
			return true;
	return false;
}

static void copy_lines(struct systrace *page, struct text window)
{
	struct text rest = window, line;

	while (page->in_trace && text_take_line(&rest, &line)) {
		bool is_whole = text_end(line) != text_end(window);

		/* The next window will have all of it. */
		if (!is_whole && window.size == INPUT_LINE_LIMIT && page->lines.size) {
			rest = line;
			break;
		}
		page->in_trace = !unquote(&line);
		buffer_put_text(&page->lines, line);
		if (is_whole || !page->in_trace)
			buffer_putc(&page->lines, '\n');
	}
	/* The search for the next block needs the newline before it. */
	input_skip(page->input, window.size - rest.size - !page->in_trace);
}

int systrace_take_lines(struct systrace *page, struct text *lines, struct error *error)
{
	struct text window;

	while (!page->in_trace) {
		const char *end;

		if (!skip_to_block(page->input))
			return input_check(page->input, error);
		window = input_peek(page->input, INPUT_LINE_LIMIT);
		end = text_find(window, BLOCK_END);
		window = end ? text_between(window.data, end) : window;
		page->in_trace = examine_block(page, text_trim(window));
		if (!page->in_trace)
			input_skip(page->input, window.size);
	}
	window = input_peek(page->input, INPUT_LINE_LIMIT);
	if (!window.size) {
		page->cut = true;
		page->in_trace = false;
		return input_check(page->input, error);
	}
	page->lines.size = 0;
	copy_lines(page, window);
	*lines = buffer_text(&page->lines);
	return 1;
}

void systrace_free(struct systrace *page)
{
	buffer_free(&page->processes);
	buffer_free(&page->lines);
}
