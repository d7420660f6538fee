core_sources += files(
	'latecomer.c', 'perf_refusal.c', 'readers.c', 'selection.c', 'series_rule.c', 'settings.c',
	'source.c', 'tegra.c', 'tracer_plugin.c',
)

subdir('adreno')
subdir('capture')
subdir('clocks')
subdir('counting')
subdir('emit')
subdir('eventlib')
subdir('fdinfo')
subdir('files')
subdir('ftrace')
subdir('gstreamer')
subdir('mali_gpu')
subdir('kernel_log')
subdir('mali_video')
subdir('perf')
subdir('rings')
subdir('stacks')
subdir('text_logs')
subdir('tracepoints')
subdir('ttrace')
