command_sources = files(
	'budgets.c', 'capture_file.c', 'check.c', 'console.c', 'diff.c', 'doctor.c',
	'doctor_bundle.c', 'dump.c', 'export.c', 'flight.c', 'gen.c', 'identity.c', 'list.c',
	'measuring.c', 'measuring_options.c', 'options.c', 'plan.c', 'reading.c',
	'record.c', 'report.c', 'serve.c', 'shared_options.c', 'stat.c', 'terminal.c', 'top.c',
	'top_display.c', 'top_replay.c', 'workload.c',
)
