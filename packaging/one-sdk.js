// npm gives gpuplane a Pulumi SDK of its own where the project's is too old. A peer dependency would prevent that,
// but npm then picks a TypeScript that the SDK refuses, and installs nothing.
const { existsSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");

const ROOT = dirname(__dirname);
const copies = [join(ROOT, "node_modules"), dirname(ROOT)].map((modules) => join(modules, "@pulumi", "pulumi"));

if (basename(dirname(ROOT)) === "node_modules" && copies.every((copy) => existsSync(copy))) {
  const wanted = require("../package.json").dependencies["@pulumi/pulumi"];
  throw new Error(
    `@pulumi/pulumi is installed twice, at ${copies.join(" and ")}, and a program must load only one. ` +
      `Run \`npm install @pulumi/pulumi@${wanted}\` and \`npm dedupe\`.`,
  );
}
