// Shows a table that sorts by any column, and makes its cells.
import { HUES } from "./canvas.js";
import { button, element } from "./dom.js";
import { formatCount, formatDuration, formatQuantity } from "./format.js";
import { compareNames } from "./lists.js";
/** @import { View } from "./view.js" */

const FIRST_ROWS = 100;

/**
 * @param {string | null | undefined} text
 * @param {() => void} [open]
 * @returns {Cell}
 */
export function textCell(text, open) {
	return { text: text ?? "", open };
}

/**
 * @param {Figure | undefined} value
 * @param {string | null} unit
 * @param {string} lead such as "≈ "
 * @returns {Cell}
 */
export function quantityCell(value = null, unit = null, lead = "") {
	return { value, text: value === null ? "-" : lead + formatQuantity(value, unit) };
}

/**
 * @param {Figure | undefined} value
 * @returns {Cell}
 */
export function countCell(value = null) {
	return { value, text: value === null ? "unknown" : formatCount(value) };
}

/**
 * @param {Figure | undefined} value
 * @param {() => void} [open]
 * @returns {Cell}
 */
export function durationCell(value = null, open = undefined) {
	return { value, text: formatDuration(value), open: value === null ? undefined : open };
}

/** @param {NonNullable<Cell["bar"]>} bar */
function barOf({ share, error, hue }) {
	const filled = element("span", "filled");
	const whisker = element("span", "whisker");
	/** @param {number} part */
	const percent = (part) => `${100 * Math.min(Math.max(part, 0), 1)}%`;
	Object.assign(filled.style, {
		width: percent(share),
		background: hue === undefined ? "" : `var(--hue${hue % HUES})`,
	});
	if (error) Object.assign(whisker.style, { left: percent(share - error), right: percent(1 - share - error) });
	return element("span", "bar", filled, Boolean(error) && whisker);
}

/**
 * @param {Cell} cell
 * @param {boolean} right
 * @param {string} query
 */
function cellOf({ text, value, open, bar }, right, query) {
	const made = element(
		"td",
		right ? "right" : "",
		open && text ? button(text, text, open, { className: "link" }) : text,
		bar && barOf(bar),
	);
	if (value !== undefined) made.dataset.value = JSON.stringify(value);
	made.classList.toggle("found", Boolean(query) && value === undefined && text.toLowerCase().includes(query));
	return made;
}

/**
 * Unknown figures come last either way.
 * @param {Cell[][]} rows
 * @param {number} sort
 */
function sortedRows(rows, sort) {
	const column = Math.abs(sort) - 1;
	return !rows[0][column]
		? rows
		: [...rows].sort(
				({ [column]: a }, { [column]: b }) =>
					Number(a.value === null) - Number(b.value === null) ||
					Math.sign(sort) * ((a.value ?? 0) - (b.value ?? 0) || compareNames(a.text, b.text)),
			);
}

/**
 * @param {View} view
 * @param {Table} table
 */
export function tableOf(view, { id, title, headings, rows, remark, folded }) {
	const sort = view.sorts[id] ?? 0;
	const sorted = sortedRows(rows, sort);
	const query = view.query.trim().toLowerCase();
	/** @param {Cell[]} cells */
	const isFound = (cells) =>
		Boolean(query) && cells.some(({ text, value }) => value === undefined && text.toLowerCase().includes(query));
	// A column with nothing to say is left out.
	const columns = [...headings.keys()].filter((i) => rows.some((cells) => !["", "-"].includes(cells[i].text)));
	const head = columns.map((i) => {
		const right = headings[i].startsWith(">");
		const next = Math.abs(sort) === i + 1 ? -sort : right ? -i - 1 : i + 1;
		const cell = element(
			"th",
			right ? "right" : "",
			button(`${id} ${i}`, headings[i].replace(">", ""), () =>
				view.set({ sorts: { ...view.sorts, [id]: next } }),
			),
		);
		cell.classList.toggle(
			"barred",
			rows.some((cells) => cells[i].bar),
		);
		cell.ariaSort = Math.abs(sort) !== i + 1 ? null : sort > 0 ? "ascending" : "descending";
		return cell;
	});
	/** @param {Cell[]} cells */
	const rowFor = (cells) =>
		element("tr", "", ...columns.map((i) => cellOf(cells[i], headings[i].startsWith(">"), query)));
	const body = element("tbody", "", ...sorted.filter((cells, i) => i < FIRST_ROWS || isFound(cells)).map(rowFor));
	const more = button(
		`${id} more`,
		`Show all ${formatCount(rows.length)}`,
		() => {
			body.replaceChildren(...sorted.map(rowFor));
			more.remove();
		},
		{ className: "more" },
	);
	const section = element(
		"details",
		"",
		element("summary", "", title, remark && element("span", "dim", remark)),
		element("table", "", element("thead", "", element("tr", "", ...head)), body),
		rows.length > FIRST_ROWS && more,
	);
	section.dataset.table = id;
	section.toggleAttribute("open", !folded || Boolean(sort) || rows.some(isFound));
	return section;
}
