// The fixed header of a heap, which the runtime, generated TypeScript and generated WebAssembly share.
// A slot is an index into `Heap.ints`, and an address is an index into `Heap.reals`.

/** Holds the address of the first free real. */
export const TOP_SLOT = 0;
/** Holds the capacity of the heap, in reals. */
export const LIMIT_SLOT = 1;
/** Holds the byte offset of the adjoints. */
export const ADJOINT_START_SLOT = 2;
/** Hold the index of the gradient's shard to evaluate, and the number of shards. */
export const SHARD_INDEX_SLOT = 3;
export const SHARD_COUNT_SLOT = 4;
/** The first of the four slots that hold the state of WebAssembly's random stream. */
export const RNG_STATE_SLOT = 8;

/** Holds the number of guards of the optimized form that have failed in this evaluation. */
export const GUARD_FAILURES_ADDRESS = 7;

/** The table of 2^(k / EXP_TABLE_SIZE) for each k, which the inline `exp` of WebAssembly reads. */
export const EXP_TABLE_ADDRESS = 8;
export const EXP_TABLE_BITS = 8;
export const EXP_TABLE_SIZE = 2 ** EXP_TABLE_BITS;

/** The f64x2 vectors that SIMD code loads: its constants, then the invariants of the current loop. */
export const CONSTANT_VECTORS_ADDRESS = EXP_TABLE_ADDRESS + EXP_TABLE_SIZE;
export const MAX_CONSTANT_VECTORS = 256;
export const INVARIANT_VECTORS_ADDRESS = CONSTANT_VECTORS_ADDRESS + 2 * MAX_CONSTANT_VECTORS;
export const MAX_INVARIANT_VECTORS = 64;

/** The buffers that carry values between the phases of a strip-mined SIMD loop, each of `STRIP_LENGTH` reals. */
export const STRIPS_ADDRESS = INVARIANT_VECTORS_ADDRESS + 2 * MAX_INVARIANT_VECTORS;
export const STRIP_LENGTH = 128;
export const MAX_STRIPS = 96;

/** The table of the normal generator, which has 257 elements. The next address keeps the alignment of this one. */
export const LAYER_WIDTHS_ADDRESS = STRIPS_ADDRESS + STRIP_LENGTH * MAX_STRIPS;

export const FIRST_FREE_ADDRESS = LAYER_WIDTHS_ADDRESS + 264;
