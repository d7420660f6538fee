# The plugin has a copy of the emitter to itself, and so needs nothing that GStreamer does not.
tracer_sources = files('calls.c', 'element.c', 'old_glibc.c', 'plugin.c', 'qos.c', 'queue.c',
	'../emit/emit.c', '../emit/ring_files.c')
tracer_exports = files('exports.map')
tracer_c_args = ['-fPIC', '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56',
	'-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56', '-DG_DISABLE_CAST_CHECKS']
tracer_link_args = ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
