core_sources += files(
	'figure.c', 'readers.c', 'selection.c', 'settings.c', 'source.c',
)

subdir('adreno')
subdir('capture')
subdir('clocks')
subdir('counting')
subdir('eventlib')
subdir('fdinfo')
subdir('files')
subdir('ftrace')
subdir('mali_video')
subdir('perf')
subdir('text_logs')
subdir('ttrace')
