core_sources += files(
	'collect.c', 'collect_events.c', 'collect_tracefs.c', 'dat_file.c', 'dat_import.c',
	'dat_v6.c', 'dat_v7.c', 'fences.c', 'frame_hold.c', 'ftrace.c', 'printk.c', 'roles.c',
	'roles_gator.c', 'roles_tasks.c', 'router.c', 'tegra_camera.c', 'tegra_hits.c',
	'tegra_jobs.c', 'text_import.c', 'threads.c', 'v4l2.c', 'vb2.c',
)
hot_sources += files(
	'binary_event.c', 'formats.c', 'page.c', 'page_decoder.c', 'text_decoder.c', 'text_line.c',
)
