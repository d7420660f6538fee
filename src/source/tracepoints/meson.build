core_sources += files(
	'console.c', 'disks.c', 'drm.c', 'fences.c', 'interrupts.c', 'kernel_stacks.c', 'quotas.c',
	'recorded.c', 'roles.c', 'roles_gator.c', 'roles_tasks.c', 'router.c', 'sched.c',
	'tegra_camera.c', 'tegra_hits.c', 'tegra_jobs.c', 'tegra_vinotify.c', 'tracepoints.c',
	'v4l2.c', 'video_nodes.c',
	'page.c', 'role_engines.c', 'role_fences.c', 'role_jobs.c', 'role_polls.c',
	'amdgpu.c', 'marker_text.c', 'markers.c',
)
