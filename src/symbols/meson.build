core_sources += files(
	'demangle.c', 'elf_file.c', 'kallsyms.c',
)
