import { test } from "vitest";
import { bind, computeGradient, expectClose } from "../stan.js";

test("a system may solve itself recursively", async () => {
  // At depth 1 the rate is the solution exp(-k) of depth 0, so y(1) = exp(-exp(-k)).
  const model = await bind(`
    functions {
      vector f(real t, vector y, real k, int depth) {
        if (depth == 0) return -k * y;
        return -ode_rk45_tol(f, [1]', 0, {1.0}, 1e-10, 1e-10, 10000, k, depth - 1)[1] .* y;
      }
    }
    parameters { real k; }
    model { target += log(ode_rk45_tol(f, [1]', 0, {1.0}, 1e-10, 1e-10, 10000, k, 1)[1, 1]); }`);
  const { lp, gradient } = computeGradient(model, [0.3]);
  expectClose([lp, ...gradient], [-Math.exp(-0.3), Math.exp(-0.3)], 1e-7);
});

test("an integrand may integrate itself recursively", async () => {
  // The volume of a simplex of 3 dimensions with sides k is k^3 / 6.
  const model = await bind(`
    functions {
      real f(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
        if (size(theta) == 1) return 1;
        return integrate_1d(f, 0, x, theta[2:], x_r, x_i);
      }
    }
    parameters { real k; }
    model { target += integrate_1d(f, 0, k, {0.0, 0, 0}, {0.0}, {0}); }`);
  const { lp, gradient } = computeGradient(model, [2]);
  expectClose([lp, ...gradient], [8 / 6, 2], 1e-7);
});
