core_sources += files(
	'arena.c', 'buffer.c', 'error.c', 'input.c', 'root.c', 'text.c', 'units.c', 'util.c',
)
