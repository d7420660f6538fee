project('socscope', 'c',
	version: '0.1.0',
	license: 'MIT',
	meson_version: '>= 1.0.0',
	default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
plugin_folder = get_option('libdir') / 'gstreamer-1.0'
add_project_arguments(
	'-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-D_TIME_BITS=64',
	'-DSOCSCOPE_VERSION="@0@"'.format(meson.project_version()),
	'-ffunction-sections', '-fdata-sections',
	'-ffp-contract=off', # the same digits on every CPU
	'-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla', '-Wformat-security',
	'-Wno-unused-parameter', '-Wno-missing-field-initializers',
	cc.get_supported_arguments('-Wno-format-truncation'),
	language: 'c')
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

cc.has_header('libiberty/demangle.h', required: true)
libraries = [
	cc.find_library('m', static: false),
	dependency('threads'),
	dependency('jansson'),
	# Its static archive has another name, which its pkg-config file does not give.
	get_option('prefer_static') ? declare_dependency(link_args: '-lyajl_s') : dependency('yajl'),
	dependency('expat'),
	dependency('libzstd'),
	dependency('zlib'),
	dependency('libelf'),
	# It has no pkg-config file, and find_library() does not look in a cross build's folders.
	declare_dependency(link_args: '-liberty'),
	dependency('libevent_core'),
	dependency('libevent_extra'),
	dependency('stb', include_type: 'system').partial_dependency(compile_args: true),
]

# Tests and examples are not held to it.
source_options = get_option('strict') ? ['werror=true'] : []

subdir('data')
subdir('web')
subdir('src')
socscope = executable('socscope', 'src/cli/main.c', command_sources, dependencies: core,
	link_args: meson.get_external_property('static_link_args', []),
	override_options: source_options, install: true)
# It is built here to lie beside the program, which looks for it there. Its hosts have no sanitizer.
gstreamer = dependency('gstreamer-1.0', version: '>= 1.14', static: false, include_type: 'system',
	required: get_option('gstreamer'))
if gstreamer.found()
	shared_library('gstsocscope', tracer_sources, include_directories: headers,
		dependencies: [gstreamer, dependency('threads')], c_args: tracer_c_args,
		link_args: tracer_link_args, link_depends: tracer_exports,
		override_options: source_options + ['b_sanitize=none'], install: true,
		install_dir: plugin_folder)
endif
subdir('examples')
subdir('bench')
if not get_option('prefer_static')
	subdir('src/library')
	subdir('examples/library')
endif
subdir('packaging')
if get_option('tests')
	subdir('tests')
endif
