# Shared only: an archive would expose the names of all that lies beneath the header.
exports = meson.current_source_dir() / 'exports.map'
shared = shared_library('socscope', link_whole: core_library, dependencies: libraries,
	link_args: '-Wl,--version-script=' + exports, link_depends: exports,
	version: '0.1.0', install: true)
libsocscope = declare_dependency(link_with: shared, include_directories: include_directories('../../include'))

install_headers(root / 'include/socscope/socscope.h', subdir: 'socscope')
import('pkgconfig').generate(name: 'socscope', libraries: ['-L${libdir}', '-lsocscope'],
	description: 'Events and counters of the engines of Arm SoCs')
