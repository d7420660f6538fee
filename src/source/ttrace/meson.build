core_sources += files(
	'activity.c', 'counters.c', 'decode.c', 'import.c', 'kmsg.c', 'log.c', 'names.c',
	'order.c', 'ring.c', 'source.c', 'stream.c',
)
