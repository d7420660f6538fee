core_sources += files(
	'collector.c', 'converter.c', 'decoder.c', 'encoder.c', 'kernel_symbols.c', 'listing.c',
	'loader.c',
	'namer.c', 'objects.c', 'perf_backlog.c', 'perf_record.c', 'proc_files.c',
	'process_table.c', 'repeats.c', 'rings.c', 'stacks.c', 'system.c',
)
