// "stants/prettier": the plugin for users' own Prettier, with includes read from disk.
import { createStanPlugin } from "../format/plugin.js";
import { readInclude } from "../platform/node/check.js";

export const { languages, options, parsers, printers } = createStanPlugin(readInclude);
export default { languages, options, parsers, printers };
