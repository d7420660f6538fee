shared_module('mali_device', 'device.c', name_prefix: '', gnu_symbol_visibility: 'hidden',
	override_options: ['b_sanitize=none'])
