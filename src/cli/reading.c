#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "analysis/causes/causes.h"
#include "base/units.h"
#include "cli/period_excerpt.h"
#include "cli/reading.h"
#include "dialect/description.h"
#include "pipeline/sources.h"

#define PROGRESS_DELAY_NS (500 * NS_PER_MS)
#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)

enum { MAX_FILES = 256 };

struct progress {
	int64_t due_ns; /* INT64_MAX if it is never to be shown */
	bool shown;
};

static int parse_time(void *target, const char *argument, struct error *error)
{
	const char *comma = strchr(argument, ',');
	struct filter *filter = target;

	if (!comma ||
	    (comma > argument &&
	     !parse_duration(text_between(argument, comma), NS_PER_S, &filter->from_ns)) ||
	    (comma[1] && !parse_duration(text_of(comma + 1), NS_PER_S, &filter->to_ns)))
		return error_set(error, "'%s' is not a period such as 1.5,3 or 200ms,", argument);
	if (filter->to_ns <= filter->from_ns)
		return error_set(error, "'%s' ends before it begins", argument);
	return 0;
}

static int parse_pid(void *target, const char *argument, struct error *error)
{
	uint64_t pid;

	if (!text_to_u64(text_of(argument), &pid) || pid > UINT32_MAX)
		return error_set(error, "'%s' is not a process id", argument);
	*(int64_t *)target = pid;
	return 0;
}

static int parse_rate(void *target, const char *argument, struct error *error)
{
	struct text rest = text_of(argument);
	double hz = 0;

	text_take_real(&rest, &hz);
	hz *= text_take(&rest, "G") ? 1e9 : text_take(&rest, "M") ? 1e6 : 1;
	hz *= text_take(&rest, "k") ? 1e3 : 1;
	/* A small bare number has most likely lost its MHz. */
	if ((!text_take(&rest, "Hz") && hz < 1e5) || rest.size || hz < 1 || hz > 1e10)
		return error_set(error, "'%s' is not a rate such as 19.2MHz", argument);
	*(uint64_t *)target = llround(hz);
	return 0;
}

static int parse_source(void *target, const char *argument, struct error *error)
{
	const struct source *source = source_named(argument);
	struct buffer names = { 0 };

	*(const struct source **)target = source;
	if (source && source->import)
		return 0;
	for (size_t i = 0; (source = source_at(i)); i++)
		if (source->import)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", source->name);
	error_format(error, "'%s' is not one of %s", argument, buffer_string(&names));
	buffer_free(&names);
	return -1;
}

static int parse_folder(void *target, const char *argument, struct error *error)
{
	struct stat status;

	if (stat(argument, &status) < 0)
		return error_errno(error, "%s", argument);
	if (!S_ISDIR(status.st_mode))
		return error_set(error, "%s is not a folder; name the one that holds it", argument);
	return parse_string(target, argument, error);
}

static int parse_align(void *target, const char *argument, struct error *error)
{
	int mode = word_index("auto clocks starts none", argument);

	if (mode < 0)
		return error_set(error, "'%s' is not one of auto, clocks, starts, none", argument);
	*(enum align_mode *)target = mode;
	return 0;
}

static int parse_offset(void *target, const char *argument, struct error *error)
{
	const char *equals = strrchr(argument, '=');
	struct text time = text_of(equals ? equals + 1 : "");
	bool earlier = text_take(&time, "-");
	struct file_offset offset;

	if (!equals || !parse_duration(time, NS_PER_S, &offset.ns))
		return error_set(error, "'%s' is not a file and a time, such as log.txt=-1.5s",
				 argument);
	offset.file = text_between(argument, equals);
	offset.ns = time_offset(earlier ? -offset.ns : offset.ns);
	arrput(*(struct file_offset **)target, offset);
	return 0;
}

void reading_init(struct reading *reading, struct invocation *invocation)
{
	const struct option_spec options[] = {
		{ "time", 0, "FROM,TO",
		  "only this period, in seconds from the start; either may be left out", parse_time,
		  &reading->filter },
		{ "whole", 0, NULL,
		  "for --time, read all of a long capture, not only the part near it", parse_flag,
		  &reading->whole },
		{ "pid", 'p', "PID", "only this process or thread", parse_pid,
		  &reading->filter.pid },
		{ "strict", 0, NULL, "exit with 1 if any data was lost", parse_flag,
		  &reading->strict },
		{ "source", 0, "NAME", "read files as this source's, whatever they look like",
		  parse_source, &reading->forced_source },
		{ "align", 0, "HOW",
		  "line files up by their clocks, their starts, or not: auto|clocks|starts|none",
		  parse_align, &invocation->context.align },
		{ "offset", 0, "FILE=TIME", "line that file up, and move it later by TIME",
		  parse_offset, &invocation->context.offsets },
		{ "symfs", 0, "DIR", "where to find the symbols of programs that were stripped",
		  parse_folder, &invocation->context.symfs },
		{ "clock-rate", 0, "RATE", "of ticks whose rate the file lacks, such as 19.2MHz",
		  parse_rate, &invocation->context.clock_rate },
		{ "log-interval", 0, "TIME",
		  "between the lines of a log that has no times, such as 100ms",
		  parse_time_with_unit, &invocation->context.log_interval_ns },
	};

	*reading = (struct reading){ .invocation = invocation, .filter = FILTER_NONE };
	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}

