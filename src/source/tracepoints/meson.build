core_sources += files(
	'drm.c',
	'fences.c', 'kernel_stacks.c', 'recorded.c', 'roles.c', 'roles_gator.c', 'roles_tasks.c', 'router.c',
	'sched.c', 'tegra_camera.c', 'tegra_hits.c', 'tegra_jobs.c', 'tracepoints.c', 'v4l2.c',
	'video_nodes.c',
)
