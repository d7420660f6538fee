core_sources += files(
	'arrivals.c', 'buffers.c', 'cadence.c', 'camera.c', 'capture_channels.c', 'codec.c',
	'cpu_context.c', 'displays.c', 'elements.c', 'fence_history.c', 'fences.c', 'flips.c',
	'frame_sizes.c', 'gaps.c', 'judged_frames.c', 'period.c', 'producers.c', 'spans.c',
	'stalls.c', 'supply.c', 'tasks.c', 'thread_evidence.c', 'threads.c', 'tracked_threads.c', 'trackers.c', 'video.c',
)
