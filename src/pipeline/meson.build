core_sources += files(
	'alignment.c', 'feed.c', 'filter.c', 'history.c', 'merge.c', 'pipeline.c', 'priority.c', 'queue.c',
	'sampler.c', 'schedule.c', 'sources.c', 'survey.c', 'unknown_file.c',
)
