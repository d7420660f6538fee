core_sources += files(
	'arrivals.c', 'buffers.c', 'camera.c', 'codec.c', 'fence_history.c', 'fences.c',
	'frame_sizes.c', 'gaps.c', 'period.c', 'stalls.c', 'supply.c', 'tasks.c', 'threads.c',
	'trackers.c', 'video.c',
	'cadence.c', 'displays.c', 'flips.c', 'producers.c',
)
