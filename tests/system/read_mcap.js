// node read_mcap.js FILE: reads it with @mcap/core, from the front and through its index, checking
// every checksum, and prints what was found as JSON.
import { readFileSync } from "node:fs";
import { McapIndexedReader, McapStreamReader } from "@mcap/core";
import { decompress } from "fzstd";

const file = readFileSync(process.argv[2]);
const decompressHandlers = { zstd: (packed) => decompress(packed) };
const describe = ({ channelId, sequence, logTime, data }) =>
  [sequence, channelId, String(logTime), Buffer.from(data).toString("hex")];

const stream = new McapStreamReader({ decompressHandlers, includeChunks: true, validateCrcs: true });
const records = [];
stream.append(file);
for (let record; (record = stream.nextRecord()); ) records.push(record);
const ofType = (type) => records.filter((record) => record.type === type);

const reader = await McapIndexedReader.Initialize({
  decompressHandlers,
  readable: {
    size: async () => BigInt(file.length),
    read: async (offset, size) => file.subarray(Number(offset), Number(offset + size)),
  },
});
const indexed = [];
for await (const message of reader.readMessages({ validateCrcs: true }))
  indexed.push(describe(message));

console.log(JSON.stringify({
  done: stream.done(),
  profile: reader.header.profile,
  checksums: [reader.footer.summaryCrc, ...ofType("Chunk").map((chunk) => chunk.uncompressedCrc)],
  data_end: [Number(reader.dataEndOffset), reader.dataSectionCrc],
  chunks: [ofType("Chunk").length, reader.chunkIndexes.length, reader.statistics.chunkCount],
  message_count: Number(reader.statistics.messageCount),
  channels: [...reader.channelsById.values()].map((channel) => ({
    id: channel.id,
    encoding: reader.schemasById.get(channel.schemaId)?.encoding,
    metadata: Object.fromEntries(channel.metadata),
    messages: Number(reader.statistics.channelMessageCounts.get(channel.id)),
  })),
  streamed: ofType("Message").map(describe),
  indexed,
}));
