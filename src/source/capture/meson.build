core_sources += files(
	'capture.c',
)
