lttng = dependency('lttng-ust', required: false, include_type: 'system')
if lttng.found()
	executable('emit_cost', 'emit/emit_cost.c', event_header.process('emit/bench.json'),
		include_directories: 'emit', dependencies: [emit, lttng])
endif
