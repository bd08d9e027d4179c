// Times the `profile` blocks of an algorithm other than MCMC.
import type { Model } from "../../runtime/model.js";
import { Profiler } from "../../runtime/profile/profiler.js";
import type { Task } from "./task.js";

function* observeTask<Result extends object>(profiler: Profiler, task: Task<Result>): Task<Result> {
  for (let batchSize = 1; ; batchSize = yield) {
    const next = profiler.profileCallback(() => task.next(batchSize));
    if (next.done) return Object.assign(next.value, { profiles: profiler.computeTimings() });
  }
}

/** If the program has `profile` blocks, the returned task sets `profiles` on the result of `task`. */
export function profileTask<Result extends object>(model: Model, task: Task<Result>): Task<Result> {
  const profiler = Profiler.create(model);
  return profiler ? observeTask(profiler, task) : task;
}
