#include "source/ftrace/clues.h"
#include "source/ftrace/dat/file.h"
#include "source/ftrace/dat/import.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/live/collector.h"
#include "source/ftrace/live/events.h"
#include "source/ftrace/pages/decoder.h"
#include "source/ftrace/text/decoder.h"
#include "source/ftrace/text/import.h"
#include "source/ftrace/text/systrace.h"

static bool recognise(struct text head, bool whole)
{
	return systrace_recognise(head) || text_recognise(head);
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	if (dat_recognise(input_peek(input, KIB)))
		return dat_import(context, input, error);
	return text_import(context, input);
}

static struct decoder *decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	if (strcmp(stream->encoding, FTRACE_PAGES) == 0 ||
	    strcmp(stream->encoding, FTRACE_PAGES_2) == 0 ||
	    strcmp(stream->encoding, FTRACE_PAGES_1) == 0)
		return page_decoder_new(context, stream, outlet, error);
	if (strcmp(stream->encoding, FTRACE_TEXT) == 0)
		return text_decoder_new(context, stream, outlet);
	return source_unknown_encoding(stream, error);
}

const struct source ftrace_source = {
	.name = "ftrace",
	.summary = "kernel tracepoints: cameras, codecs, fences, GPU jobs, clocks and heat",
	.validation =
		"real drivers (vivid, vim2m, vgem, virtio-gpu) under emulation, and trace-cmd",
	.file_kinds =
		"kernel traces (trace.dat, tracefs text, trace-cmd report text, systrace pages)",
	.what_to_record = "use 'socscope record', or trace sched:sched_switch and sched_waking for "
			  "threads, vb2:* and v4l2:v4l2_dqbuf for cameras, drm:* for displays, and "
			  "gpu_scheduler:* for GPUs",
	.probe = ftrace_probe,
	.probe_clues = ftrace_probe_clues,
	.survey = ftrace_survey,
	.collect = ftrace_collect,
	.magic = DAT_MAGIC,
	.recognise = recognise,
	.import = import,
	.joinable_encoding = FTRACE_TEXT,
	.decode = decode,
};
