core_sources += files(
	'arena.c', 'buffer.c', 'embedded.c', 'error.c', 'input.c', 'root.c', 'spool.c',
	'temporary.c', 'text.c', 'units.c', 'unpacker.c', 'util.c', 'zstd_frames.c',
)
