core_sources += files(
	'collector.c', 'import.c', 'line.c', 'source.c',
)
