#!/usr/bin/env node
const { join } = require("node:path");

// `npm run` moves to the project's root, while the user's paths are relative to where they stand.
if (process.env.npm_lifecycle_event === "gpuplane" && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);

require("ts-node").register({ transpileOnly: true, project: join(__dirname, "..", "tsconfig.json") });
require("./main")
  .main(process.argv.slice(2))
  .then((status) => {
    process.exitCode = status;
  });
