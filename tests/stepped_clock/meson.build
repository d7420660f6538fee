shared_module('stepped_clock', 'stepped_clock.c', name_prefix: '', override_options: ['b_sanitize=none'])
