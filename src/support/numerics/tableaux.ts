// Explicit Runge-Kutta pairs of orders 5 and 4. A seventh stage at the new point is also the next step's first.

export interface Tableau {
  /** The times of stages 2 to 6. */
  c: Float64Array;
  /** The rows for stages 2 to 6, end to end, then the weights of the solution. */
  a: Float64Array;
  /** The weights of the error estimate. */
  e: Float64Array;
  /** The weights of the term in s²(1 - s)² that raises the cubic Hermite interpolant to order 4. */
  d: Float64Array;
}

// prettier-ignore
const DORMAND_PRINCE: Tableau = {
  c: Float64Array.of(1 / 5, 3 / 10, 4 / 5, 8 / 9, 1),
  a: Float64Array.of(
    1 / 5,
    3 / 40, 9 / 40,
    44 / 45, -56 / 15, 32 / 9,
    19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729,
    9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656,
    35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84,
  ),
  e: Float64Array.of(71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40),
  d: Float64Array.of(
    -12715105075 / 11282082432, 0, 87487479700 / 32700410799, -10690763975 / 1880347072,
    701980252875 / 199316789632, -1453857185 / 822651844, 69997945 / 29380423,
  ),
};

// prettier-ignore
const CASH_KARP: Tableau = {
  c: Float64Array.of(1 / 5, 3 / 10, 3 / 5, 1, 7 / 8),
  a: Float64Array.of(
    1 / 5,
    3 / 40, 9 / 40,
    3 / 10, -9 / 10, 6 / 5,
    -11 / 54, 5 / 2, -70 / 27, 35 / 27,
    1631 / 55296, 175 / 512, 575 / 13824, 44275 / 110592, 253 / 4096,
    37 / 378, 0, 250 / 621, 125 / 594, 0, 512 / 1771,
  ),
  e: Float64Array.of(-277 / 64512, 0, 6925 / 370944, -6925 / 202752, -277 / 14336, 277 / 7084, 0),
  d: Float64Array.of(-25 / 18, 0, 250 / 63, -125 / 36, -45 / 28, 0, 5 / 2),
};

export const TABLEAUX = { rk45: DORMAND_PRINCE, ckrk: CASH_KARP };
