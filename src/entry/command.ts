// The whole `stants` command, which the build bundles as one script for cli.ts to load.
import { adaptToAddressSpaceLimit } from "../platform/node/address-space.js";

adaptToAddressSpaceLimit();

export { main } from "../cli/main.js";
