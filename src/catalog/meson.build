core_sources += files(
	'catalog.c', 'engine_class.c', 'expression.c', 'expression_parse.c', 'item.c', 'mali.c',
	'metric.c', 'plan.c', 'pmu_layout.c', 'provider.c',
)
