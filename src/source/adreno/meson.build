core_sources += files(
	'adreno.c', 'collector.c', 'gpu.c', 'items.c', 'kgsl.c', 'meter.c', 'msm.c',
	'msm_reader.c', 'passes.c', 'request.c',
)
