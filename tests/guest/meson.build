# The rig compiles these itself, for the host and for the guest. Here the linters learn of them.
# locker.c is left out: only the guest's image has GStreamer's headers. So is boards/gpu, which needs
# the kernel's.
shared_module('ddr_model', 'boards/ddr/model.c', dependencies: cc.find_library('m'), build_by_default: false)
executable('camera', 'boards/media/camera.c', build_by_default: false)
