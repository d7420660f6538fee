// Reads what src/output/html/detail.c and src/output/encode/packed.c write.

const REAL_TAG = 1;

/** @typedef {{track: Track, kind: MarkKind, words: Facts, slots: string[], numbers: number[]}} Shape */

/** @implements {Mark} */
class StoredMark {
	/** @type {Band | undefined} */
	band = undefined;
	lane = 0;

	/**
	 * @param {number} id
	 * @param {Shape} shape
	 * @param {number} begin
	 * @param {number} end
	 * @param {number} first of its numbers, among the shape's
	 */
	constructor(id, shape, begin, end, first) {
		this.id = id;
		this.shape = shape;
		this.begin = begin;
		this.end = end;
		this.first = first;
	}

	get kind() {
		return this.shape.kind;
	}

	get track() {
		return this.shape.track;
	}

	get words() {
		return this.shape.words;
	}

	get facts() {
		const { words, slots, numbers } = this.shape;
		const facts = { ...words };
		for (let i = 0; i < slots.length; i++) facts[slots[i]] = numbers[this.first + i];
		return facts;
	}

	copy() {
		return new StoredMark(this.id, this.shape, this.begin, this.end, this.first);
	}
}

/** @param {string} packed */
export async function inflate(packed) {
	const text = atob(packed);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	const stream = new DecompressionStream("deflate");
	const writer = stream.writable.getWriter();
	const [buffer] = await Promise.all([
		new Response(stream.readable).arrayBuffer(),
		writer.write(bytes),
		writer.close(),
	]);
	return new Uint8Array(buffer);
}

/**
 * Gives each track its marks.
 * @param {Uint8Array} bytes
 * @param {Bulk["shapes"]} stored
 * @param {Track[]} tracks
 */
export function readMarks(bytes, stored, tracks) {
	/** @type {Shape[]} */
	const shapes = stored.map(([track, kind, words]) => ({
		track: tracks[track],
		kind,
		words,
		slots: Object.keys(words).filter((key) => words[key] === 0),
		numbers: [],
	}));
	const reals = new DataView(bytes.buffer);
	let at = 0;

	function varint() {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			value += (bytes[at] & 127) * scale;
			if (bytes[at++] < 128) return value;
		}
	}

	/** @param {number} zigzag */
	const signed = (zigzag) => (zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2);

	for (let id = 0, end = 0; at < bytes.length; id++) {
		const shape = shapes[varint()];
		const { numbers } = shape;
		end += signed(varint());
		shape.track.marks.push(new StoredMark(id, shape, end - varint(), end, numbers.length));
		const size = varint();
		for (const stop = at + size; at < stop;) {
			const tagged = varint();
			numbers.push(tagged === REAL_TAG ? reals.getFloat64((at += 8) - 8, true) : signed(tagged / 2));
		}
	}
}

/**
 * A stack's calls, the outermost first.
 * @param {Bulk} data
 * @param {number} stack its number; 0 is none
 */
export function callsOf({ stacks, functions }, stack) {
	const calls = [];
	for (let at = stack - 1, back = 1; at >= 0 && back; at -= back) {
		calls.push(functions[stacks[2 * at]]);
		back = stacks[2 * at + 1];
	}
	return calls.reverse();
}
