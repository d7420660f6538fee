// Builds elements. Strings always become text nodes, so no input can become markup.

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	made.append(...children);
	return made;
}

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function table(headings, rows) {
	/** @type {(tag: string, cells: string[]) => HTMLElement} */
	const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
	return element("table", "", row("th", headings), ...rows.map((cells) => row("td", cells)));
}

/**
 * @param {string} title
 * @param {string[][]} pairs of a term and its value
 */
export function factSheet(title, pairs) {
	const entries = pairs.map(([term, value]) =>
		element("div", "", element("dt", "", term), element("dd", "", value)));
	return [element("h3", "", title), element("dl", "", ...entries)];
}
