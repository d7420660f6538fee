// Lists of things that take time, and a few helpers for any list.

export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @template {Extent} Item
 * @param {Item[]} items already in order of begin
 * @returns {Sorted<Item>}
 */
export function indexed(items) {
	const reach = new Float64Array(items.length);
	for (let i = 0, latest = -Infinity; i < items.length; i++) reach[i] = latest = Math.max(latest, items[i].end);
	return { items, reach };
}

/**
 * Of two that begin together, the one that holds the other comes first.
 * @param {Extent} a
 * @param {Extent} b
 */
export function byTime(a, b) {
	return a.begin - b.begin || b.end - a.end;
}

/**
 * The first index at which a test holds that fails for all before it.
 * @param {number} count
 * @param {(index: number) => boolean} holds
 */
export function firstWhere(count, holds) {
	let low = 0;
	let high = count;
	while (low < high) {
		const middle = (low + high) >> 1;
		if (holds(middle)) high = middle;
		else low = middle + 1;
	}
	return low;
}

/**
 * @template {Extent} Item
 * @param {Sorted<Item>} sorted
 * @param {number} from
 * @param {number} to
 */
export function touching({ items, reach }, from, to) {
	const first = firstWhere(items.length, (i) => reach[i] >= from);
	return items
		.slice(
			first,
			firstWhere(items.length, (i) => items[i].begin > to),
		)
		.filter((item) => item.end >= from);
}

/**
 * @param {Extent} extent
 * @param {number} from
 * @param {number} to
 */
export function overlap({ begin, end }, from, to) {
	return Math.max(0, Math.min(end, to) - Math.max(begin, from));
}

/**
 * The part of an item that falls in a range: all or nothing, for a moment.
 * @param {Extent} extent
 * @param {number} from
 * @param {number} to
 */
export function shareIn(extent, from, to) {
	if (extent.end === extent.begin) return Number(extent.begin >= from && extent.begin < to);
	return overlap(extent, from, to) / (extent.end - extent.begin);
}

/** @param {Extent} extent */
export function lengthOf({ begin, end }) {
	return end - begin;
}

/**
 * @template Item, Key
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
	/** @type {Map<Key, Item[]>} */
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		const group = groups.get(key);
		if (group) group.push(item);
		else groups.set(key, [item]);
	}
	return groups;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueOf
 */
export function sumOf(items, valueOf) {
	return items.reduce((sum, item) => sum + valueOf(item), 0);
}

/**
 * The first with the highest value.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueOf
 * @returns {Item | undefined}
 */
export function highest(items, valueOf) {
	return items.reduce((best, item) => (valueOf(item) > valueOf(best) ? item : best), items[0]);
}
