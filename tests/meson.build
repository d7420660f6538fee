cmocka = dependency('cmocka')

foreach unit : [
	'bounds', 'capture', 'coincidences', 'counts', 'csv', 'dialect', 'elf_file', 'expression',
	'hotspot', 'live_ring', 'maps', 'pace', 'perfetto_lanes', 'plan', 'profile', 'prometheus',
	'rotation', 'sorter', 'spool', 'summaries', 'text', 'text_shape', 'trigger', 'vendor_packets',
]
	program = executable('test_' + unit, 'unit/test_' + unit + '.c', dependencies: [core, cmocka])
	test(unit, program, timeout: 120)
endforeach

subdir('adreno_device')
subdir('fuzz')
subdir('guest')
subdir('library')
subdir('mali_device')
subdir('rings')
subdir('served_device')
subdir('stacks')
subdir('stepped_clock')
