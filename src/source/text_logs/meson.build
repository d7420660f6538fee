core_sources += files(
	'perf_row.c', 'perf_stat.c', 'tegrastats.c', 'tegrastats_decoder.c',
)
