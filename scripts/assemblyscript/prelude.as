// What translated code calls. It has no globals or static data: all its state is in the model's heap.
import { LIMIT_SLOT, TOP_SLOT } from "../../src/abi/heap-layout.ts";

@inline function getTop(): i32 {
  return load<i32>(4 * i32(TOP_SLOT));
}

@inline function setTop(address: i32): void {
  store<i32>(4 * i32(TOP_SLOT), address);
}

/** Returns the byte address of `length` reals. After a trap, the top of the heap is its limit. */
function allocateReals(length: i32): usize {
  const top = getTop();
  const limit = load<i32>(4 * i32(LIMIT_SLOT));
  if (u32(length) > u32(limit - top)) {
    setTop(limit);
    unreachable();
  }
  setTop(top + length);
  return usize(top) << 3;
}

/** AssemblyScript's `new`. A virtual call reads `classId`, 8 bytes before the object. */
@global function __new(size: usize, classId: u32): usize {
  const header = allocateReals(1 + ((i32(size) + 7) >> 3));
  store<u32>(header, classId);
  return header + 8;
}

@global function __link(parent: usize, child: usize, isShared: bool): void {}

@inline function selectMin<T>(a: T, b: T): T {
  return min<T>(a, b);
}

@inline function selectMax<T>(a: T, b: T): T {
  return max<T>(a, b);
}

/** A Float64Array: its byte address, with its length in the high half. So both stay in a register. */
type Vector = u64;

@unmanaged class Element {
  value: f64;
}

namespace Vectors {
  @inline export function create(byteAddress: usize, length: i32): Vector {
    return u64(byteAddress) | (u64(length) << 32);
  }

  export function allocate(length: i32): Vector {
    return fill(create(allocateReals(length), length), 0);
  }

  @inline export function length(vector: Vector): i32 {
    return i32(vector >> 32);
  }

  @inline export function getElement(vector: Vector, index: i32): Element {
    return changetype<Element>(usize(vector) + (usize(index) << 3));
  }

  @inline export function subarray(vector: Vector, start: i32, end: i32): Vector {
    return create(changetype<usize>(getElement(vector, start)), end - start);
  }

  export function fill(vector: Vector, value: f64): Vector {
    for (let i = 0; i < length(vector); i++) getElement(vector, i).value = value;
    return vector;
  }
}

/** A constant array is its first index for `readTableElement`, with its length in the high half. */
namespace Tables {
  @inline export function length(table: i32): f64 {
    return table >> 16;
  }

  @inline export function getElement(table: i32, index: i32): f64 {
    return readTableElement((table & 0xffff) + index);
  }
}
