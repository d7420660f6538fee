root = meson.project_source_root()
headers = include_directories('.', '../include')

core_sources = files(
	'library/backlog.c', 'library/context.c', 'library/event.c', 'library/reader.c',
)

foreach layer : ['base', 'catalog', 'dialect', 'timeline', 'track', 'capture', 'symbols',
	'source', 'pipeline', 'analysis', 'output']
	subdir(layer)
endforeach

embed = find_program(root / 'tools/embed.py')
foreach table, contents : {'embedded_data': embedded_data, 'embedded_web': embedded_web}
	core_sources += custom_target(table, input: contents, output: table + '.c',
		command: [embed, table, '@OUTPUT@', '@INPUT@'])
endforeach

# Its hash functions shift into the sign bit, and its string blocks outgrow their declared size.
stb_ds = static_library('stb_ds', 'base/stb_ds.c',
	c_args: ['-w', '-fno-sanitize=shift,bounds'], include_directories: headers,
	dependencies: libraries)

# As position-independent code, it could otherwise inline no function that a header declares.
core_library = static_library('core', core_sources,
	c_args: ['-DSOCSCOPE_PLUGIN_FOLDER="@0@"'.format(plugin_folder),
		'-fno-semantic-interposition'],
	include_directories: headers, dependencies: libraries, link_with: stb_ds,
	override_options: source_options)
core = declare_dependency(link_with: core_library, include_directories: headers,
	dependencies: libraries)

subdir('cli')
subdir('emit')
subdir('gstreamer')
