core_sources += files(
	'adreno.c', 'board.c', 'board_adreno.c', 'board_bounds.c', 'board_cameras.c',
	'board_faults.c', 'board_files.c', 'board_items.c', 'board_mali.c', 'board_pmus.c',
	'board_series.c', 'board_tracepoints.c', 'board_waits.c', 'builtin.c', 'description.c',
	'dialect.c', 'event_provider.c', 'gator_events.c', 'gator_pmus.c', 'json_file.c', 'lint.c',
	'mali_checks.c', 'mali_database.c', 'pattern.c', 'perf_events.c', 'perf_tree.c',
	'register_xml.c', 'ttrace_tokens.c', 'xml_file.c',
	'board_gpu_drivers.c',
)
