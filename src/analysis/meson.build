core_sources += files(
	'analysis.c', 'bounds.c', 'causes/account.c', 'causes/awaited_tasks.c', 'causes/baseline.c',
	'causes/causes.c', 'causes/culprit_element.c', 'causes/disks.c', 'causes/findings.c',
	'causes/grouping.c', 'causes/handover.c', 'causes/hotspot.c', 'causes/incidents.c', 'causes/lookback.c',
	'causes/marked_spans.c', 'causes/pace.c', 'causes/run_queue.c', 'causes/shares.c', 'causes/stack_rules.c',
	'causes/verdict.c', 'causes/walk.c', 'causes/wording.c', 'clock_history.c',
	'clock_remarks.c', 'coincidences.c', 'comparison.c', 'condition.c', 'contents.c', 'counters.c',
	'critical_paths.c', 'engines.c', 'eviction.c', 'excerpt_check.c', 'faults.c', 'figures.c', 'findings.c',
	'frames.c', 'histogram.c', 'interval_union.c', 'mean.c', 'processes.c', 'profile.c',
	'remarks.c', 'report.c', 'spans.c', 'stream_findings.c', 'threads.c', 'traffic.c',
	'trigger.c', 'upstream.c', 'load_sources.c', 'loads.c',
)
