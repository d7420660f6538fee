// Makes lines of the counters, and decides which share a chart and what each is called.
import { byTime, compareNames, groupBy, indexed, lengthOf, shareIn, sumOf } from "./lists.js";
import { newRow } from "./rows.js";

const MAX_LINES = 8;
const MAX_MASTERS = 12;
/** Different counters of these quantities are worth seeing on one scale. */
const COMPARABLE = ["temperature", "frequency", "power"];
/** A reading stands until the next, unless that is so many times later than the one before. */
const PATIENCE = 3;

/**
 * @param {Piece[]} pieces
 * @param {Stretch[]} stretches
 */
function cutPieces(pieces, stretches) {
	return stretches.flatMap(([from, to]) =>
		pieces
			.filter((piece) => shareIn(piece, from, to))
			.map((piece) => {
				const share = shareIn(piece, from, to);
				const begin = Math.max(piece.begin, from);
				const end = Math.min(piece.end, to);
				return share === 1
					? piece
					: { ...piece, begin, end, weight: piece.weight * share, sum: piece.sum * share };
			}),
	);
}

/**
 * @param {Track} track
 * @param {Series} series
 * @returns {Piece[]}
 */
function samplesOf({ marks, end_ns }, { kind, held }) {
	return marks.flatMap((mark, i) => {
		const { value, moment, min, max } = mark.facts;
		const { begin } = mark;
		let end = held ? Math.max(Math.min(mark.end, end_ns), begin + 1) : mark.end;
		if (value === undefined) return [];
		if (moment && kind === "level") {
			const stood = i ? begin - marks[i - 1].begin : Infinity;
			end = Math.max(Math.min(marks[i + 1]?.begin ?? end_ns, begin + PATIENCE * stood), begin + 1);
		}
		const weight = end - begin || 1;
		const amount = kind === "amount";
		const level = amount && end > begin ? (value * 1e9) / weight : value;
		return { begin, end, weight, sum: amount ? value : value * weight, min: min ?? level, max: max ?? level };
	});
}

/**
 * @param {Model} model
 * @returns {Line[]}
 */
export function linesOf({ tracks, bucketed, detailed }) {
	return tracks.flatMap((track) => {
		const { series } = track;
		if (!series) return [];
		const samples = samplesOf(track, series);
		const buckets = track.summed.items.map(({ begin, end, figures: [weight, sum, min, max] }) => ({
			begin,
			end,
			weight,
			sum,
			min,
			max,
		}));
		const pieces = bucketed.length ? [...cutPieces(samples, detailed), ...cutPieces(buckets, bucketed)] : samples;
		return { name: track.name, tracks: [track], series, pieces: indexed(pieces.sort(byTime)) };
	});
}

/** @param {Line} line */
export function isBlank({ pieces }) {
	return pieces.items.every((piece) => !piece.sum);
}

/**
 * Drops the words with which all names begin.
 * @param {string[]} names
 */
function withoutCommonStart(names) {
	const words = names.map((name) => name.split(/(?<=[._ -])/));
	let shared = 0;
	while (words.every((own) => shared < own.length - 1 && own[shared] === words[0][shared])) shared++;
	return words.map((own) => own.slice(shared).join(""));
}

/**
 * Whether a name such as ARM_Mali-V500_cnt7 says nothing without its description.
 * @param {string} name
 */
function isNumbered(name) {
	return /^[^.]*_[^._]*\d[^._]*$/.test(name);
}

/**
 * Names each line by what the others do not have.
 * @param {Line[]} lines
 * @param {string} label of their chart
 */
function nameLines(lines, label) {
	/** @param {(series: Series) => unknown} part */
	const variety = (part) => new Set(lines.map(({ series }) => part(series))).size;
	const names = withoutCommonStart(lines.map(({ series }) => series.name));
	lines.forEach((line, i) => {
		const { name, engine, labels, description, title, traffic } = line.series;
		const ownLabels = Object.entries(labels)
			.filter(([key]) => variety((other) => other.labels[key]) > 1)
			.map(([key, value]) => (/^\d+$/.test(value) ? `${key} ${value}` : value));
		const what = variety((other) => other.name) === 1 ? "" : title && description ? description : names[i];
		const meaning = !label.includes(name) ? (description ?? name) : (isNumbered(name) && description) || "";
		const alone =
			Object.values(labels)
				.filter((value) => !label.includes(value))
				.join(" ") || meaning;
		if (traffic && traffic !== "both") line.name = [traffic, ...ownLabels].join(", ");
		else if (lines.length === 1) line.name = alone;
		else if (variety((other) => other.engine) === lines.length) line.name = engine ?? name;
		else line.name = [what, ...ownLabels].filter(Boolean).join(", ") || "all";
	});
}

