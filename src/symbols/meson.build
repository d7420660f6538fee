core_sources += files(
	'kallsyms.c',
)
