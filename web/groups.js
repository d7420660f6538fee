// Puts the rows under their headings, in the order in which frames pass them.
import { chartRows, isBlank, linesOf, trafficRow } from "./charts.js";
import { compareNames, groupBy } from "./lists.js";
import { processGroups } from "./processes.js";
import { groupOf, rowOf } from "./rows.js";

/** An engine with so many charts gets a group for them. */
const CHARTS_OF_A_GROUP = 4;

/** @param {Track} track */
function firstTime({ summed, marks, guests }) {
	return (summed.items[0] ?? marks[0] ?? guests[0])?.begin ?? 0;
}

/**
 * @param {Model} model
 * @param {Line[]} lines
 */
function counterGroups(model, lines) {
	const rows = chartRows(model, lines);
	/** @param {Row} row */
	const ownerOf = (row) => {
		const owners = new Set(row.lines.map(({ series }) => (series.labels.pid ? "Process" : series.engine)));
		return owners.size === 1 ? [...owners][0] : null;
	};
	const sizes = groupBy(rows, ownerOf);
	const owned = groupBy(rows, (row) =>
		(sizes.get(ownerOf(row))?.length ?? 0) >= CHARTS_OF_A_GROUP ? ownerOf(row) : null,
	);
	return [...owned]
		.sort(([a], [b]) => compareNames(a ?? "", b ?? ""))
		.flatMap(([owner, members]) => groupOf(model, owner ? `${owner} counters` : "Counters", members));
}

/** @param {Model} model */
export function buildGroups(model) {
	/** @type {(kind: TrackKind, streamKind?: string) => Row[]} */
	const rowsOf = (kind, streamKind) =>
		model.tracks
			.filter((track) => track.kind === kind && track.stream?.kind === streamKind)
			.sort(
				(a, b) =>
					a.timeline - b.timeline ||
					(kind === "cpu" ? 0 : firstTime(a) - firstTime(b)) ||
					compareNames(a.name, b.name),
			)
			.map((track) => rowOf(model, [track]));
	const engines = rowsOf("engine");
	const elements = rowsOf("element");
	const lines = groupBy(linesOf(model), (line) => {
		const { traffic, quantity, labels } = line.series;
		if (isBlank(line)) return "blank";
		return traffic
			? "traffic"
			: labels.element
				? "queues"
				: quantity === "load" && !labels.pid
					? "loads"
					: "counters";
	});
	/** @param {"blank" | "traffic" | "queues" | "loads"} topic */
	const charts = (topic) => chartRows(model, lines.get(topic) ?? []);
	const stacked = trafficRow(model, lines.get("traffic") ?? []);
	engines.forEach((row, hue) => {
		row.hue = hue;
	});
	return [
		...groupOf(model, "Lost data", rowsOf("losses")),
		...groupOf(model, "Cameras", rowsOf("frames", "camera")),
		...groupOf(model, "Pipelines", rowsOf("frames", "pipeline")),
		...groupOf(model, "Displays", rowsOf("frames", "display"), false),
		...groupOf(model, "Pipeline elements", [...elements, ...charts("queues")]),
		...groupOf(model, "Engines", [...engines, ...charts("loads")], false),
		...groupOf(model, "Memory traffic", stacked),
		...groupOf(
			model,
			stacked.length ? "Reads and writes" : "Memory traffic",
			charts("traffic"),
			stacked.length > 0,
		),
		...groupOf(model, "CPUs", rowsOf("cpu")),
		...processGroups(model),
		...counterGroups(model, lines.get("counters") ?? []),
		...groupOf(model, "All zero or unknown", charts("blank"), true),
	];
}
