core_sources += files(
	'collect.c', 'debugfs.c', 'decode.c', 'import.c', 'items.c', 'layout.c', 'log.c',
	'message.c', 'meters.c', 'record.c', 'sessions.c', 'source.c',
)
