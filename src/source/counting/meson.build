core_sources += files(
	'cells.c', 'counts.c', 'estimator.c', 'evaluator.c', 'formula.c', 'layout.c',
	'rhythm.c', 'rotation.c', 'slicer.c',
)
