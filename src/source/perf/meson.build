core_sources += files(
	'access.c', 'collector.c', 'group.c', 'group_set.c', 'perf.c', 'pmu.c', 'pmu_literal.c',
	'pmu_resolve.c', 'request.c', 'resolver.c', 'survey.c',
)
