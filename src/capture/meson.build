core_sources += files(
	'channels.c', 'reader.c', 'records.c', 'writer.c',
)
