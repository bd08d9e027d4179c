/**
 * One step of the chain rule: returns `adjoint` * `partial`, but 0 if `adjoint` is 0, even if `partial` is not finite.
 */
export const mulStrongZero = (adjoint: number, partial: number): number => (adjoint === 0 ? 0 : adjoint * partial);
