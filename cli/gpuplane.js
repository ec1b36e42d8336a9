#!/usr/bin/env node

// `npm run` moves to the project's root, while the user's paths are relative to where they stand.
if (process.env.npm_lifecycle_event === "gpuplane" && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
if (process.env.GPUPLANE_DEBUG) process.setSourceMapsEnabled(true);

const { main } = require("../packaging/load").loadCommand();

main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
