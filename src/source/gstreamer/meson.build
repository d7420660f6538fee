core_sources += files(
	'gstreamer.c', 'latency_decoder.c', 'latency_log.c', 'latency_record.c', 'tracer_decoder.c',
)
