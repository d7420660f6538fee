core_sources += files(
	'dat/file.c', 'dat/import.c', 'dat/open.c', 'dat/symbols.c', 'dat/v6.c', 'dat/v7.c',
	'clues.c', 'ftrace.c',
	'live/cgroups.c', 'live/collector.c', 'live/events.c', 'live/marker_buffer.c',
	'live/names.c', 'live/rings.c', 'live/savings.c', 'live/tracefs.c',
	'pages/binary_event.c', 'pages/callers.c', 'pages/decoder.c', 'pages/formats.c',
	'pages/printk.c', 'pages/recent_stacks.c',
	'pages/thread_names.c',
	'text/decoder.c', 'text/import.c', 'text/line.c', 'text/shape.c', 'text/stacks.c',
	'text/systrace.c',
)
