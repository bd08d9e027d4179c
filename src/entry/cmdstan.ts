// The entry that the scripts of an installation start. See cli/installation.
import { prepareProcess } from "../platform/node/prepare-process.js";

prepareProcess();
const { main } = await import("../cli/installation/tools.js");

process.exitCode = await main(process.argv.slice(2));
