core_sources += files(
	'feed.c', 'filter.c', 'history.c', 'merge.c', 'pipeline.c', 'queue.c', 'sampler.c',
	'schedule.c', 'sources.c', 'survey.c',
)
