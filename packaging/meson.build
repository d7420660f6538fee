prefix = get_option('prefix')
data = get_option('datadir')

install_data('socscope.bash', rename: 'socscope', install_dir: data / 'bash-completion/completions')
install_data('socscope.zsh', rename: '_socscope', install_dir: data / 'zsh/site-functions')
install_data(root / 'README.md', root / 'CHANGELOG.md', install_dir: data / 'doc/socscope')
install_subdir(root / 'docs', install_dir: data / 'doc/socscope')
configure_file(input: 'socscope.service.in', output: 'socscope.service',
	configuration: {'BINDIR': prefix / get_option('bindir')},
	install: true, install_dir: 'lib/systemd/system')

# The page is made from the program's --help, which a cross build cannot run.
if not meson.is_cross_build()
	custom_target('socscope.1', input: 'socscope.1.in', output: 'socscope.1',
		command: [find_program('manual.py'), socscope, '@INPUT@', '@OUTPUT@'],
		install: true, install_dir: get_option('mandir') / 'man1')
endif
