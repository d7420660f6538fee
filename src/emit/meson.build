public_headers = include_directories('../../include')

emit_libraries = both_libraries('socscope-emit', 'emit.c', 'ring_files.c',
	include_directories: headers, dependencies: dependency('threads'),
	gnu_symbol_visibility: 'hidden', override_options: source_options, version: '0.1.0',
	install: true)
emit = declare_dependency(link_with: emit_libraries.get_static_lib(),
	include_directories: public_headers, dependencies: dependency('threads'))

install_headers('../../include/socscope/emit.h', subdir: 'socscope')
import('pkgconfig').generate(emit_libraries, description: 'Events from applications, for socscope')
