// Encodes WebAssembly as text, in the format of abi/wasm-text.ts.
import { BASE, FIRST_CARRY, FIRST_DIGIT } from "../../abi/wasm-text.js";

export function encodeWasmText(bytes: Uint8Array | Uint16Array): string {
  const codes = new Uint8Array(2 * bytes.length);
  let length = 0;
  for (let k = 0; k < bytes.length; k++) {
    if (bytes[k] >= BASE) codes[length++] = FIRST_CARRY + Math.floor(bytes[k] / BASE) - 1;
    codes[length++] = FIRST_DIGIT + (bytes[k] % BASE);
  }
  return new TextDecoder().decode(codes.subarray(0, length));
}
