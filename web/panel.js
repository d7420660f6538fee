// The panel below the timeline: its tabs, and whether they show the whole run or a range.
import { counterTables, loadCounterTables, trafficTables } from "./counter_tables.js";
import { button, byId, element, rebuild } from "./dom.js";
import { flameGraph } from "./flame.js";
import { exactSeconds, formatDuration } from "./format.js";
import { inputTables } from "./input_tables.js";
import { inspect } from "./inspector.js";
import { measureRange } from "./measure.js";
import { isDetailed } from "./model.js";
import { functionTables } from "./profile_tables.js";
import { tableOf } from "./table.js";
import { engineTables, frameTables, spanTables, threadTables } from "./tables.js";
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {(data: Bulk) => unknown} applies
 * @property {(view: View, figures: Figures) => Table[]} [tables]
 */

/** @type {Tab[]} */
const TABS = [
	{ id: "details", title: "Details", applies: ({ tracks }) => tracks.length },
	{ id: "frames", title: "Frames", applies: ({ report }) => report.frame_streams.length, tables: frameTables },
	{ id: "traffic", title: "Memory traffic", applies: ({ report }) => report.masters.length, tables: trafficTables },
	{
		id: "engines",
		title: "Engines",
		applies: ({ report }) => report.engines.length + report.loads.length,
		tables: (view, figures) => [
			...engineTables(view, figures),
			...(view.range ? loadCounterTables(view, figures) : []),
		],
	},
	{ id: "threads", title: "Threads", applies: ({ report }) => report.threads.length, tables: threadTables },
	{ id: "flame", title: "Flame graph", applies: ({ functions }) => functions.length },
	{ id: "functions", title: "Functions", applies: ({ report }) => report.profile, tables: functionTables },
	{ id: "spans", title: "Spans", applies: ({ report }) => report.spans.length, tables: spanTables },
	{ id: "counters", title: "Counters", applies: ({ report }) => report.counters.length, tables: counterTables },
	{ id: "inputs", title: "Inputs", applies: () => true, tables: inputTables },
];

/** @type {{range: Stretch, figures: Figures} | undefined} */
let lastMeasured;

/** @param {Model} model */
export function tabsOf({ data }) {
	return TABS.filter(({ applies }) => applies(data));
}

/**
 * The tab with what the report leads with.
 * @param {Model} model
 */
export function leadingTab(model) {
	const { frame_streams, masters, engines, profile, threads } = model.data.report;
	if (frame_streams.length) return "frames";
	if (masters.length > 1) return "traffic";
	if (engines.length) return "engines";
	if (profile) return "flame";
	return threads.length ? "threads" : tabsOf(model).filter(({ id }) => id !== "details")[0].id;
}

/**
 * @param {View} view
 * @param {Tab} tab
 */
export function tablesOf(view, { tables }) {
	const { model, range } = view;
	if (!tables) return [];
	if (range && lastMeasured?.range !== range) lastMeasured = { range, figures: measureRange(model, range) };
	return tables(view, range && lastMeasured ? lastMeasured.figures : model.data.report).filter(
		({ rows }) => rows.length,
	);
}

/** @param {View} view */
function periodOf(view) {
	const { range, model } = view;
	if (!range) return [];
	const command = element("code", "", `report --time ${range.map(exactSeconds).join(",")}`);
	return [
		element("strong", "", `${formatDuration(range[1] - range[0])} range`),
		isDetailed(model, range)
			? element("span", "", "The figures of ", command)
			: element("span", "warning", "Approximate: the page has only sums here. For exact figures, run ", command),
		button("whole", "Whole run", () => view.set({ range: undefined }), { title: "Esc" }),
	];
}

/**
 * @param {View} view
 * @param {Tab} tab
 */
function contentOf(view, tab) {
	if (tab.id === "details") return inspect(view);
	if (tab.id === "flame") return flameGraph(view);
	const tables = tablesOf(view, tab).map((table) => tableOf(view, table));
	return tables.length ? tables : [element("p", "dim", "The page has nothing of this kind for the range.")];
}

/** @param {View} view */
export function showPanel(view) {
	const { model, range, choice } = view;
	const tabs = tabsOf(model);
	const content = byId("content");
	const tab = tabs.find(({ id }) => id === view.tab) ?? tabs[0];
	const lost = model.data.report.losses.length > 0;
	const inputs =
		tab.id === "details"
			? [choice, view.openInstance, view.link, view.shift]
			: [range, view.query, tab.id === "flame" ? view.flame : view.sorts];
	if (
		rebuild(byId("tabs"), [tab], () =>
			tabs.map(({ id, title }) =>
				button(id, id === "inputs" && lost ? "Losses, inputs" : title, () => view.set({ tab: id }), {
					role: "tab",
					ariaSelected: `${id === tab.id}`,
				}),
			),
		)
	)
		content.scrollTop = 0;
	byId("panel").dataset.tab = tab.id;
	content.ariaLive = tab.id === "details" ? "polite" : "off";
	rebuild(byId("period"), [range], () => periodOf(view));
	if (rebuild(content, [tab, ...inputs], () => contentOf(view, tab)))
		content.querySelector(".found")?.scrollIntoView({ block: "nearest" });
}
