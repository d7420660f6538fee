// The names of the rows in sight, with their buttons to fold and pin, and the key to the colours.
import { button, byId, cutName, element, rebuild, swatch } from "./dom.js";
import { lineColour } from "./draw_charts.js";
import { RULER_HEIGHT, ROW_PADDING, bandHeight, canFold, rowY, rowsInSight } from "./layout.js";
/** @import { View } from "./view.js" */

/** @type {Partial<Record<Band["kind"], string[][]>>} */
const KEYS = {
	frames: [
		["good", "frame"],
		["late", "late"],
	],
	holes: [["bad", "dropped"]],
	samples: [["text", "sample"]],
	states: [
		["running", "running"],
		["runnable", "waiting for a CPU"],
		["sleeping", "sleeping"],
		["blocked", "blocked"],
	],
};

/**
 * @param {View} view
 * @param {Row} row
 */
function titleOf(view, row) {
	const folded = view.isFolded(row);
	const pinned = view.pins.has(row);
	const isGroup = row.members.length > 0;
	const name = [cutName(row.label), isGroup && folded && element("span", "dim", `${row.members.length}`)];
	const arrow = element("span", "arrow", canFold(row) && (folded ? "▸" : "▾"));
	return element(
		"div",
		"title",
		canFold(row)
			? button(`fold ${row.id}`, [arrow, ...name], () => view.toggle(view.toggled, row), {
					className: "fold",
					ariaExpanded: `${!folded}`,
					tabIndex: -1,
				})
			: element("span", "fold", arrow, ...name),
		row.note &&
			Object.assign(element("span", "note", row.note.replace("estimated", "≈").replace(",", "")), {
				title: row.note,
			}),
		!isGroup &&
			button(`pin ${row.id}`, "", () => view.toggle(view.pins, row), {
				className: "pin",
				ariaPressed: `${pinned}`,
				ariaLabel: `Pin ${row.label}`,
				title: "Pin to the top (P)",
				tabIndex: -1,
			}),
	);
}

/**
 * @param {View} view
 * @param {Row} row
 */
function labelFor(view, row) {
	const legend = row.lines.map(
		(line, index) => line.name && element("div", "legend", swatch(lineColour(row, index)), cutName(line.name)),
	);
	const captions = row.bands
		.filter((band) => band.caption && band.shownLanes)
		.map((band) => {
			const caption = element("div", "caption", band.caption);
			Object.assign(caption.style, { top: `${band.top}px`, lineHeight: `${bandHeight(band)}px` });
			return caption;
		});
	// In a stacked chart, the first line lies lowest.
	if (row.lines[0]?.series.composition === "stacked") legend.reverse();
	const label = element(
		"div",
		row.members.length ? "label heading" : "label",
		titleOf(view, row),
		...legend,
		...captions,
	);
	const [{ top = ROW_PADDING } = {}] = row.bands;
	label.classList.toggle("chosen", view.choice?.row === row);
	label.dataset.row = row.label;
	Object.assign(label.style, {
		top: `${rowY(view, row) - RULER_HEIGHT}px`,
		height: `${row.height}px`,
		paddingTop: `${top - 3}px`,
	});
	return label;
}

/** @param {View} view */
export function showLabels(view) {
	const rows = rowsInSight(view);
	const labels = byId("labels");
	const kinds = new Set(view.rows.flatMap(({ bands }) => bands.map(({ kind }) => kind)));
	const places = rows
		.map((row) => [row.id, rowY(view, row), row.height, view.isFolded(row), view.pins.has(row)])
		.join();
	const keys = Object.entries(KEYS).flatMap(([kind, entries]) =>
		kinds.has(/** @type {Band["kind"]} */ (kind)) ? entries : [],
	);
	if (kinds.has("frames") && view.model.data.report.frame_streams.some(({ damaged }) => damaged))
		keys.splice(KEYS.frames?.length ?? 0, 0, ["bad", "damaged"]);
	if (view.openInstance?.chain.links.length) keys.push(["guilty", "the chain"]);
	Object.assign(labels.style, { top: `${RULER_HEIGHT}px`, width: `${view.left}px` });
	rebuild(labels, [places, view.choice?.row], () => rows.map((row) => labelFor(view, row)));
	rebuild(byId("key"), [keys.join()], () =>
		keys.map(([colour, words]) => element("span", "", swatch(`var(--${colour})`), words)),
	);
}
