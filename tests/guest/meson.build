# `run` compiles these itself, for the host and for the guest. Here the linters learn of them.
shared_module('ddr_model', 'ddr_model.c', dependencies: cc.find_library('m'), build_by_default: false)
executable('camera', 'camera.c', build_by_default: false)
