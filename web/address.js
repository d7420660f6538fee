// Keeps the view in the address, so that a reload or a colleague sees the same.
import { exactSeconds } from "./format.js";
import { RULER_HEIGHT, rowsInSight } from "./layout.js";
import { closeFinding, openFinding, stepInstance } from "./tour.js";
import { leadingTab } from "./panel.js";
import { marksOf } from "./rows.js";
/** @import { View } from "./view.js" */

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 120;

/** @type {number | undefined} */
let addressTimer;

/** @param {View} view */
function addressOf(view) {
	const { choice, range, shift, flame, finding } = view;
	const open = finding >= 0;
	const top = view.scroll > 0 && rowsInSight(view)[0];
	/** @param {Set<Row>} rows */
	const ids = (rows) => [...rows].map(({ id }) => id).join(",");
	const parts = {
		finding: open && finding + 1,
		instance: open && view.instance + 1,
		link: open && `${view.link + 1}`,
		rows: open && !view.onlyChain && "all",
		view: [view.from, view.to].map(exactSeconds).join(","),
		beside: shift !== undefined && exactSeconds(shift),
		range: range?.map(exactSeconds).join(","),
		pick: choice && [choice.row.id, exactSeconds(choice.time), ...(choice.mark ? [choice.mark.id] : [])].join(","),
		pins: ids(view.pins),
		folds: ids(view.toggled),
		top: top && `${top.id},${Math.round(view.scroll + RULER_HEIGHT - top.top)}`,
		search: view.query,
		tab: view.tab,
		sort: Object.entries(view.sorts).flat().join(","),
		flame: view.tab === "flame" && [flame.mode, flame.scope, ...flame.path].join("\n"),
	};
	return Object.entries(parts)
		.flatMap(([key, value]) => (value ? `${key}=${encodeURIComponent(value).replaceAll("%2C", ",")}` : []))
		.join("&");
}

/** @param {View} view */
export function writeAddress(view) {
	clearTimeout(addressTimer);
	history.replaceState(null, "", `#${addressOf(view)}`);
}

/** @param {View} view */
export function writeAddressSoon(view) {
	clearTimeout(addressTimer);
	addressTimer = setTimeout(writeAddress, ADDRESS_DELAY_MS, view);
}

/**
 * What makes no sense for this page is passed over. With no address, the first finding opens.
 * @param {View} view
 * @param {string} address
 */
export function readAddress(view, address) {
	const { model } = view;
	const parts = new URLSearchParams(new URL(address).hash.slice(1).replace(/^finding-/, "finding="));
	/** @param {string} key */
	const numbers = (key) => {
		const all = parts.get(key)?.split(",").map(parseFloat) ?? [];
		return all.every(Number.isFinite) ? all : [];
	};
	/** @param {string} key */
	const times = (key) => numbers(key).map((seconds) => Math.round(seconds * 1e9));
	/** @param {string} key */
	const rows = (key) => numbers(key).flatMap((id) => model.rows[id] ?? []);
	const [finding = [...parts].length ? 0 : 1] = numbers("finding");
	const [instance] = numbers("instance");
	const [link] = numbers("link");
	const [from, to] = times("view");
	const [rangeFrom, rangeTo] = times("range");
	const [rowId, time, markId] = numbers("pick");
	const [mode = "", scope = "all", ...path] = parts.get("flame")?.split("\n") ?? [];
	const row = model.rows[rowId];
	const sorts =
		parts
			.get("sort")
			?.match(/\w+,-?\d+/g)
			?.map((pair) => pair.split(",")) ?? [];
	const range = /** @type {Stretch} */ ([
		Math.max(rangeFrom, model.data.from_ns),
		Math.min(rangeTo, model.data.to_ns),
	]);

	closeFinding(view);
	view.set({ choice: undefined, tab: leadingTab(model), toggled: new Set(rows("folds")) });
	openFinding(view, finding - 1);
	if (Number.isInteger(instance)) stepInstance(view, instance - 1 - view.instance);
	if (to > from) view.show(from, to);
	// A finding may choose an event, which the sender may have dropped since.
	if (parts.has("view")) view.choice = undefined;
	if (row && time !== undefined)
		view.choice = { row, time: time * 1e9, mark: marksOf(row).find(({ id }) => id === markId) };
	view.set({
		link: link === undefined ? view.link : link - 1,
		onlyChain: view.onlyChain && parts.get("rows") !== "all",
		shift: times("beside").at(0),
		range: range[1] > range[0] ? range : undefined,
		pins: new Set(rows("pins").filter(({ members }) => !members.length)),
		query: parts.get("search") ?? "",
		tab: parts.get("tab") ?? view.tab,
		sorts: Object.fromEntries(sorts.map(([id, column]) => [id, Number(column)])),
		flame: { mode, scope, path },
		wanted: model.rows[numbers("top")[0]] ?? (parts.has("view") ? undefined : view.wanted),
		wantedOffset: numbers("top").at(1),
	});
}
