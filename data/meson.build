embedded_data = files(
	'adreno-a6xx.json', 'adreno-a7xx.json', 'adreno-a8xx.json', 'adreno-chips.json',
	'adreno-gbif.json', 'adreno-metrics-a6xx.json', 'adreno-metrics-a7xx.json',
	'adreno-metrics-a8xx.json', 'cameras.json', 'galcore-imx8mp.json', 'gpu-bounds.json',
	'gpus.json', 'imx8-ddr.json', 'imx8mm.json', 'imx8mn.json', 'imx8mp-evk.json',
	'imx8mp.json', 'imx8mq.json', 'imx9-ddr.json', 'jetson.json', 'kernel-log.json',
	'linux.json', 'mali-gpu-layouts.json', 'mali-gpu.json', 'mali-video.json', 'perf.json',
	'rockchip.json', 'tegra-camera.json', 'tegra-r32.json', 'tegra.json', 'tracepoints.json',
	'ttrace.json', 'waits.json', 'gpu-drivers.json',
)
