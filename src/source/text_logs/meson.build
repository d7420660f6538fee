core_sources += files(
	'log_lines.c', 'perf_decoder.c', 'perf_row.c', 'perf_stat.c', 'perf_table.c',
	'perf_table_row.c', 'tegrastats.c',
	'tegrastats_decoder.c',
)
