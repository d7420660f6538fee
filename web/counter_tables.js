// The ranking of memory traffic, and the tables of counters.
import { addLines } from "./charts.js";
import { formatMoment } from "./format.js";
import { groupBy, highest, lengthOf, touching } from "./lists.js";
import { goToTime, revealRow } from "./navigation.js";
import { countCell, quantityCell, textCell } from "./table.js";
import { trackCell } from "./tables.js";
/** @import { View } from "./view.js" */

/**
 * @param {boolean} estimated
 * @param {Figure | undefined} ci95
 * @param {Figure | undefined} value
 */
function errorCell(estimated, ci95, value) {
	if (!estimated || !value) return textCell("");
	return typeof ci95 === "number" ? quantityCell((100 * ci95) / value, "%", "±") : countCell(null);
}

/**
 * The sample, or bucket, in which a master moved most.
 * @param {View} view
 * @param {MasterFigures} master
 */
function peakOf({ model, range }, { name, aggregate }) {
	const lines = model.rows
		.flatMap((row) => row.lines)
		.filter(
			({ series }) =>
				series.traffic &&
				series.composition !== "stacked" &&
				series.engine === name &&
				series.aggregate === aggregate,
		);
	const [from, to] = range ?? [-Infinity, Infinity];
	const pieces = lines.length ? touching(addLines(name, lines).pieces, from + 1, to - 1) : [];
	return { peak: highest(pieces, ({ max }) => max), row: lines.at(0)?.tracks[0].row };
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function trafficTables(view, { masters }) {
	const ranked = [...masters].sort(
		(a, b) => Number(a.aggregate) - Number(b.aggregate) || (b.total ?? 0) - (a.total ?? 0),
	);
	const most = Math.max(...ranked.map(({ aggregate, total, ci95 }) => (aggregate ? 0 : (total ?? 0) + (ci95 ?? 0))));
	const stacked = view.model.rows.find(
		({ lines }) => lines[0]?.series.traffic && lines[0].series.composition === "stacked",
	);
	return [
		{
			id: "masters",
			title: "Masters",
			remark: ranked.some(({ estimated }) => estimated)
				? "≈ is an estimate, as the masters take turns on one counter"
				: "",
			headings: ["Master", ">Read", ">Written", ">Total", ">95% within", ">Peak", ">At"],
			rows: ranked.map((master) => {
				const { name, aggregate, total, ci95, estimated, whole } = master;
				const lead = estimated ? "≈ " : "";
				const { peak, row } = peakOf(view, master);
				const time = peak && peak.begin + lengthOf(peak) / 2;
				const hue =
					stacked?.lines.findIndex(({ tracks }) => tracks.some(({ series }) => series?.engine === name)) ??
					-1;
				const bar = { share: (total ?? 0) / most, error: (ci95 ?? 0) / most, hue: hue < 0 ? undefined : hue };
				return [
					textCell(aggregate ? `All (${name})` : name, row && (() => revealRow(view, row))),
					quantityCell(master.read, "bytes/s", lead),
					quantityCell(master.written, "bytes/s", lead),
					{
						...quantityCell(total, "bytes/s", `${whole ? "" : "at least "}${lead}`),
						bar: aggregate ? { share: 0 } : bar,
					},
					errorCell(estimated, ci95, total),
					quantityCell(peak?.max, "bytes/s", lead),
					time === undefined
						? quantityCell()
						: {
								value: time,
								text: formatMoment(time, 1e7),
								open: () => goToTime(view, time, aggregate ? row : stacked),
							},
				];
			}),
		},
	];
}

/** @param {CounterFigures} counter */
function isKnown({ total, mean }) {
	return typeof (total ?? mean) === "number";
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function counterTables(view, { counters }) {
	const tracks = new Map(view.model.tracks.filter(({ series }) => series).map((track) => [track.name, track]));
	/** @type {Map<string, CounterFigures[]>} */
	const sorts = groupBy(counters, (counter) =>
		!isKnown(counter)
			? "unknown"
			: [counter.total, counter.min, counter.mean, counter.max].some(Boolean)
				? counter.kind
				: "zero",
	);
	/** @type {(sort: string, cells: (counter: CounterFigures, lead: string) => Cell[]) => Cell[][]} */
	const rowsOf = (sort, cells) =>
		(sorts.get(sort) ?? []).map((counter) => {
			const title = [counter.name, ...Object.entries(counter.labels).map((label) => label.join("="))].join(" ");
			const lead = counter.estimated || counter.approximate ? "≈ " : "";
			return [textCell(counter.engine), trackCell(view, title, tracks.get(title)), ...cells(counter, lead)];
		});
	const ratios = counters.some(({ approximate }) => approximate);
	return [
		{
			id: "levels",
			title: "Levels",
			remark: ratios ? "≈ may differ from the report, which works a formula out from the counts' sums" : "",
			headings: ["Engine", "Counter", ">Mean", ">Min", ">Max", ">Last"],
			rows: rowsOf("level", ({ mean, min, max, last, unit }, lead) => [
				quantityCell(mean, unit, lead),
				...[min, max, last].map((value) => quantityCell(value, unit)),
			]),
		},
		{
			id: "amounts",
			title: "Amounts",
			headings: ["Engine", "Counter", ">Total", ">Rate", ">95% within"],
			rows: rowsOf("amount", ({ total, rate, ci95, unit, estimated }, lead) => [
				quantityCell(total, unit, lead),
				quantityCell(rate, `${unit ?? ""}/s`, lead),
				errorCell(estimated, ci95, total),
			]),
		},
		{
			id: "distributions",
			title: "Distributions",
			headings: ["Engine", "Counter", ">Count", ">Mean", ">Min", ">Max"],
			rows: rowsOf("distribution", ({ count, mean, min, max, unit }) => [
				countCell(count),
				...[mean, min, max].map((value) => quantityCell(value, unit)),
			]),
		},
		{
			id: "zero",
			title: "Always zero",
			folded: true,
			headings: ["Engine", "Counter"],
			rows: rowsOf("zero", () => []),
		},
		{
			id: "unknown",
			title: "Unknown",
			folded: true,
			headings: ["Engine", "Counter", "Why"],
			rows: rowsOf("unknown", ({ reason }) => [textCell(reason ?? "no reading")]),
		},
	];
}

/**
 * A range has each source's load, where the whole run has the best of them.
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function loadCounterTables(view, figures) {
	const [levels] = counterTables(view, {
		...figures,
		counters: figures.counters.filter(({ quantity }) => quantity === "load"),
	});
	return [{ ...levels, id: "load_levels", title: "Loads" }];
}
