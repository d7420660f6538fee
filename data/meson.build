embedded_data = files(
	'adreno-a6xx.json', 'adreno-a7xx.json', 'adreno-a8xx.json', 'adreno-chips.json',
	'adreno-gbif.json', 'adreno-metrics-a6xx.json', 'adreno-metrics-a7xx.json',
	'adreno-metrics-a8xx.json', 'cameras.json', 'galcore-imx8mp.json', 'gpus.json',
	'imx8-ddr.json', 'imx8mm.json', 'imx8mn.json', 'imx8mp-evk.json', 'imx8mp.json',
	'imx8mq.json', 'imx9-ddr.json', 'jetson.json', 'linux.json', 'mali-video.json', 'perf.json',
	'gpu-bounds.json', 'mali-gpu.json', 'mali-gpu-layouts.json',
	'rockchip.json', 'tegra-r32.json', 'tegra.json', 'tracepoints.json', 'ttrace.json',
	'waits.json',
)
