core_sources += files(
	'arena.c', 'embedded.c', 'error.c', 'input.c', 'root.c', 'units.c', 'util.c',
	'zstd_frames.c',
)
hot_sources += files(
	'buffer.c', 'text.c',
)
