core_sources += files(
	'fences.c', 'frame_hold.c', 'roles.c', 'roles_gator.c', 'roles_tasks.c', 'router.c',
	'tegra_camera.c', 'tegra_hits.c', 'tegra_jobs.c', 'threads.c', 'v4l2.c', 'vb2.c',
)
