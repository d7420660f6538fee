// Takes the view to a finding, a search result or a neighbouring mark.
import { byId } from "./dom.js";
import { markTitle } from "./draw_lanes.js";
import { RULER_HEIGHT } from "./layout.js";
import { firstFrom, isLate, touching } from "./model.js";
/** @import { View } from "./view.js" */

/** @param {Row} row */
function scrollToRow({ top, height }) {
	const scroller = byId("scroller");
	const least = top + height - scroller.clientHeight;
	scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), top - RULER_HEIGHT);
}

/**
 * Shows a mark with some of its neighbours.
 * @param {View} view
 * @param {Mark} mark
 */
export function frameMark(view, mark) {
	const { items } = mark.row.marks, at = items.indexOf(mark);
	const before = mark.begin - items[Math.max(at - 3, 0)].begin;
	const after = items[Math.min(at + 3, items.length - 1)].end - mark.end;
	const margin = Math.max(0.75 * (mark.end - mark.begin), Math.min(before, after) || before || after) || 1e6;
	view.show(mark.begin - margin, mark.end + margin);
}

/**
 * Pins a mark, and moves the view if it has to.
 * @param {View} view
 * @param {Mark} mark
 */
function visit(view, mark) {
	if (mark.begin < view.from || mark.begin > view.to)
		view.pan((mark.begin - (view.from + view.to) / 2) / view.pixel);
	view.pin(mark);
	scrollToRow(mark.row);
}

/**
 * The gap, late frame or task that a finding is about.
 * @param {Model} model
 * @param {number} time
 */
function markAt(model, time) {
	return model.rows.flatMap((row) => row.kind === "marks" ? touching(row.marks, time, time) : [])
		.find((mark) => mark.begin === time && (isLate(mark) || ["gap", "stall", "task"].includes(mark.kind)));
}

/**
 * @param {View} view
 * @param {number} index
 */
export function openFinding(view, index) {
	const time = view.model.data.report.findings[index]?.time_ns ?? null;
	view.finding = index;
	byId("findings").querySelectorAll("a").forEach((link, i) => { link.ariaCurrent = i === index ? "true" : null; });
	if (time === null) return;
	const mark = markAt(view.model, time);
	if (mark) {
		frameMark(view, mark);
		visit(view, mark);
	} else {
		const margin = Math.min((view.last - view.first) / 8, 5e8);
		view.show(time - margin, time + margin);
		view.pin(undefined);
	}
	byId("scroller").scrollIntoView({ block: "nearest" });
}

/**
 * Moves the pin by marks along its row, or by rows. With no pin, starts in the middle of the view.
 * @param {View} view
 * @param {number} along
 * @param {number} across
 */
export function stepPin(view, along, across) {
	const rows = view.model.rows.filter((row) => row.marks.items.length), { pinned } = view;
	const row = rows[pinned ? rows.indexOf(pinned.row) + across : 0];
	if (!row) return;
	const { items } = row.marks;
	const at = pinned && along ? items.indexOf(pinned) + along :
		firstFrom(items, pinned?.begin ?? (view.from + view.to) / 2);
	visit(view, items[Math.min(Math.max(at, 0), items.length - 1)]);
}

/**
 * Picks the marks whose track, name or process holds the words.
 * @param {View} view
 * @param {string} words
 */
export function search(view, words) {
	const wanted = words.trim().toLowerCase();
	/** @param {Mark} mark */
	const holds = (mark) =>
		[mark.row.track.name, markTitle(mark), mark.facts.process, mark.facts.state, isLate(mark) && "late"]
			.some((text) => typeof text === "string" && text.toLowerCase().includes(wanted));
	const rows = view.model.rows.filter((row) => row.kind !== "queue");
	view.matches = wanted ?
		new Set(rows.flatMap((row) => row.marks.items.filter(holds)).sort((a, b) => a.begin - b.begin)) : undefined;
	const chart = wanted && rows.find((row) => row.lines.some(({ track }) =>
		`${row.label} ${track.name}`.toLowerCase().includes(wanted)));
	if (chart && !view.matches?.size) {
		view.matches = undefined;
		scrollToRow(chart);
	}
	view.changed();
}

/**
 * @param {View} view
 * @param {number} direction 1 or -1
 */
export function stepMatch(view, direction) {
	const matches = [...view.matches ?? []];
	const at = view.pinned ? matches.indexOf(view.pinned) : -1;
	const mark = matches.at((Math.max(at, direction < 0 ? 0 : -1) + direction) % matches.length);
	if (!mark) return;
	frameMark(view, mark);
	visit(view, mark);
}
