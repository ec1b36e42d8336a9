// Runs team.ts under Pulumi's mocks, and prints what it declared and loaded.
const pulumi = require("@pulumi/pulumi");

async function main(key) {
  const declared = [];
  const newResource = ({ type, name, inputs }) => {
    declared.push(`${type.split(":").at(-1)}/${name}`);
    return { id: name, state: inputs };
  };
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "team", "dev", true);
  const names = Object.keys(await import("gpuplane"));
  const { team } = require("./out/team");
  const refusal = await team(undefined, key).catch((error) => error.message);
  await pulumi.runtime.waitForRPCs();
  const before = [...declared];
  const url = await team(key, key);
  await pulumi.runtime.disconnect();
  const loaded = Object.keys(require.cache);
  return {
    names,
    refusal,
    before,
    url,
    declared,
    sdks: loaded.filter((file) => file.endsWith("@pulumi/pulumi/index.js")),
    sources: loaded.filter((file) => /\.ts$|packaging\/register/.test(file)),
  };
}

main(process.argv[2]).then((result) => console.log(JSON.stringify(result)));