/**
 * @param {Line} a
 * @param {Line} b
 */
function heaviestFirst(a, b) {
	/** @param {Line} line */
	const total = ({ pieces }) => sumOf(pieces.items, ({ sum }) => sum);
	return total(b) - total(a);
}

/** @param {Series} series */
function chartLabel({ name, engine, quantity, title, traffic, aggregate, labels }) {
	if (traffic) return aggregate ? `All (${engine})` : `${engine}`;
	if (title) return title;
	if (labels.element) return `${labels.element} level`;
	if (quantity && COMPARABLE.includes(quantity)) return quantity[0].toUpperCase() + quantity.slice(1);
	return quantity === "load" && engine ? `${engine} load` : name;
}

/**
 * Series share a chart if they have one label and are drawn in one way.
 * @param {Model} model
 * @param {Line[]} lines
 */
export function chartRows(model, lines) {
	const sorted = [...lines].sort((a, b) => compareNames(a.tracks[0].name, b.tracks[0].name));
	const alike = groupBy(sorted, ({ series, tracks }) =>
		JSON.stringify([
			chartLabel(series),
			series.kind,
			series.unit,
			series.kind === "amount" && series.momentary,
			series.display,
			series.rendering,
			series.composition,
			tracks[0].timeline,
		]),
	);
	return [...alike.values()].flatMap((all) => {
		const label = chartLabel(all[0].series);
		const parts = Math.ceil(all.length / MAX_LINES);
		const size = Math.ceil(all.length / parts);
		nameLines(all, label);
		// Where different counters need several charts, those of one size go together.
		if (parts > 1 && all.some(({ series }) => series.name !== all[0].series.name)) all.sort(heaviestFirst);
		return Array.from({ length: parts }, (_, i) => {
			const own = all.slice(i * size, (i + 1) * size);
			return Object.assign(
				newRow(
					model,
					parts > 1 ? `${label}, ${i + 1} of ${parts}` : label,
					own.flatMap((line) => line.tracks),
				),
				{ lines: own },
			);
		});
	});
}

/**
 * Adds up lines whose samples end together, as a master's reads and writes do.
 * @param {string} name
 * @param {Line[]} lines
 * @returns {Line}
 */
export function addLines(name, lines) {
	const pieces = [
		...groupBy(
			lines.flatMap((line) => line.pieces.items),
			({ end }) => end,
		).values(),
	].map((parts) => {
		const rate = sumOf(parts, ({ sum, weight }) => sum / weight);
		const [first] = parts;
		return { ...first, sum: rate * first.weight, min: rate * 1e9, max: rate * 1e9 };
	});
	const series = { ...lines[0].series, composition: "stacked", rendering: null, display: null, colour: 0 };
	return {
		name,
		tracks: lines.flatMap((line) => line.tracks),
		series,
		pieces: indexed(pieces.filter(lengthOf).sort(byTime)),
	};
}

/**
 * All masters' traffic, with the heaviest at the bottom.
 * @param {Model} model
 * @param {Line[]} lines
 * @returns {Row[]} none, unless there are several
 */
export function trafficRow(model, lines) {
	const named = lines.filter(
		({ series, tracks }) => !series.aggregate && tracks[0].timeline === lines[0].tracks[0].timeline,
	);
	const masters = [...groupBy(named, ({ series }) => `${series.engine}`)]
		.map(([name, own]) => addLines(name, own))
		.sort(heaviestFirst);
	if (masters.length < 2) return [];
	const others = masters.length > MAX_MASTERS ? masters.splice(MAX_MASTERS - 1) : [];
	if (others.length) masters.push(addLines(`${others.length} others`, others));
	return [
		Object.assign(
			newRow(
				model,
				"By master",
				named.flatMap((line) => line.tracks),
			),
			{ lines: masters },
		),
	];
}
