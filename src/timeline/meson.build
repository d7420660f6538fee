core_sources += files(
	'clock.c', 'fence_history.c', 'outlet.c', 'registry.c', 'timeline.c', 'tracker.c',
)
