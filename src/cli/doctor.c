#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/units.h"
#include "cli/doctor_bundle.h"
#include "cli/identity.h"
#include "cli/measuring.h"
#include "cli/suffixes.h"
#include "output/report/json.h"
#include "output/report/tables.h"
#include "output/report/text.h"
#include "pipeline/sources.h"
#include "pipeline/survey.h"
#include "source/settings.h"

struct examination {
	struct identity board;
	const char *root;
	struct verdict {
		const struct source *source;
		struct probe probe;
	} * verdicts;
	struct probe clues[CLUE_KINDS];
	struct setting_change *left_behind;
	struct report *sample; /* NULL if it failed */
	struct error failure;  /* of the survey or the sample; empty if none */
};

static const struct state {
	const char *name;
	enum style style;
} states[] = {
	[PROBE_ABSENT] = { "absent", STYLE_DIM },
	[PROBE_BLOCKED] = { "blocked", STYLE_BAD },
	[PROBE_WORKS] = { "works", STYLE_GOOD },
};

static const char *const clue_names[CLUE_KINDS] = {
	[CLUE_SCHEDULER] = "scheduler",
	[CLUE_WAKERS] = "wakers",
	[CLUE_INTERRUPTS] = "interrupts",
	[CLUE_BLOCK_REQUESTS] = "block requests",
	[CLUE_KERNEL_STACKS] = "kernel stacks",
	[CLUE_USER_STACKS] = "user stacks",
	[CLUE_SAMPLES] = "samples",
	[CLUE_NAMES] = "symbol names",
};

/*
 * A source that only reads files is shown as "reader": "works" would suggest that the board has the
 * device.
 */
static const struct state *state_of(const struct verdict *verdict)
{
	static const struct state reader = { "reader", STYLE_DIM };

	return verdict->source->collect ? &states[verdict->probe.state] : &reader;
}

static void probe_sources(const struct context *context, struct examination *examination)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++) {
		struct verdict verdict = { source, { PROBE_WORKS } };

		if (source->probe) {
			verdict.probe.state = PROBE_ABSENT;
			source->probe(context, &verdict.probe);
		}
		if (source->probe_clues)
			source->probe_clues(context, examination->clues);
		arrput(examination->verdicts, verdict);
	}
}

/* A probe cannot detect a file with invalid contents, or a read that hangs. A real sample can. */
static void take_sample(struct measuring *measuring, struct examination *examination)
{
	struct error *error = &examination->failure;
	struct analysis *analysis;

	if (survey_sources(&measuring->invocation->context, error) < 0 ||
	    measuring_open(measuring, error) < 0)
		return;
	analysis = analysis_new(measuring_pipeline(measuring), 0);
	if (measuring_run(measuring, error) == 0)
		examination->sample = analysis_report(analysis);
	analysis_free(analysis);
}

static void write_fact(struct writer *writer, const char *lead, const char *text)
{
	if (text && *text)
		writer_paragraph(writer, lead, text);
}

static void write_board(const struct examination *examination, struct writer *writer)
{
	const struct identity *board = &examination->board;

	writer_line(writer, STYLE_BOLD, "Board");
	write_fact(writer, "  Model       ",
		   *board->model || *board->compatible ? board->model
						       : "unknown, as there is no device tree");
	write_fact(writer, "  Compatible  ", board->compatible);
	write_fact(writer, "  Kernel      ", board->kernel);
	write_fact(writer, "  Files from  ", examination->root);
	write_fact(writer, "  Run as      ", geteuid() ? "an ordinary user" : "root");
	write_fact(writer, "  socscope    ", SOCSCOPE_VERSION);
}

static void write_verdict(const struct verdict *verdict, struct writer *writer)
{
	const struct probe *probe = &verdict->probe;

	buffer_printf(&writer->buffer, "  %-11s ", verdict->source->name);
	writer_style(writer, state_of(verdict)->style);
	buffer_printf(&writer->buffer, "%-8s", state_of(verdict)->name);
	writer_style(writer, STYLE_PLAIN);
	writer_line(writer, STYLE_PLAIN, "%s", verdict->source->summary);
	write_fact(writer,
		   probe->state == PROBE_WORKS ? "    found:            "
					       : "    cause:            ",
		   probe->detail);
	write_fact(writer, "    remedy:           ", probe->remedy);
	write_fact(writer, "    reads:            ", verdict->source->file_kinds);
	write_fact(writer, "    validated:        ", verdict->source->validation);
}

