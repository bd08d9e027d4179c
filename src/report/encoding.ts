// A report's content is embedded in its page as gzipped JSON in base64, so that none of its text can be parsed as
// markup.
import type { ReportContent } from "./content.js";

export const CONTENT_ID = "content";

/** JSON has no NaN or infinities. */
const NON_FINITE_KEY = "$number";

export async function encodeContent(content: ReportContent): Promise<string> {
  const json = JSON.stringify(content, (_, value: unknown) =>
    typeof value === "number" && !Number.isFinite(value) ? { [NON_FINITE_KEY]: String(value) } : value,
  );
  const compressed = await new Response(new Blob([json]).stream().pipeThrough(new CompressionStream("gzip"))).bytes();
  return compressed.toBase64();
}

export async function decodeContent(encoded: string): Promise<ReportContent> {
  const compressed = Uint8Array.fromBase64(encoded);
  const json = await new Response(new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return JSON.parse(json, (_, value) => (value?.[NON_FINITE_KEY] ? Number(value[NON_FINITE_KEY]) : value));
}
