import { writeFileSync } from "node:fs";
import { requiredEnv, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { NODE } from "../kube/kinds";

// While NVIDIA's plugin is on, the validator of every GPU node waits for cards, whichever plugin is to offer them.
start(async () => {
  writeFileSync(requiredEnv("TOOLKIT_READY"), "");
  const client = Client.inCluster();
  await retry(async () => {
    const node = await client.get(NODE, { name: requiredEnv("NODE_NAME") });
    if (!Number(node?.status?.capacity?.["nvidia.com/gpu"]))
      throw new Error("GPU resources are not yet discovered by the node");
  });
});
