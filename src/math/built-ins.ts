// TypeScript declarations of the AssemblyScript built-ins that the sampler uses, such as WebAssembly's f64x2 operations.

export interface v128 {
  readonly lanes: 2;
}

export declare const f64x2: {
  splat(value: number): v128;
  add(a: v128, b: v128): v128;
  mul(a: v128, b: v128): v128;
  extract_lane(lanes: v128, lane: 0 | 1): number;
};

export type StaticArray<Element> = Record<number, Element> & { readonly length: number };
export declare const StaticArray: new <Element>(length: number) => StaticArray<Element>;

/** Reinterprets a reference as `Type`. */
export declare function changetype<Type>(value: unknown): Type;

export type u32 = number;
export type f64 = number;

/** Accesses memory at the byte `address + offset`. `offset` must be a literal. */
export declare function load<Type>(address: u32, offset?: u32): Type;
export declare function store<Type>(address: u32, value: Type): void;
