shared_module('adreno_device', 'device.c', 'msm.c', 'kgsl.c', name_prefix: '',
	dependencies: dependency('threads'), gnu_symbol_visibility: 'hidden',
	override_options: ['b_sanitize=none'])
