core_sources += files(
	'collector.c', 'gpu.c', 'items.c', 'kbase.c', 'kinstr.c', 'mali_gpu.c', 'meter.c',
	'panfrost.c', 'request.c', 'sample.c', 'vinstr.c',
)
