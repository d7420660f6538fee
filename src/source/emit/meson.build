core_sources += files(
	'application_ring.c', 'collector.c', 'decoder.c', 'emit.c',
)
