core_sources += files(
	'application_decoder.c', 'application_ring.c', 'applications.c', 'decoder.c', 'emit.c',
	'eventlib.c', 'image.c', 'mapping.c', 'providers.c', 'records.c', 'ring.c', 'survey.c',
	'sysfs.c', 'tasks.c',
)
