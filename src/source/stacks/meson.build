core_sources += files(
	'collector.c', 'converter.c', 'decoder.c', 'encoder.c', 'kernel_symbols.c', 'listing.c',
	'loader.c',
	'namer.c', 'objects.c', 'perf_backlog.c', 'perf_record.c', 'proc_files.c',
	'process_table.c', 'repeats.c', 'rings.c', 'stacks.c', 'system.c',
	'perf_data/events.c', 'perf_data/features.c', 'perf_data/file.c', 'perf_data/hits.c',
	'perf_data/kernel.c', 'perf_data/perf_data.c', 'perf_data/plan.c', 'perf_data/scan.c',
	'perf_data/simpleperf.c', 'perf_data/symbols.c',
)
