import asc from "assemblyscript/asc";
import { expect, test } from "vitest";
import { convertToMemory64 } from "../../src/platform/node/memory64.js";

/** Has each kind of instruction that takes an address or has immediates, and a data segment. */
const SOURCE = `
const TABLE: StaticArray<f64> = [1.5, 2.5, 3.5];
export function run(address: usize, index: i32): f64 {
  store<f64>(address, unchecked(TABLE[index]), 8);
  store<f32>(address + 16, 0.25);
  store<i64>(address + 24, 0x1234567890ab);
  store<u8>(address + 32, index + 200);
  v128.store(address + 48, f64x2.add(v128.load(address + 8), f64x2(0.125, 7)));
  v128.store_lane<f64>(address + 64, v128.load_lane<f64>(address + 8, v128.load_splat<f64>(address + 48), 1), 1);
  v128.store(address + 80, v128.shuffle<f64>(v128.load_zero<f64>(address + 8), v128.load(address + 48), 0, 3));
  memory.copy(address + 128, address, 90 + index);
  memory.fill(address + 256, <u8>index + 1, 100 + index);
  switch (index) {
    case 0: return load<f32>(address + 16);
    case 1: return <f64>memory.size() + <f64>memory.grow(0);
    case 2: return f64x2.extract_lane(v128.load(address + 80), 1) + <f64>load<u8>(address + 32);
    default: return -1;
  }
}`;

const { binary, error } = await asc.compileString(SOURCE, {
  enable: ["simd"],
  importMemory: true,
  runtime: "stub",
  use: "abort=",
});

function instantiate(bytes, descriptor) {
  const memory = new WebAssembly.Memory(descriptor);
  const { run } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory } }).exports;
  return { run, bytes: Buffer.from(memory.buffer) };
}

test("a converted module computes the same results, writes the same bytes and traps at the same addresses", () => {
  expect(error).toBeNull();
  const original = instantiate(binary, { initial: 2, maximum: 2 });
  const converted = instantiate(convertToMemory64(binary), { address: "i64", initial: 2n, maximum: 2n });
  for (const index of [0, 1, 2]) expect(converted.run(70_000, index)).toBe(original.run(70_000, index));
  expect(converted.run(70_000, 1)).toBe(4);
  expect(converted.bytes.equals(original.bytes)).toBe(true);
  for (const { run } of [original, converted])
    for (const address of [2 * 65_536, -1024]) expect(() => run(address, 0)).toThrow("out of bounds");
});
