// Finds a name wherever the page shows it, and brings each place into sight in turn.
import { byId } from "./dom.js";
import { flameModes, pathToCall, weighStacks } from "./flame.js";
import { formatCount } from "./format.js";
import { isLate, markTitle } from "./marks.js";
import { goToMark, revealRow } from "./navigation.js";
import { tablesOf, tabsOf } from "./panel.js";
import { marksOf } from "./rows.js";
import { openFinding } from "./tour.js";
/** @import { View } from "./view.js" */

/** @typedef {(text: unknown) => boolean} Test */

/** The query that was searched, how to visit each hit, and the one that was visited last. */
let found = { query: "", visits: /** @type {((() => void) | Mark)[]} */ ([]), at: -1 };

/**
 * @param {Model} model
 * @param {Test} holds
 */
function findRows({ groups }, holds) {
	return groups
		.flatMap((group) => [group, ...group.members])
		.filter(
			({ label, lines, bands }) =>
				holds(label) ||
				bands.some(({ caption }) => holds(caption)) ||
				lines.some(
					({ name, tracks }) =>
						holds(name) ||
						tracks.some((track) =>
							[track.name, track.series?.engine, track.series?.description].some(holds),
						),
				),
		);
}

/**
 * A thread's states are found by its row, and an element's spans on their thread.
 * @param {Model} model
 * @param {Test} holds
 */
function findMarks({ rows }, holds) {
	/** @type {Map<Facts, boolean>} Many marks share their words. */
	const tested = new Map();
	/** @param {Mark} mark */
	const hasWords = ({ words, track }) => {
		const { name, owner, state, message, damage, completed_name, awaited_name, cause_thread, cause_resource } =
			words;
		const texts = [
			track.kind !== "states" && !track.stream && name,
			owner,
			state,
			message,
			damage,
			completed_name,
			awaited_name,
			cause_thread,
			cause_resource,
		];
		if (!tested.has(words)) tested.set(words, texts.some(holds));
		return tested.get(words);
	};
	return rows
		.flatMap((row) =>
			marksOf(row).filter(
				(mark) =>
					mark.track.row === row &&
					(hasWords(mark) ||
						(mark.track.stream && (holds(markTitle(mark)) || (isLate(mark) && holds("late"))))),
			),
		)
		.sort((a, b) => a.begin - b.begin);
}

/**
 * @param {View} view
 * @param {Test} holds
 */
function findCalls(view, holds) {
	const { model } = view;
	const calls = new Set(model.data.functions.filter(([name]) => holds(name)));
	return (calls.size ? flameModes(model) : []).flatMap((mode) => {
		const path = pathToCall(model, weighStacks(model, mode, undefined), (call) => calls.has(call));
		return path ? () => view.set({ tab: "flame", range: undefined, flame: { mode, scope: "all", path } }) : [];
	});
}

/**
 * @param {View} view
 * @param {Test} holds
 */
function findWords(view, holds) {
	const { file, data } = view.model;
	const tabs = tabsOf(view.model).filter((tab) =>
		tablesOf(view, tab).some(({ rows }) =>
			rows.some((cells) => cells.some(({ text, value }) => value === undefined && holds(text))),
		),
	);
	const findings = [...file.findings.keys()].filter((index) => {
		const { text, remarks, advice } = file.findings[index];
		return [
			text,
			advice,
			...remarks,
			...data.stories[index].chain.links.flatMap(({ subject, calls }) => [subject, calls]),
		].some(holds);
	});
	return [
		...tabs.map(
			({ id }) =>
				() =>
					view.set({ tab: id }),
		),
		...findings.map((index) => () => openFinding(view, index)),
	];
}

/**
 * Searches again if the query has changed, and says how many were found.
 * @param {View} view
 */
export function updateSearch(view) {
	const box = /** @type {HTMLInputElement} */ (byId("search"));
	const query = view.query.trim().toLowerCase();
	/** @type {Test} */
	const holds = (text) => typeof text === "string" && text.toLowerCase().includes(query);
	if (query !== found.query) {
		const marks = query ? findMarks(view.model, holds) : [];
		const visits = !query
			? []
			: [
					...findRows(view.model, holds).map((row) => () => revealRow(view, row)),
					...findCalls(view, holds),
					...marks,
					...findWords(view, holds),
				];
		view.matches = new Set(marks);
		found = { query, visits, at: -1 };
	}
	const {
		visits: { length },
		at,
	} = found;
	if (document.activeElement !== box) box.value = view.query;
	byId("matches").textContent = !query
		? ""
		: at < 0
			? `${formatCount(length)} found`
			: `${formatCount(at + 1)} of ${formatCount(length)}`;
}

/**
 * @param {View} view
 * @param {number} step 1 or -1
 */
export function stepSearch(view, step) {
	updateSearch(view);
	const { visits, at } = found;
	if (!visits.length) return;
	found.at = (Math.max(at, step < 0 ? 0 : -1) + step + visits.length) % visits.length;
	const visit = visits[found.at];
	if (typeof visit === "function") return visit();
	goToMark(view, visit);
	view.set({ tab: "details" });
}
