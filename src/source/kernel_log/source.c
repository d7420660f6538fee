#include "dialect/board_faults.h"
#include "source/kernel_log/kernel_log.h"

struct log_decoder {
	struct decoder decoder;
	const struct catalog *catalog;
	const struct outlet *outlet;
};

static void decode_line(struct decoder *base, int64_t time_ns, struct text message)
{
	/* The line matched when it was recorded, by a board file that is not given now. */
	static const struct fault_kind undescribed = { "kernel log", .alarming = 1 };
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);
	const struct fault_kind *kind =
		catalog_logged_fault(decoder->catalog, message) ?: &undescribed;
	struct field field = field_text("message", message);
	struct event record = { EVENT_RECORD, time_ns, .owner = NO_OWNER,
				.record = { kind->name, outlet_reading(decoder->outlet, time_ns),
					    -1, &field, 1 } };

	if (!message.size)
		return;
	outlet_emit(decoder->outlet, &record);
	outlet_fault(decoder->outlet, time_ns, (struct fault){ kind, "the kernel", message });
}

static void close_decoder(struct decoder *decoder)
{
	free(decoder);
}

static struct decoder *decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct log_decoder *decoder;

	if (strcmp(stream->encoding, KERNEL_LOG_LINES) != 0)
		return source_unknown_encoding(stream, error);
	if (catalog_load_faults(context->catalog, error) < 0)
		return NULL;
	decoder = xcalloc(1, sizeof(*decoder));
	*decoder = (struct log_decoder){ { .decode = decode_line, .close = close_decoder },
					 context->catalog,
					 outlet };
	return &decoder->decoder;
}

const struct source kernel_log_source = {
	.name = KERNEL_LOG_NAME,
	.summary = "lines of the kernel log that tell of faults in cameras, GPUs and displays",
	.validation = "lines as drivers' sources spell them, through an emulated board's real log",
	.file_kinds = "kernel logs (dmesg, journalctl -k, syslog)",
	.probe = kernel_log_probe,
	.collect = kernel_log_collect,
	.recognise = kernel_log_recognise,
	.import = kernel_log_import,
	.decode = decode,
};
