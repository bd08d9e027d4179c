import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { createInstallationFixture } from "./fixture.js";

const { directory, installation, write, runProgram, runInstall, runMake, runTool } =
  createInstallationFixture(`it's a "$HOME" 100% #1 é`);

describe("install-cmdstan", () => {
  it("defaults to a directory that the clients do not search, and prints lines that select it", () => {
    const { code, stdout } = runInstall();
    expect(code).toBe(0);
    expect(stdout).toContain(`cmdstanr::set_cmdstan_path("${join(directory, ".stants/cmdstan")}")`);
    expect(existsSync(join(directory, ".cmdstan"))).toBe(false);
    const [exportLine] = /export .*/.exec(runInstall(installation).stdout)!;
    expect(runProgram("sh", ["-c", `${exportLine}; printf %s "$CMDSTAN"`]).stdout).toBe(installation);
  });

  it.each([
    ["real/makefile", "CMDSTAN_VERSION := 2.39.0\n", "is an installation of CmdStan itself"],
    ["project/notes.txt", "text", "has other files"],
  ])("leaves the directory of %s unchanged", (name, text, message) => {
    const path = write(name, text);
    expect(runInstall(dirname(path))).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(readdirSync(dirname(path))).toHaveLength(1);
    expect(readFileSync(path, "utf8")).toBe(text);
  });

  it("refuses a file", () => {
    expect(runInstall(write("file", "text"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not a directory"),
    });
  });

  it("repairs its own installation, and keeps the user's files in it", () => {
    const paths = ["make/local", "examples/bernoulli/bernoulli.data.json", "mine.stan"].map((name) =>
      join(installation, name),
    );
    for (const path of paths) writeFileSync(path, "# mine\n");
    rmSync(join(installation, "stants"), { recursive: true });
    expect(runTool("stanc", "--version")).toMatchObject({ code: 1, stderr: expect.stringContaining("incomplete") });
    expect(runInstall(installation).code).toBe(0);
    for (const path of paths) expect(readFileSync(path, "utf8")).toBe("# mine\n");
    expect(runTool("stanc", "--version").code).toBe(0);
  });

  it("has the version that the clients read, and says that it is stants", () => {
    expect(readFileSync(join(installation, "makefile"), "utf8").match(/^CMDSTAN_VERSION :=.*/gm)).toEqual([
      "CMDSTAN_VERSION := 2.39.0",
    ]);
    expect(runMake().stdout).toMatch(/^This is stants \d/);
    expect(runTool("stanc", "--version").stdout).toMatch(/^stanc3 v2\.39\.0 \(stants \d/);
  });

  it("supports the clients' rebuild: clean-all, build and the example", () => {
    for (const goal of ["clean-all", "build", "examples/bernoulli/bernoulli"])
      expect(runMake("-j2", goal)).toMatchObject({ code: 0, stderr: "" });
    expect(existsSync(join(installation, "examples/bernoulli/bernoulli"))).toBe(true);
  });

  it("prints variables, with those of make/local", () => {
    expect(runMake("-s", "print-STANCFLAGS").stdout.trim()).toBe("STANCFLAGS =");
    writeFileSync(join(installation, "make/local"), "STANCFLAGS += --O1\nSTANCFLAGS += --warn-pedantic\n");
    expect(runMake("-s", "print-STANCFLAGS").stdout).toBe("STANCFLAGS = --O1 --warn-pedantic\n");
    rmSync(join(installation, "make/local"));
    expect(runMake("-s", "print-CXXFLAGS")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("generates no C++"),
    });
  });

  it("needs no Node on PATH, and looks there if its own Node is gone", () => {
    const other = join(directory, "other");
    runInstall(other);
    const runStanc = (PATH: string) => runProgram(join(other, "bin/stanc"), ["--version"], { PATH });
    expect(runStanc("/nonexistent").code).toBe(0);
    const launcher = join(other, "stants/launch");
    const text = readFileSync(launcher, "utf8").replace(/^node=.*/m, "node=/removed/node");
    writeFileSync(launcher, text.replace(/in node .*;/, "in node;"));
    expect(runStanc(dirname(process.execPath)).code).toBe(0);
    expect(runStanc("/nonexistent")).toMatchObject({ code: 1, stderr: expect.stringContaining("needs Node.js 26") });
  });

  it("works after a move, and through a symbolic link", () => {
    runInstall(join(directory, "before"));
    renameSync(join(directory, "before"), join(directory, "after"));
    expect(runProgram(join(directory, "after/bin/stanc"), ["--version"]).code).toBe(0);
    mkdirSync(join(directory, "links"));
    symlinkSync(join(installation, "bin/stanc"), join(directory, "links/stanc"));
    expect(runProgram(join(directory, "links/stanc"), ["--version"]).code).toBe(0);
  });
});
