command_sources = files(
	'budgets.c', 'capture_file.c', 'check.c', 'console.c', 'diff.c', 'doctor.c',
	'doctor_bundle.c', 'dump.c', 'evidence.c', 'export.c', 'flight.c', 'flight_files.c',
	'gen.c', 'identity.c', 'list.c', 'measuring.c', 'measuring_options.c', 'memory.c',
	'options.c', 'output_file.c', 'place.c', 'plan.c', 'period_excerpt.c', 'reading.c', 'record.c', 'report.c',
	'results.c', 'serve.c', 'serve_clients.c', 'shared_options.c', 'stat.c', 'suffixes.c',
	'terminal.c', 'top.c', 'top_display.c', 'top_replay.c', 'tracer.c', 'workload.c',
)
