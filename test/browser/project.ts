import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { UserProject } from "../../scripts/user-project.js";

export function createUserProject() {
  const directory = mkdtempSync(join(tmpdir(), "stants-browser-"));
  afterAll(() => rmSync(directory, { recursive: true }));
  return new UserProject(directory);
}
