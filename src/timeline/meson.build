core_sources += files(
	'clock.c', 'outlet.c', 'registry.c', 'timeline.c',
)
hot_sources += files(
	'fence_history.c', 'tracker.c',
)
