core_sources += files(
	'counts.c', 'estimator.c', 'figure.c', 'formula.c', 'layout.c', 'rhythm.c', 'rotation.c',
)
