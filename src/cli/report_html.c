#include "cli/report_html.h"
#include "output/html.h"

int report_write_html(const struct report *report, struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = reading_begin(reading, error);
	struct html *html;
	int result;

	if (!pipeline)
		return -1;
	html = html_new(report, pipeline);
	result = reading_run(reading, error);
	if (result == 0)
		html_write(html, invocation_output(reading->invocation));
	html_free(html);
	return result;
}
