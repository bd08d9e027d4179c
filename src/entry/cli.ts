#!/usr/bin/env node
import { adaptToAddressSpaceLimit } from "../platform/node/address-space.js";
import { loadCachedScript } from "../platform/node/cached-script.js";
import type * as Command from "./command.js";

/** The build defines it as a digest of command.cjs. */
declare const COMMAND_DIGEST: string;

// First, since it may set a V8 flag, and V8 rejects bytecode that was cached under other flags.
adaptToAddressSpaceLimit();
const args = process.argv.slice(2);
// Each subcommand has a cache, so that none loads the bytecode of the others.
const cacheName = /^[a-z-]+$/.test(args[0]) ? args[0] : "cmdstan";
const { exports, saveCache } = loadCachedScript<typeof Command>("command.cjs", `${COMMAND_DIGEST}-${cacheName}`);
process.exitCode = await exports.main(args);
if (process.exitCode === 0) await saveCache();
