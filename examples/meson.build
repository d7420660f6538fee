# A cross build cannot run its own socscope, so it takes that of `./dev build`.
gen_program = meson.can_run_host_binaries() ? socscope : find_program(root / 'build/socscope',
	'socscope', native: true, required: false, disabler: true)
event_header = generator(gen_program,
	output: '@BASENAME@_events.h', arguments: ['gen', '@INPUT@', '-o', '@OUTPUT@'])

executable('pipeline', 'pipeline/pipeline.c', event_header.process('pipeline/camera.json'),
	dependencies: emit)
