# The rig compiles these itself, for the guest. Here the linters learn of them.
# The models and boards/gpu are left out: they need the kernel's headers.
executable('spin', 'boards/ddr/spin.c', build_by_default: false)
executable('camera', 'boards/media/camera.c', build_by_default: false)
executable('client', 'boards/media/client.c', build_by_default: false)
executable('locker', 'boards/media/locker.c', dependencies: gstreamer, build_by_default: false)
# This one runs here too. GStreamer keeps much until the end, which a sanitizer takes for leaks.
executable('account', 'boards/media/account.c', dependencies: gstreamer,
	override_options: ['b_sanitize=none'])
