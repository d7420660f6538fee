cmocka = dependency('cmocka')

foreach source : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
	name = fs.stem(source)
	test(name, executable(name, source, dependencies: [core, cmocka]), timeout: 120)
endforeach

foreach path : run_command('find', '.', '-mindepth', '2', '-name', 'meson.build', check: true).stdout().split()
	subdir(fs.parent(path))
endforeach
