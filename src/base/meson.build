core_sources += files(
	'arena.c', 'buffer.c', 'embedded.c', 'error.c', 'input.c', 'root.c', 'text.c',
	'units.c', 'util.c', 'zstd_frames.c',
)
