core_sources += files(
	'collector.c', 'decoder.c', 'files.c', 'gator.c', 'gauges.c', 'meter.c', 'obstacles.c',
	'paths.c',
)
