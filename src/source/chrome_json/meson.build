core_sources += files(
	'chrome_json.c', 'objects.c', 'parser.c',
)
