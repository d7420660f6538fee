#include "source/gstreamer/gstreamer.h"
#include "socscope/tracer_messages.h"
#include "source/tracer_plugin.h"

static void probe(const struct context *context, struct probe *result)
{
	char *path = tracer_plugin_find();

	if (path) {
		probe_set(result, PROBE_WORKS, "a COMMAND gets the tracer %s", path);
	} else {
		probe_set(result, PROBE_ABSENT, "the tracer " TRACER_PLUGIN " is not installed");
		probe_remedy(result, "put " TRACER_PLUGIN " beside socscope");
	}
	free(path);
}

static struct decoder *decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	if (strcmp(stream->encoding, TRACER_MESSAGES) == 0)
		return tracer_decoder_new(outlet);
	if (strcmp(stream->encoding, GSTREAMER_LATENCY) == 0)
		return latency_decoder_new(outlet);
	return source_unknown_encoding(stream, error);
}

const struct source gstreamer_source = {
	.name = "gstreamer",
	.summary = "GStreamer pipelines: elements' times, queues and dropped buffers",
	.validation = "real GStreamer, against its sinks' own statistics",
	.file_kinds = "logs of GStreamer's latency tracer",
	.probe = probe,
	.recognise = latency_log_recognise,
	.import = latency_log_import,
	.decode = decode,
};
