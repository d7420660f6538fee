// Takes the view to a row, a mark or a neighbouring one.
import { arrowsInto, arrowsOutOf } from "./arrows.js";
import { firstWhere, highest, lengthOf } from "./lists.js";
/** @import { View } from "./view.js" */

/**
 * Unfolds what hides a row, and scrolls to it.
 * @param {View} view
 * @param {Row} row
 */
export function bringIntoSight(view, row) {
	const isShown = view.pins.has(row) || (view.focused && view.openInstance?.rows.includes(row));
	if (!isShown) view.onlyChain = false;
	if (!isShown && row.group && view.isFolded(row.group)) view.toggle(view.toggled, row.group);
	view.set({ wanted: row });
}

/**
 * @param {View} view
 * @param {Choice} choice
 */
function choose(view, choice) {
	const { row, time, mark } = choice;
	const { begin, end } = mark ?? { begin: time, end: time };
	if (!view.panes.some(({ from, to }) => end >= from && begin <= to))
		view.pan((time - (view.from + view.to) / 2) / view.pixel);
	bringIntoSight(view, row);
	if (mark?.band && view.isFolded(row) && (mark.band.caption || mark.lane >= Math.max(mark.band.shownLanes, 1)))
		view.toggle(view.toggled, row);
	view.set({ choice, link: -1 });
}

/**
 * @param {View} view
 * @param {Row} row
 */
export function revealRow(view, row) {
	choose(view, { row, time: (view.from + view.to) / 2 });
}

/**
 * @param {View} view
 * @param {number} time
 * @param {Row | undefined} row
 */
export function goToTime(view, time, row) {
	if (row) choose(view, { row, time });
}

/**
 * Shows a mark with some of its neighbours.
 * @param {View} view
 * @param {Mark} mark
 */
export function frameMark(view, mark) {
	const items = mark.band?.lanes[mark.lane].items ?? [mark];
	const at = items.indexOf(mark);
	const before = mark.begin - items[Math.max(at - 3, 0)].begin;
	const after = items[Math.min(at + 3, items.length - 1)].end - mark.end;
	const margin = Math.min(
		Math.max(0.75 * lengthOf(mark), Math.min(before, after) || before || after),
		8 * lengthOf(mark) || Infinity,
	);
	view.shift = undefined;
	view.show(mark.begin - (margin || 1e8), mark.end + (margin || 1e8));
}

/**
 * @param {View} view
 * @param {Mark} mark
 * @param {boolean} zoom
 */
export function goToMark(view, mark, zoom = true, time = mark.begin) {
	if (!mark.band) return;
	if (zoom) frameMark(view, mark);
	choose(view, { row: mark.band.row, time, mark });
}

/**
 * Follows a wake-up, a fence or a flow from the chosen mark: back to the last that it waited for, or on.
 * @param {View} view
 * @param {boolean} back
 */
export function followArrow(view, back) {
	const mark = view.choice?.mark;
	if (!mark) return;
	const arrow = back
		? highest(arrowsInto(view.model, mark), ({ leaves }) => leaves)
		: arrowsOutOf(view.model, mark).at(0);
	if (arrow) goToMark(view, back ? arrow.from : arrow.to, false, back ? arrow.leaves : arrow.arrives);
	view.set({ tab: "details" });
}

/**
 * @param {Sorted<Extent>} sorted
 * @param {number} time
 */
function indexNear({ items }, time) {
	const next = firstWhere(items.length, (i) => items[i].begin > time);
	return next < items.length && (!next || items[next].begin - time < time - items[next - 1].end) ? next : next - 1;
}

/**
 * Moves the choice along its lane or chart, or across to the next. With none, starts in the middle of the view.
 * @param {View} view
 * @param {number} along
 * @param {number} across
 */
export function stepChoice(view, along, across) {
	const { choice } = view;
	const time = choice?.time ?? (view.from + view.to) / 2;
	const mark = choice?.mark;
	/** @type {{row: Row, lane?: Sorted<Mark>}[]} */
	const stops = view.rows.flatMap((row) => {
		const lanes = row.bands
			.flatMap((band) => band.lanes.slice(0, band.shownLanes))
			.filter(({ items }) => items.length);
		return lanes.length ? lanes.map((lane) => ({ row, lane })) : { row };
	});
	const at = stops.findIndex(
		({ row, lane }) => row === choice?.row && (!mark || lane === mark.band?.lanes[mark.lane]),
	);
	const stop = at < 0 ? stops.find(({ row }) => !row.members.length) : stops[at + across];
	if (!stop) return;
	const { row, lane } = stop;
	const sorted = lane ?? highest(row.lines, ({ pieces }) => pieces.items.length)?.pieces;
	const here = !sorted ? 0 : lane && mark && along ? lane.items.indexOf(mark) : indexNear(sorted, time);
	const index = Math.min(Math.max(here + (at < 0 ? 0 : along), 0), (sorted?.items.length ?? 0) - 1);
	const item = sorted?.items[index];
	// Going across keeps the time, so that coming back finds the same mark.
	const own = item && (along || at < 0) ? item.begin + lengthOf(item) / 2 : time;
	const { from, to } = view;
	choose(view, { row, time: own, mark: lane?.items[index] });
	if (across) view.show(from, to);
	view.set({ tab: "details" });
}
