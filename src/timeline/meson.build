core_sources += files(
	'clock.c', 'outlet.c', 'registry.c', 'series_copy.c', 'sorter.c', 'timeline.c',
)
