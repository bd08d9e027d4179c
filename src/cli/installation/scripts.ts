// The POSIX shell scripts that start Node: the installation's launcher, and the code by which other scripts find it.
import { homedir } from "node:os";
import { join } from "node:path";

/** The subdirectory of an installation that holds its copy of the package. */
export const RUNTIME_DIRECTORY = "stants";
/** Built executables call it, so its path and its `run` arguments must be the same in every release. */
export const LAUNCHER_PATH = `${RUNTIME_DIRECTORY}/launch`;

const MIN_NODE_VERSION = 26;

/** It is outside ~/.cmdstan, where the clients would select it without being asked. */
export const getDefaultDirectory = (): string => join(homedir(), ".stants", "cmdstan");

export const quoteForShell = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** `nodePath` comes first, since an IDE's PATH often lacks Node. An upgrade of Node may remove it. */
export const formatLauncher = (nodePath: string): string => `#!/bin/sh
# Runs a tool of this stants installation: launch TOOL [ARGUMENTS]
entry="\${0%/*}/dist/cmdstan.js"
node=${quoteForShell(nodePath)}
if [ -x "$node" ]; then exec "$node" "$entry" "$@"; fi
for candidate in node /opt/homebrew/bin/node /usr/local/bin/node; do
  if "$candidate" -e 'process.exit(parseInt(process.versions.node) >= ${MIN_NODE_VERSION} ? 0 : 1)' </dev/null 2>/dev/null; then
    exec "$candidate" "$entry" "$@"
  fi
done
printf 'Error: stants needs Node.js ${MIN_NODE_VERSION} or later, which is neither at %s nor on PATH. Install it, and run "stants install-cmdstan" again.\\n' "$node" >&2
exit 1
`;

/**
 * Shell code that replaces the process by the launcher of the first of `directoryWords` that is an installation, and
 * passes it `argumentWords`. Both are shell syntax. If there is none, it prints `errorMessage` and exits with 1.
 */
export const formatLauncherCall = (directoryWords: string[], argumentWords: string, errorMessage: string): string =>
  `for directory in ${directoryWords.join(" ")}; do
  if [ -n "$directory" ] && [ -x "$directory/${LAUNCHER_PATH}" ]; then
    exec "$directory/${LAUNCHER_PATH}" ${argumentWords}
  fi
done
printf '%s\\n' ${quoteForShell(`Error: ${errorMessage}`)} >&2
exit 1`;

/** The relative path serves a moved installation, and `directory` a symbolic link to the script. */
export const formatToolScript = (tool: string, directory: string): string => `#!/bin/sh
# The ${tool} of stants, with the interface of CmdStan's.
${formatLauncherCall(
  ['"${0%/*}/.."', quoteForShell(directory)],
  `${tool} "$@"`,
  'This installation of stants is incomplete. Run "stants install-cmdstan" again.',
)}
`;
