// The build compiles the sampler's inner loop, and the files that it imports, to WebAssembly with AssemblyScript.
//
// Such code may use only classes, functions and Float64Arrays, without closures or destructuring. A variable that is
// initialized with an integer is an `i32` there, unless it is declared as a `number`.

/** A 32-bit integer. */
export type i32 = number;
