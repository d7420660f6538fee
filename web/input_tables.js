// What was read, what was lost and what was assumed.
import { countCell, textCell } from "./table.js";
/** @import { View } from "./view.js" */

/**
 * @param {View} view
 * @returns {Table[]}
 */
export function inputTables({ model }) {
	const { report, left_out } = model.data;
	const { losses, inputs, notes, event_kinds } = report;
	const limits = left_out.map((kind) =>
		kind === "counter"
			? "some counters have no chart, and no figures for a range"
			: `some threads' ${kind} share the row "The rest"`,
	);
	return [
		{
			id: "losses",
			title: "Losses",
			headings: [">Records", "Input", "Source", "Reason"],
			rows: losses.map(({ records, input, source, reason }) => [
				countCell(records),
				textCell(input),
				textCell(source),
				textCell(reason),
			]),
		},
		{
			id: "inputs",
			title: "Inputs",
			headings: ["Input", "Source", ""],
			rows: inputs.map(({ name, source, aligned }) => [
				textCell(name),
				textCell(source),
				textCell(aligned ? "" : "unaligned: its times count from its own start"),
			]),
		},
		{
			id: "notes",
			title: "Notes",
			headings: ["Source", "Note"],
			rows: [...notes, ...limits.map((text) => ({ source: "page", text }))].map(({ source, text }) => [
				textCell(source),
				textCell(text),
			]),
		},
		{
			id: "kinds",
			title: "Kinds of event",
			folded: true,
			headings: ["Input", "Event", ">Count", "Used"],
			rows: event_kinds.map(({ input, name, count, used }) => [
				textCell(input),
				textCell(name),
				countCell(count),
				textCell(used ? "yes" : "no"),
			]),
		},
	];
}
