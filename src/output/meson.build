core_sources += files(
	'adreno_header.c', 'c_header.c', 'counter_tables.c', 'csv.c', 'dashboard.c',
	'dashboard_rows.c', 'diff.c', 'emitter_header.c', 'events_csv.c', 'html.c', 'html_detail.c',
	'html_tracks.c', 'items.c', 'json.c', 'marks.c', 'perfetto.c', 'perfetto_flows.c',
	'perfetto_lanes.c', 'perfetto_packets.c', 'prometheus.c', 'protobuf.c', 'provider_header.c',
	'report_csv.c', 'report_json.c', 'report_tables.c', 'report_text.c', 'schedule.c',
	'screen.c', 'table.c', 'tar.c', 'top_order.c', 'top_panels.c', 'top_view.c',
)
hot_sources += files(
	'dump.c', 'writer.c',
)
