if not get_option('prefer_static')
	test('test_library', executable('test_library', 'test_library.c', dependencies: [libsocscope, cmocka]))
endif