int reading_open(struct reading *reading, char **paths, size_t count, struct error *error)
{
	if (!count)
		die_usage(reading->invocation, "name a file to read, or - for standard input");
	if (count > MAX_FILES)
		return error_set(error, "%zu files are past the limit of %d", count, MAX_FILES);
	for (size_t i = 0; i < count; i++) {
		struct reading_file file = { input_open(paths[i], error), reading->forced_source };

		if (!file.input)
			return -1;
		if (!file.source)
			file.source = source_for_input(file.input, error);
		arrput(reading->files, file);
		if (!file.source ||
		    (reading->repeatable && input_make_repeatable(file.input, error) < 0))
			return -1;
	}
	/* --strict is about all of the file. */
	if (count == 1 && reading->files->source == &capture_source && !reading->whole &&
	    !reading->strict)
		reading->excerpt = period_excerpt(&reading->invocation->context,
						  reading->files->input, reading->filter);
	return 0;
}

void reading_close(struct reading *reading)
{
	array_each(pass, reading->passes) {
		pipeline_free(pass->pipeline);
		merge_free(pass->merge);
	}
	array_each(file, reading->files)
		input_close(file->input);
	excerpt_free(reading->excerpt);
	arrfree(reading->passes);
	arrfree(reading->files);
	arrfree(reading->invocation->context.offsets);
}

struct pipeline *reading_begin(struct reading *reading, struct error *error)
{
	struct context *context = &reading->invocation->context;
	struct reading_pass pass = { merge_new(context),
				     pipeline_new(context, reading->filter, causes_new(context)) };

	array_each(earlier, reading->passes)
		pipeline_retire(earlier->pipeline);
	arrput(reading->passes, pass);
	context->excerpt = reading->excerpt;
	array_each(file, reading->files) {
		if (arrlen(reading->passes) > 1)
			input_rewind(file->input);
		pipeline_add_input(pass.pipeline, input_name(file->input), file->source->name);
		if (merge_add(pass.merge, file->input, file->source, error) < 0)
			return NULL;
	}
	return pass.pipeline;
}

static struct progress progress_start(const struct reading *reading)
{
	int output = reading->invocation->writer.fd;
	/* Results that stream to the terminal are their own sign of progress. */
	bool wanted = isatty(STDERR_FILENO) && !(output >= 0 && isatty(output));

	return (struct progress){ wanted ? monotonic_now() + PROGRESS_DELAY_NS : INT64_MAX };
}

static void progress_update(struct progress *progress, const struct reading *reading)
{
	uint64_t done = 0, total = 0;
	bool total_known = true;

	if (progress->due_ns == INT64_MAX || monotonic_now() < progress->due_ns)
		return;
	array_each(file, reading->files) {
		done += input_bytes_read(file->input);
		total += input_stored_size(file->input);
		total_known &= input_stored_size(file->input) != 0;
	}
	fprintf(stderr, "\r\033[KReading: %s",
		total_known ? format_quantity(MIN(100.0 * done / total, 100), "%").text
			    : format_quantity(done, "bytes").text);
	*progress = (struct progress){ monotonic_now() + PROGRESS_PERIOD_NS, true };
}

int reading_run(struct reading *reading, struct error *error)
{
	struct reading_pass pass = arrlast(reading->passes);
	struct progress progress = progress_start(reading);
	struct packet packet;
	size_t input;
	int result;

	while ((result = merge_next(pass.merge, &packet, &input, error)) > 0) {
		result = pipeline_push(pass.pipeline, input, &packet, error);
		if (result < 0 || reading->invocation->writer.failure ||
		    (reading->after_packet && !reading->after_packet(reading, &packet)))
			break;
		progress_update(&progress, reading);
	}
	if (progress.shown)
		fputs("\r\033[K", stderr);
	if (result == 0 && reading->excerpt)
		result = period_excerpt_remark(reading->excerpt, pass.pipeline, error);
	if (result == 0)
		pipeline_finish(pass.pipeline);
	reading->invocation->incomplete = result < 0;
	return result;
}

struct report *reading_report(struct reading *reading, int64_t deadline_ns, struct error *error)
{
	struct report *report = NULL;
	struct pipeline *pipeline;
	struct analysis *analysis;

	reading->invocation->context.slices =
		reading->filter.from_ns > 0 || reading->filter.to_ns < INT64_MAX;
	pipeline = reading_begin(reading, error);
	analysis = pipeline ? analysis_new(pipeline, deadline_ns) : NULL;
	if (analysis && reading_run(reading, error) >= 0)
		report = analysis_report(analysis);
	analysis_free(analysis);
	return report;
}

int reading_status(const struct reading *reading)
{
	if (!reading->strict || !pipeline_loss_count(arrlast(reading->passes).pipeline))
		return STATUS_DONE;
	complain("data was lost, which --strict does not allow");
	return STATUS_FAILED;
}
