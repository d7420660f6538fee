core_sources += files(
	'clients.c', 'decoder.c', 'fdinfo.c', 'sums.c', 'usage.c',
)
