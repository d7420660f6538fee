if get_option('b_sanitize') == 'none'
	subdir_done()
endif

# run.c includes main.c, under another name.
commands = socscope.extract_objects(command_sources)

# The judges and the table are no code under test.
uncovered = cc.get_supported_arguments('-fno-sanitize=fuzzer-no-link')
targets = declare_dependency(
	link_whole: [core_library, static_library('targets', 'exact.c', 'run.c', 'targets.c',
		objects: commands, c_args: uncovered, dependencies: core)],
	link_args: '-Wl,--wrap=arena_alloc,--wrap=arena_text,--wrap=input_peek,--wrap=pipeline_push',
	dependencies: core)
executable('replay', 'replay.c', dependencies: targets)
# Only clang can link it.
executable('fuzzer', 'fuzzer.c', dependencies: targets, link_args: '-fsanitize=fuzzer',
	build_by_default: false)
