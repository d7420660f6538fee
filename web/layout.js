// Decides which rows are shown, and gives each its place, in CSS pixels.
import { sumOf } from "./lists.js";
import { rowOfLink } from "./story.js";
/** @import { View } from "./view.js" */

export const OVERVIEW_HEIGHT = 18;
export const RULER_HEIGHT = OVERVIEW_HEIGHT + 22;
export const ROW_PADDING = 4;
/** Above a link's row, for its words. */
const HEADROOM = 20;
const LEGEND_LINE = 14;
const HEADING_HEIGHT = 22;
const CHART_HEIGHT = 52;
const TRAFFIC_HEIGHT = 190;
const CAPTION_HEIGHT = 13;
const FOLDED_LANES = 3;
/** Rows are drawn larger by this factor, if they then take no more than half the window. */
const ROOMY = 1.35;

/** @param {Row} row */
export function canFold({ members, bands }) {
	return (
		members.length > 0 ||
		bands.some(({ kind, caption, lanes }) => caption || (kind === "spans" && lanes.length > FOLDED_LANES))
	);
}

/** @param {Band} band */
export function bandHeight({ shownLanes, laneHeight, caption }) {
	return shownLanes && Math.max(shownLanes * laneHeight, caption ? CAPTION_HEIGHT : 0);
}

/**
 * @param {Row} row
 * @param {boolean} folded
 * @param {number} headroom
 * @param {number} scale
 */
function measureRow(row, folded, headroom, scale) {
	if (row.members.length) return HEADING_HEIGHT;
	if (row.lines.length) {
		const least = row.lines[0].series.traffic && row.lines[0].series.composition ? TRAFFIC_HEIGHT : CHART_HEIGHT;
		return Math.max(Math.round(least * scale), HEADING_HEIGHT + LEGEND_LINE * row.lines.length + ROW_PADDING);
	}
	let top = ROW_PADDING + headroom;
	for (const band of row.bands) {
		const most = !folded ? Infinity : band.caption ? 0 : band.kind === "spans" ? FOLDED_LANES : Infinity;
		band.top = top;
		band.laneHeight = Math.round(band.usualHeight * scale);
		band.shownLanes = Math.min(band.lanes.length, most);
		top += bandHeight(band) && bandHeight(band) + 1;
	}
	return Math.max(top + ROW_PADDING - 1, HEADING_HEIGHT + 2);
}

/**
 * Pinned rows come first, and stay in sight while they leave room for others.
 * @param {View} view
 * @returns the height of all
 */
export function layOut(view) {
	const { model, pins, openInstance: instance } = view;
	const others =
		view.focused && instance
			? instance.rows
			: model.groups.flatMap((group) => [group, ...(view.isFolded(group) ? [] : group.members)]);
	const linked = instance?.chain.links.map((link) => rowOfLink(model, instance, link)) ?? [];
	/** @type {(row: Row, scale: number) => number} */
	const heightOf = (row, scale) => measureRow(row, view.isFolded(row), linked.includes(row) ? HEADROOM : 0, scale);
	let top = RULER_HEIGHT;
	view.rows = [...pins, ...others.filter((row) => !pins.has(row))];
	const scale = sumOf(view.rows, (row) => heightOf(row, ROOMY)) <= innerHeight / 2 ? ROOMY : 1;
	for (const row of view.rows) {
		row.top = top;
		row.height = heightOf(row, scale);
		top += row.height;
	}
	view.fixedRows = sumOf([...pins], (row) => row.height) < innerHeight / 3 ? pins.size : 0;
	return top;
}

/**
 * Where the rows that scroll begin, on the canvas.
 * @param {View} view
 */
export function fixedHeight({ rows, fixedRows }) {
	return RULER_HEIGHT + sumOf(rows.slice(0, fixedRows), (row) => row.height);
}

/**
 * Where a row's top is on the canvas.
 * @param {View} view
 * @param {Row} row
 */
export function rowY(view, row) {
	return row.top - (view.fixedRows && view.pins.has(row) ? 0 : view.scroll);
}

/**
 * The fixed ones come last, since they cover the others.
 * @param {View} view
 */
export function rowsInSight(view) {
	const covered = fixedHeight(view);
	const moving = view.rows
		.slice(view.fixedRows)
		.filter(({ top, height }) => top + height - view.scroll > covered && top - view.scroll < view.height);
	return [...moving, ...view.rows.slice(0, view.fixedRows)];
}

/**
 * Where a mark's lane is on the canvas. One that is folded away has the last that is shown.
 * @param {View} view
 * @param {Band} band
 * @param {number} lane
 */
export function laneY(view, band, lane) {
	const inset = (bandHeight(band) - band.shownLanes * band.laneHeight) / 2;
	return rowY(view, band.row) + band.top + inset + Math.min(lane, band.shownLanes - 1) * band.laneHeight;
}
