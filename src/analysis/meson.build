core_sources += files(
	'analysis.c', 'cause_findings.c', 'causes.c', 'coincidences.c', 'comparison.c',
	'condition.c', 'counters.c', 'critical_paths.c', 'engines.c', 'eviction.c', 'figures.c',
	'findings.c', 'frames.c', 'histogram.c', 'interval_union.c', 'mean.c', 'processes.c',
	'remarks.c', 'report.c', 'spans.c', 'stream_findings.c', 'thread_history.c', 'threads.c',
	'traffic.c', 'trigger.c',
	'profile.c',
	'upstream.c',
)
