import { chmodSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CodeCache } from "../../src/platform/node/code-cache.js";
import { createScratchDirectory } from "../scratch.js";

const { directory, write } = createScratchDirectory();
const listFiles = (path: string) => readdirSync(path).map((name) => join(path, name));

describe("CodeCache", () => {
  it("returns a value only for its key and namespace, and keeps it private", () => {
    const path = join(directory, "keys");
    new CodeCache(path, "1").write(["a"], { text: "x\ny" });
    expect(new CodeCache(path, "1").read(["a"])).toEqual({ text: "x\ny" });
    expect(new CodeCache(path, "1").read(["b"])).toBeUndefined();
    expect(new CodeCache(path, "2").read(["a"])).toBeUndefined();
    expect([path, ...listFiles(path)].map((file) => statSync(file).mode & 0o077)).toEqual([0, 0]);
  });

  it("ignores an entry that is empty, truncated, altered, or another key's", () => {
    const path = join(directory, "corrupt");
    const cache = new CodeCache(path, "");
    cache.write("a", 123);
    const [file] = listFiles(path);
    cache.write("b", 456);
    const [text, otherText] = [file, listFiles(path).find((other) => other !== file)!].map((name) =>
      readFileSync(name, "utf8"),
    );
    for (const corrupt of ["", text.slice(0, -1), text.replace(/3$/, "4"), otherText]) {
      writeFileSync(file, corrupt);
      expect(cache.read("a")).toBeUndefined();
    }
  });

  it("does not use a directory that others can write, or that cannot be created", () => {
    const shared = join(directory, "shared");
    new CodeCache(shared, "").write("a", 1);
    chmodSync(shared, 0o777);
    for (const path of [shared, join(write("file", ""), "below")]) {
      const cache = new CodeCache(path, "");
      expect(cache.write("a", 2)).toBe(2);
      expect(cache.read("a")).toBeUndefined();
    }
  });

  it("evicts the least recently used entry, and no other file", () => {
    const path = join(directory, "bounded");
    const cache = new CodeCache(path, "", 2500);
    const value = "x".repeat(1000);
    for (const key of ["a", "b"]) cache.write(key, value);
    const foreignPath = write("bounded/notes.txt", value);
    for (const file of listFiles(path)) utimesSync(file, 1, 1);
    cache.read("a");
    cache.write("c", value);
    expect(["a", "b", "c"].map((key) => cache.read(key))).toEqual([value, undefined, value]);
    expect(listFiles(path)).toContain(foreignPath);
  });
});
