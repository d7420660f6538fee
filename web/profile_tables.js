// The hottest functions and objects of each event that was sampled.
import { pathToCall, weighStacks } from "./flame.js";
import { counted } from "./format.js";
import { profilesOf } from "./model.js";
import { countCell, quantityCell, textCell } from "./table.js";
import { loadCell } from "./tables.js";
/** @import { View } from "./view.js" */

/**
 * @param {View} view
 * @param {string} event
 * @param {string} name of a function
 */
function openInFlames(view, event, name) {
	const { model, range } = view;
	const path = pathToCall(model, weighStacks(model, event, range), ([own]) => own === name) ?? [];
	view.set({ tab: "flame", query: name, flame: { mode: event, scope: "all", path } });
}

/**
 * @param {View} view
 * @param {ProfileFigures} profile
 * @returns {Table[]}
 */
function tablesOfProfile(view, { event, samples, weight, functions, objects }) {
	const id = event.replace(/\W/g, "");
	/** @type {(own: Figure, count: number) => number} */
	const percent = (own, count) => (100 * (own ?? count)) / (weight ?? samples);
	const hottest = functions.map((row) => ({
		...row,
		self: percent(row.self_weight, row.self_samples),
		total: percent(row.total_weight, row.total_samples),
	}));
	return [
		{
			id: `functions_${id}`,
			title: "Hottest functions",
			remark: `in ${counted(samples, "sample")} of ${event}`,
			headings: [">Self", ">Total", ">Samples", "Function", "Object"],
			rows: hottest
				.sort((a, b) => b.self - a.self || b.total - a.total)
				.map((row) => {
					const name =
						row.name ?? (row.object?.startsWith("[") ? row.object : `[${row.object ?? "unknown"}]`);
					return [
						loadCell(row.self),
						quantityCell(row.total, "%"),
						countCell(row.self_samples),
						textCell(name, () => openInFlames(view, event, name)),
						textCell(row.object),
					];
				}),
		},
		{
			id: `objects_${id}`,
			title: "Objects",
			remark: `of ${event}`,
			headings: [">Self", ">Samples", "Object"],
			rows: objects
				.map((row) => [
					loadCell(percent(row.weight, row.samples)),
					countCell(row.samples),
					textCell(row.name ?? "unknown"),
				])
				.sort(([a], [b]) => (b.value ?? 0) - (a.value ?? 0)),
		},
	];
}

/**
 * @param {View} view
 * @param {Figures} figures
 */
export function functionTables(view, figures) {
	return profilesOf(figures).flatMap((profile) => tablesOfProfile(view, profile));
}
