embedded_web = files(
	'bins.js', 'canvas.js', 'controls.js', 'details.js', 'dom.js', 'draw.js', 'draw_charts.js',
	'draw_lanes.js', 'format.js', 'layout.js', 'main.js', 'model.js', 'navigation.js',
	'page.css', 'page.html', 'pointer.js', 'range.js', 'summary.js', 'view.js',
)
