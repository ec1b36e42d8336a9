// Runs on the sandbox's network, with a kubeconfig on stdin. Prints each write that the API acknowledges.
const { readFileSync } = require("node:fs");
const { request } = require("node:https");
const { setTimeout: pause } = require("node:timers/promises");

const [host, label] = process.argv.slice(2);
const kubeconfig = readFileSync(0, "utf8");
const field = (name) => Buffer.from(new RegExp(`${name}-data: (\\S+)`).exec(kubeconfig)[1], "base64");
const target = {
  host,
  port: 6443,
  method: "POST",
  path: "/api/v1/namespaces/default/configmaps",
  headers: { "content-type": "application/json" },
  ca: field("certificate-authority"),
  cert: field("client-certificate"),
  key: field("client-key"),
  timeout: 2000,
};

function create(name) {
  return new Promise((resolve) => {
    const sent = request(target, (answer) => resolve(answer.resume().statusCode === 201));
    sent.on("timeout", () => sent.destroy()).on("error", () => resolve(false));
    sent.end(JSON.stringify({ metadata: { name, labels: { writer: label } } }));
  });
}

(async () => {
  for (let count = 0; ; count++) {
    if (await create(`${label}-${count}`)) process.stdout.write(`created ${label}-${count} ${Date.now()}\n`);
    await pause(300);
  }
})();
