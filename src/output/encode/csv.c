#include <math.h>

#include "output/encode/csv.h"
#include "output/encode/writer.h"

void csv_text(struct buffer *row, const char *text)
{
	struct text rest = text_of(empty_if_null(text));
	bool quoted = text && strpbrk(text, ",;\"");
	const char *quote;

	if (quoted)
		buffer_putc(row, '"');
	if (text && strspn(text + strspn(text, " "), "=+-@"))
		buffer_putc(row, '\'');
	while ((quote = text_find(rest, "\""))) {
		put_visible(row, text_between(rest.data, quote + 1));
		buffer_putc(row, '"');
		rest = text_between(quote + 1, text_end(rest));
	}
	put_visible(row, rest);
	buffer_puts(row, quoted ? "\"," : ",");
}

void csv_integer(struct buffer *row, int64_t value)
{
	buffer_put_signed(row, value);
	buffer_putc(row, ',');
}

void csv_number(struct buffer *row, double value)
{
	if (fabs(value) < 0x1p63 && value == trunc(value))
		buffer_put_signed(row, (int64_t)value);
	else if (isfinite(value))
		buffer_put_real(row, value, 12);
	buffer_putc(row, ',');
}

void csv_labels(struct buffer *row, const struct series *series)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		buffer_printf(&joined, "%s%s=%s", i ? ";" : "", series->labels[i].key,
			      series->labels[i].value);
	csv_text(row, joined.size ? buffer_string(&joined) : NULL);
	buffer_free(&joined);
}

void csv_end_row(struct buffer *row)
{
	row->data[row->size - 1] = '\n';
}
