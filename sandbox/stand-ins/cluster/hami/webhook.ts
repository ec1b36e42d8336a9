import { readFileSync } from "node:fs";
import { reportReady, requiredEnv, start } from "../host/program";
import { serveWebhook } from "../kube/admission";
import { serveExtender } from "./extender";
import { Pod, mutate } from "./mutation";

start(() => {
  const settings = { schedulerName: requiredEnv("SCHEDULER_NAME"), runtimeClassName: process.env.RUNTIME_CLASS_NAME };
  serveWebhook<Pod>(
    () => ({ cert: readFileSync("/tls/tls.crt", "utf8"), key: readFileSync("/tls/tls.key", "utf8") }),
    (pod) => mutate(pod, settings),
  );
  serveExtender();
  reportReady();
  return Promise.resolve();
});
