core_sources += files(
	'mapping.c', 'records.c', 'ring.c', 'tasks.c',
)
