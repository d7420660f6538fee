core_sources += files(
	'clocks.c',
)
