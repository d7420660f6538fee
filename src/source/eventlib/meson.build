core_sources += files(
	'decoder.c', 'eventlib.c', 'image.c', 'providers.c', 'survey.c', 'sysfs.c',
)
