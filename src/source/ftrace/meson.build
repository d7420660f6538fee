core_sources += files(
	'dat/file.c', 'dat/import.c', 'dat/v6.c', 'dat/v7.c',
	'ftrace.c',
	'live/collector.c', 'live/events.c', 'live/tracefs.c',
	'pages/binary_event.c', 'pages/decoder.c', 'pages/formats.c', 'pages/page.c',
	'pages/printk.c',
	'text/decoder.c', 'text/import.c', 'text/line.c',
)
