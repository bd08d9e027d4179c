// Stackification: keeps values on WebAssembly's operand stack, where the generated code assigns each to a local.
//
// An unread value is dropped. Any other moves to its first read, unless a fence or an assignment to a mutable local is
// in between, and is copied to its local only if it is read again.
import { Assignment, Fence, Local, collectChunks, type FunctionCode, type Chunk } from "./encoding.js";

const [GET, SET, TEE] = [0x20, 0x21, 0x22];

export class Access {
  constructor(
    readonly opcode: number,
    readonly local: Local,
  ) {}
}

export type Instruction = number[] | Fence | Access;

export function keepValuesOnStack({ locals, body }: FunctionCode): Instruction[] {
  const steps = collectChunks(body);
  // These are indexed by local. A segment is the code between two points that no value may cross.
  const [assignments, reads, segmentOfFirstRead] = [0, 1, 2].map(() => new Int32Array(locals.count));
  for (const step of steps) if (step instanceof Assignment) assignments[step.local.index]++;

  // The code is scanned backwards, so that all reads of a value are known at its assignment.
  let segment = 0;
  const scanChunk = (chunk: Chunk): void => {
    if (chunk instanceof Fence) segment++;
    else if (chunk instanceof Local) {
      reads[chunk.index]++;
      segmentOfFirstRead[chunk.index] = segment;
    }
  };
  const moved = new Map<Local, Chunk[]>();
  const remaining: (Chunk | Access)[] = [];
  for (const step of steps.reverse()) {
    if (!(step instanceof Assignment)) {
      scanChunk(step);
      remaining.push(step);
      continue;
    }
    const { local } = step;
    const value = collectChunks(step.value).reverse();
    const isVariable = assignments[local.index] > 1;
    const mayMove = !isVariable && !value.some((chunk) => chunk instanceof Fence);
    if (mayMove && reads[local.index] === 0) continue;
    if (mayMove && segmentOfFirstRead[local.index] === segment) moved.set(local, value);
    else remaining.push(new Access(SET, local), ...value);
    if (isVariable) segment++;
    value.forEach(scanChunk);
  }

  const instructions: Instruction[] = [];
  while (remaining.length > 0) {
    const next = remaining.pop()!;
    if (!(next instanceof Local)) instructions.push(next as Instruction);
    else if (!moved.has(next)) instructions.push(new Access(GET, next));
    else {
      if (reads[next.index] > 1) remaining.push(new Access(TEE, next));
      remaining.push(...moved.get(next)!);
      moved.delete(next);
    }
  }
  return instructions;
}
