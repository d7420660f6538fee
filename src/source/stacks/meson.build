core_sources += files(
	'collector.c', 'converter.c', 'decoder.c', 'encoder.c', 'kernel_symbols.c', 'loader.c',
	'namer.c', 'objects.c', 'perf_backlog.c', 'perf_record.c', 'proc_files.c',
	'process_table.c', 'rings.c', 'stacks.c', 'system.c',
)
