core_sources += files(
	'counts.c', 'estimator.c', 'evaluator.c', 'formula.c', 'layout.c', 'rhythm.c',
	'rotation.c',
)
