core_sources += files(
	'channels.c', 'crc.c', 'excerpt.c', 'reader.c', 'records.c', 'writer.c',
)
