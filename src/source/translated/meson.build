core_sources += files(
	'chrome_event.c', 'decoder.c', 'definitions.c', 'hits.c', 'tasks.c', 'translation.c',
)
