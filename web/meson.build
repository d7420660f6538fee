embedded_web = files(
	'address.js', 'arrows.js', 'bins.js', 'canvas.js', 'charts.js', 'controls.js',
	'counter_tables.js', 'details.js', 'dom.js', 'draw.js', 'draw_charts.js', 'draw_lanes.js',
	'draw_ruler.js', 'draw_story.js', 'findings.js', 'flame.js', 'format.js', 'groups.js',
	'healthy.js', 'input_tables.js', 'inspector.js', 'labels.js', 'layout.js', 'lists.js',
	'main.js', 'marks.js', 'measure.js', 'measure_buckets.js', 'measure_counters.js',
	'measure_frames.js', 'model.js', 'navigation.js', 'page.css', 'page.html', 'panel.css',
	'panel.js', 'pointer.js', 'processes.js', 'profile_tables.js', 'rows.js', 'search.js',
	'stats.js', 'story.js', 'table.js', 'tables.js', 'theme.css', 'tour.js', 'unpack.js',
	'view.js',
)
