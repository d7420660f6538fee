core_sources += files(
	'log_lines.c', 'perf_decoder.c', 'perf_row.c', 'perf_stat.c', 'tegrastats.c',
	'tegrastats_decoder.c',
)
