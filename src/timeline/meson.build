core_sources += files(
	'clock.c', 'outlet.c', 'registry.c', 'sorter.c', 'timeline.c',
)
