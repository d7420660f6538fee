# The rig compiles these itself, for the host and for the guest. Here the linters learn of them.
# boards/gpu is left out: it needs the kernel's headers.
shared_module('ddr_model', 'boards/ddr/model.c', dependencies: cc.find_library('m'), build_by_default: false)
executable('camera', 'boards/media/camera.c', build_by_default: false)
executable('client', 'boards/media/client.c', build_by_default: false)
executable('locker', 'boards/media/locker.c', dependencies: gstreamer, build_by_default: false)
# This one runs here too. GStreamer keeps much until the end, which a sanitizer takes for leaks.
executable('account', 'boards/media/account.c', dependencies: gstreamer,
	override_options: ['b_sanitize=none'])
