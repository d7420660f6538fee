core_sources += files(
	'clients.c', 'decoder.c', 'fdinfo.c', 'nodes.c', 'queues.c', 'sums.c', 'usage.c',
)
