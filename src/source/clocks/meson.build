hot_sources += files(
	'clocks.c',
)
