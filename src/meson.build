root = meson.project_source_root()
headers = include_directories('.', '../include')

core_sources = run_command('find', '.', '-name', '*.c', '!', '-path', './cli/*', '!', '-path', './emit/*', '!', '-name', 'stb_ds.c', check: true).stdout().split()
cli_sources = files(run_command('find', 'cli', '-name', '*.c', check: true).stdout().split())

embed = find_program(root / 'tools/embed.py')
foreach folder : ['data', 'web']
	core_sources += custom_target('embedded_' + folder,
		input: run_command('find', root / folder, '-maxdepth', '1', '-type', 'f', '(', '-path', root / 'data/*.json', '-o', '-name', '*.js', '-o', '-name', '*.css', '-o', '-name', '*.html', ')', check: false).stdout().split() + [root / 'LICENSE'],
		output: 'embedded_@0@.c'.format(folder),
		command: [embed, 'embedded_' + folder, '@OUTPUT@', '@INPUT@'])
endforeach

# Its hash functions shift into the sign bit, and its string blocks outgrow their declared size.
stb_ds = static_library('stb_ds', 'base/stb_ds.c',
	c_args: ['-w', '-fno-sanitize=shift,bounds'], include_directories: headers, dependencies: libraries)

core_library = static_library('core', core_sources,
	include_directories: headers, dependencies: libraries, link_with: stb_ds,
	override_options: source_options)
core = declare_dependency(link_with: core_library, include_directories: headers,
	dependencies: libraries)
