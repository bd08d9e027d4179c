// Encodes a function's body, with linear-scan allocation of its locals to few slots. The result is quicker to compile,
// and more repetitive, so it compresses better.
//
// Valid if the function branches only through `control`, and first sets each local in a block that contains all its
// uses.
import { END_OF_LOOP, F64, Fence, I32, Locals, LOOP, encodeUnsigned, V128 } from "./encoding.js";
import type { FunctionCode, Local, ValueType } from "./encoding.js";
import { Access, keepValuesOnStack, type Instruction } from "./stack-values.js";

/** Most functions have no more parameters, and each pool's first slots follow. So equal code has equal bytes in all. */
const FIRST_SLOT = 4;
const FIXED_SLOTS = 10;

/** The slots that the locals of one type share. */
class Pool {
  /** Sorted by descending index. */
  private readonly free: Local[];

  constructor(
    private readonly slots: Locals,
    private readonly type: ValueType,
  ) {
    this.free = Array.from({ length: FIXED_SLOTS }, () => slots.add(type)).reverse();
  }

  acquire(): Local {
    return this.free.pop() ?? this.slots.add(this.type);
  }

  release(slot: Local): void {
    this.free.splice(this.free.findLastIndex(({ index }) => index > slot.index) + 1, 0, slot);
  }
}

/** Returns the position of each local's last use. A local that is live into a loop stays live until the loop's end. */
function findLastUses(instructions: readonly Instruction[], count: number): Int32Array {
  const [starts, ends] = [new Int32Array(count).fill(-1), new Int32Array(count)];
  const loops: { start: number; liveIn: number[] }[] = [];
  instructions.forEach((instruction, position) => {
    if (instruction === LOOP) loops.push({ start: position, liveIn: [] });
    else if (instruction === END_OF_LOOP) for (const index of loops.pop()!.liveIn) ends[index] = position;
    else if (instruction instanceof Access) {
      const { index } = instruction.local;
      if (starts[index] < 0) starts[index] = position;
      ends[index] = position;
      loops.find(({ start }) => start > starts[index])?.liveIn.push(index);
    }
  });
  return ends;
}

export function packLocals(code: FunctionCode): { locals: Locals; bytes: number[] } {
  const locals = new Locals(code.locals.parameterTypes);
  while (locals.count < FIRST_SLOT) locals.add(I32);
  const scratch = new Pool(locals, V128);
  const pools = new Map([I32, F64, V128].map((type) => [type, new Pool(locals, type)]));

  const instructions = keepValuesOnStack(code);
  const ends = findLastUses(instructions, code.locals.count);
  // By the index of a local.
  const slots: (Local | undefined)[] = new Array(code.locals.count);
  code.locals.parameters.forEach((parameter, index) => (slots[index] = parameter));
  const releases = new Map<number, [Pool, Local][]>();
  const acquireSlot = (local: Local): Local => {
    const pool = local.isScratch ? scratch : pools.get(local.type)!;
    const slot = pool.acquire();
    releases.getOrInsert(ends[local.index], []).push([pool, slot]);
    return slot;
  };

  const bytes: number[] = [];
  instructions.forEach((instruction, position) => {
    let run: number[];
    if (instruction instanceof Access) {
      const { opcode, local } = instruction;
      bytes.push(opcode);
      run = encodeUnsigned((slots[local.index] ??= acquireSlot(local)).index);
    } else run = instruction instanceof Fence ? instruction.code : instruction;
    for (let k = 0; k < run.length; k++) bytes.push(run[k]);
    releases.get(position)?.forEach(([pool, slot]) => pool.release(slot));
  });
  return { locals, bytes };
}
