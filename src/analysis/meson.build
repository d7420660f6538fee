core_sources += files(
	'analysis.c', 'chains.c', 'coincidences.c', 'comparison.c', 'condition.c', 'counters.c',
	'engines.c', 'figures.c', 'findings.c', 'frames.c', 'histogram.c', 'interval_union.c',
	'mean.c', 'remarks.c', 'report.c', 'spans.c', 'trigger.c',
)