/* A cause that several have in a row is given once. */
static void write_clues(const struct probe *clues, struct writer *writer)
{
	writer_line(writer, STYLE_BOLD, "Evidence for causes");
	for (size_t i = 0; i < CLUE_KINDS; i++) {
		bool repeats = i && strcmp(clues[i].detail, clues[i - 1].detail) == 0;
		char lead[32];

		snprintf(lead, sizeof(lead), "  %-15s %-8s", clue_names[i],
			 states[clues[i].state].name);
		writer_paragraph(writer, lead, repeats ? "likewise" : clues[i].detail);
		write_fact(writer, "    remedy:               ", repeats ? NULL : clues[i].remedy);
	}
	buffer_putc(&writer->buffer, '\n');
}

static void write_sample(const struct report *sample, struct writer *writer)
{
	struct report faults = { 0 };
	size_t known = 0, unseen = 0;

	array_each(counter, sample->counters) {
		if (counter_is_known(counter))
			known++;
		else if (counter_is_unseen(counter))
			unseen++;
		else
			arrput(faults.counters, *counter);
	}
	writer_line(writer, STYLE_PLAIN, "  In %s, %zu figure%s could be read, and %zu could not.",
		    format_duration(sample->duration_ns).text, known, plural(known),
		    arrlenu(faults.counters));
	if (unseen)
		writer_line(writer, STYLE_PLAIN, "  Another %zu can be, but saw no activity.",
			    unseen);
	array_each(finding, sample->findings)
		writer_paragraph(writer, "  Finding: ", finding->text);
	array_each(loss, sample->losses)
		writer_paragraph(writer, "  Lost: ", loss->reason);
	array_each(note, sample->notes)
		writer_paragraph(writer, "  Note: ", note->text);
	write_unknown_table(&faults, writer);
	arrfree(faults.counters);
}

static void write_left_behind(const struct examination *examination, struct writer *writer)
{
	if (!examination->left_behind)
		return;
	writer_line(writer, STYLE_BOLD, "Settings that a killed run left changed");
	array_each(change, examination->left_behind)
		writer_line(writer, STYLE_WARNING, "  %s is %s, and was %s", change->path,
			    change->now, change->before);
	write_fact(writer, "  Remedy: ",
		   "the next stat, record, top or serve puts them back, as does doctor --enable");
	buffer_putc(&writer->buffer, '\n');
}

static void write_text(const struct examination *examination, struct writer *writer)
{
	write_board(examination, writer);
	buffer_putc(&writer->buffer, '\n');
	write_left_behind(examination, writer);
	writer_line(writer, STYLE_BOLD, "Sources");
	array_each(verdict, examination->verdicts)
		write_verdict(verdict, writer);
	buffer_putc(&writer->buffer, '\n');
	write_clues(examination->clues, writer);
	writer_line(writer, STYLE_BOLD, "Sample");
	if (examination->sample)
		write_sample(examination->sample, writer);
	else
		writer_paragraph(writer, "  Failed: ", examination->failure.text);
}

static void put_if_any(struct json_out *json, const char *key, const char *text)
{
	put_string(json, key, *text ? text : NULL);
}

static void put_probe(struct json_out *json, const char *name, const struct state *state,
		      const struct probe *probe)
{
	put_string(json, "name", name);
	put_string(json, "state", state->name);
	put_if_any(json, "detail", probe->detail);
	put_if_any(json, "remedy", probe->remedy);
}

static void write_json(const struct examination *examination, struct writer *writer)
{
	struct json_out json = { &writer->buffer, 3 };

	put_object(&json, NULL);
	put_unsigned(&json, "version", 1);
	put_object(&json, "board");
	put_if_any(&json, "model", examination->board.model);
	put_if_any(&json, "compatible", examination->board.compatible);
	put_if_any(&json, "kernel", examination->board.kernel);
	end_object(&json);
	put_array(&json, "sources");
	array_each(verdict, examination->verdicts) {
		put_object(&json, NULL);
		put_probe(&json, verdict->source->name, state_of(verdict), &verdict->probe);
		put_string(&json, "validation", verdict->source->validation);
		end_object(&json);
	}
	end_array(&json);
	put_array(&json, "evidence");
	for (size_t i = 0; i < CLUE_KINDS; i++) {
		put_object(&json, NULL);
		put_probe(&json, clue_names[i], &states[examination->clues[i].state],
			  &examination->clues[i]);
		end_object(&json);
	}
	end_array(&json);
	put_array(&json, "settings_left_changed");
	array_each(change, examination->left_behind) {
		put_object(&json, NULL);
		put_string(&json, "path", change->path);
		put_string(&json, "value", change->now);
		put_string(&json, "original", change->before);
		end_object(&json);
	}
	end_array(&json);
	if (examination->sample)
		report_write_json(examination->sample, &json, "sample");
	else
		put_null(&json, "sample");
	end_object(&json);
	buffer_putc(&writer->buffer, '\n');
}

