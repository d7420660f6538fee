#include "source/text_logs/log_lines.h"

/* Reads twice the lookahead at a time, so that little is moved. */
static int refill(struct log_lines *lines, struct error *error)
{
	struct buffer *store = &lines->store;
	struct text more;
	int result = 1;

	if (lines->block.size)
		memmove(store->data, lines->block.data, lines->block.size);
	store->size = lines->block.size;
	while (store->size <= 2 * lines->lookahead &&
	       (result = input_take_lines(lines->input, &more, error)) > 0)
		buffer_put_text(store, more);
	lines->block = buffer_text(store);
	lines->ended = result <= 0;
	return result;
}

int log_lines_next(struct log_lines *lines, struct text *line, struct error *error)
{
	if (!lines->ended && lines->block.size <= lines->lookahead && refill(lines, error) < 0)
		return -1;
	lines->unterminated = !text_find(lines->block, "\n");
	lines->number++;
	return text_take_line(&lines->block, line);
}

void log_lines_free(struct log_lines *lines)
{
	buffer_free(&lines->store);
}
