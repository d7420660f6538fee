core_sources += files(
	'clocks.c', 'counters.c', 'frame_timeline.c', 'ftrace.c', 'ftrace_schema.c', 'gpu.c',
	'own_export.c', 'packets.c', 'perfetto.c', 'samples.c', 'sequences.c', 'track_events.c',
	'tracks.c',
)
