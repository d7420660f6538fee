core_sources += files(
	'collector.c', 'decoder.c', 'files.c', 'gator.c', 'gauges.c', 'judgement.c', 'lookout.c',
	'meter.c', 'obstacles.c', 'paths.c', 'roster.c', 'rulebook.c', 'sleep.c',
)
