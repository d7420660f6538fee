// Builds elements. Strings always become text nodes, so no input can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** So many letters at the end of a long name stay in sight, and so does an id after them. */
const KEPT_TAIL = 7;

/** @type {WeakMap<HTMLElement, unknown[]>} */
const builtFrom = new WeakMap();

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children those that are not there are skipped
 */
export function element(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	for (const child of children) if (child) made.append(child);
	return made;
}

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} name by which it keeps the focus when it is built again
 * @param {Child | Child[]} content
 * @param {() => void} action
 * @param {Partial<HTMLButtonElement>} properties
 */
export function button(name, content, action, properties = {}) {
	const made = Object.assign(element("button", "", ...[content].flat()), properties);
	made.dataset.name = name;
	made.addEventListener("click", action);
	return made;
}

/**
 * A name that is cut in the middle if it must be, since names tend to differ at their ends.
 * @param {string} name
 */
export function cutName(name) {
	const end = name.replace(/ \(\d+\)$/, "").length;
	const split = end > 2 * KEPT_TAIL ? end - KEPT_TAIL : end;
	const made = element(
		"span",
		"cut",
		element("span", "", name.slice(0, split)),
		element("span", "", name.slice(split)),
	);
	made.title = name;
	return made;
}

/** @param {string} colour as CSS */
export function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = colour;
	return made;
}

/**
 * Fills a container anew, unless all that its content depends on is as before.
 * @param {HTMLElement} container
 * @param {unknown[]} inputs
 * @param {() => Child[]} build
 * @returns whether it did
 */
export function rebuild(container, inputs, build) {
	const before = builtFrom.get(container);
	const focused = document.activeElement;
	if (before?.length === inputs.length && before.every((input, i) => Object.is(input, inputs[i]))) return false;
	const name = focused instanceof HTMLElement && container.contains(focused) && focused.dataset.name;
	builtFrom.set(container, inputs);
	container.replaceChildren(...build().flatMap((child) => child || []));
	const heir = name && container.querySelector(`[data-name="${CSS.escape(name)}"]`);
	if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
	return true;
}

/**
 * @param {string} title
 * @param {string[][]} pairs of a term and its value
 */
export function factSheet(title, pairs) {
	const entries = pairs.map(([term, value]) => element("div", "", element("dt", "", term), element("dd", "", value)));
	return [element("h3", "", title), element("dl", "", ...entries)];
}
