#include <unistd.h>

#include "cli/export_timeline.h"
#include "output/events_csv.h"
#include "output/perfetto.h"

int export_perfetto(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = reading_begin(reading, error);
	struct perfetto *perfetto;
	struct writer *writer;
	int result;

	if (!pipeline)
		return -1;
	writer = invocation_output(reading->invocation);
	if (isatty(writer->fd))
		die_usage(reading->invocation,
			  "a Perfetto trace is not for a terminal: use -o FILE, or a pipe");
	perfetto = perfetto_begin(pipeline, writer);
	result = reading_run(reading, error);
	perfetto_end(perfetto);
	return MIN(result, 0);
}

int export_csv(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = reading_begin(reading, error);
	struct events_csv csv;
	int result;

	if (!pipeline)
		return -1;
	events_csv_begin(&csv, pipeline, invocation_output(reading->invocation));
	result = reading_run(reading, error);
	events_csv_end(&csv);
	return MIN(result, 0);
}