/* Writes the results to `writer`, unless that is NULL, and as text with every item to `copy`. */
static int examine(struct measuring *measuring, struct writer *writer, struct writer *copy)
{
	struct invocation *invocation = measuring->invocation;
	struct root *root = &invocation->context.root;
	struct examination examination = { identity_read(root), root->prefix };

	probe_sources(&invocation->context, &examination);
	measuring->changes_nothing = !measuring->selection.enable;
	take_sample(measuring, &examination);
	examination.left_behind = settings_left_behind(root, false);
	if (writer && invocation_format_is(invocation, "json"))
		write_json(&examination, writer);
	else if (writer)
		write_text(&examination, writer);
	write_text(&examination, copy);
	arrfree(examination.verdicts);
	arrfree(examination.left_behind);
	if (!examination.sample)
		return fail(&examination.failure);
	buffer_putc(&copy->buffer, '\n');
	report_write_text(examination.sample, copy);
	report_free(examination.sample);
	return STATUS_DONE;
}

static int save(struct bundle *bundle, const char *place, struct text summary)
{
	struct error error;
	int files = bundle_save(bundle, summary, &error);

	if (files < 0)
		return fail(&error);
	complain("saved %d system file%s in %s; look through them before you pass them on", files,
		 plural(files), place);
	return STATUS_DONE;
}

static bool is_also_the_output(const struct output_file *output, const char *path)
{
	struct stat folders[2];
	struct error ignored;
	struct place place;
	bool same = place_find(&place, path, &ignored) == 0 && output->way >= OUTPUT_STAGED &&
		    strcmp(place.name, output->place.name) == 0 &&
		    fstat(place.folder, &folders[0]) == 0 &&
		    fstat(output->place.folder, &folders[1]) == 0 &&
		    is_same_file(&folders[0], &folders[1]);

	place_close(&place);
	return same;
}

static void check_bundle_name(const struct invocation *invocation, const char *path)
{
	const char *format = format_of_name(path);

	if (format && strcmp(format, "tar") != 0)
		die_usage(invocation, "%s is a name for %s, but a bundle is a plain tar file", path,
			  format);
	invocation_protect_inputs(invocation, path);
	if (is_also_the_output(&invocation->output, path))
		die_usage(invocation, "-o and --bundle both name %s; give each a file", path);
}

static int run_doctor(struct invocation *invocation)
{
	struct writer summary = { .fd = -1 }, *writer;
	struct bundle *bundle = NULL;
	struct measuring measuring;
	const char *path = NULL;
	struct error error;
	bool piped;
	int status;
	const struct option_spec options[] = {
		{ "bundle", 0, "FILE",
		  "save the system files that were read: as a tar file, or in a directory if FILE "
		  "is one or ends in /",
		  parse_string, &path },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	measuring_init(&measuring, invocation);
	measuring.duration_ns = NS_PER_S;
	invocation_parse(invocation);
	if (invocation->operand_count)
		die_usage(invocation, "unexpected '%s'; a bundle is named with --bundle",
			  invocation->operands[0]);
	if (path)
		check_bundle_name(invocation, path);
	if (path && !(bundle = bundle_open(path, &invocation->context.root, &error)))
		return measuring_close(&measuring, fail(&error));
	piped = bundle && bundle_is_standard_output(bundle);
	if (piped && isatty(STDOUT_FILENO))
		die_usage(invocation, "a bundle is not for a terminal: name a file, or use a pipe");
	writer = invocation_output(invocation);
	status =
		examine(&measuring, piped && writer->fd == STDOUT_FILENO ? NULL : writer, &summary);
	/* Close before saving, so that the sources' temporary files are not in the bundle. */
	status = measuring_close(&measuring, status);
	if (bundle && save(bundle, piped ? "standard output" : path, buffer_text(&summary.buffer)))
		status = STATUS_FAILED;
	bundle_close(bundle);
	buffer_free(&summary.buffer);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what works on this board, why the rest does not, and the remedy",
	.operands = "",
	.details = "Names the board, tries every source, and takes a short sample to find the\n"
		   "figures that cannot be read. A bundle lets others replay that with --root.\n",
	.examples = "  socscope doctor\n"
		    "  socscope doctor --bundle board.tar\n"
		    "  mkdir board && tar -xf board.tar -C board && socscope top --root board\n",
	.formats = "text|json",
	.run = run_doctor,
};
