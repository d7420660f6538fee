shared_module('served_device', 'served_device.c', name_prefix: '', override_options: ['b_sanitize=none'])
