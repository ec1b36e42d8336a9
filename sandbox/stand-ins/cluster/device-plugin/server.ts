import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { log, logError, onStop } from "../host/program";
import { Labels } from "../kube/objects";
import { DEVICE_PLUGIN, REGISTRATION } from "./protocol";

const FOLDER = "/var/lib/kubelet/device-plugins";
const CHECK_MS = 2_000;
/** Real plugins take a while to stop, and stay registered meanwhile. */
const STOP_MS = 3_000;

export interface Plugin {
  readonly resourceName: string;
  readonly socket: string;
  readonly deviceIds: readonly string[];
  /** The environment of a container that was given these devices. */
  readonly environment: (deviceIds: readonly string[]) => Labels;
  readonly onAllocated?: () => void;
}

async function register({ socket, resourceName }: Plugin): Promise<void> {
  const Registration = grpc.makeClientConstructor(REGISTRATION, "Registration");
  const kubelet = new Registration(`unix://${FOLDER}/kubelet.sock`, grpc.credentials.createInsecure());
  const request = { version: "v1beta1", endpoint: socket, resourceName };
  await new Promise<void>((resolve, reject) => {
    const done = (error: Error | null): void => (error ? reject(error) : resolve());
    kubelet.Register?.(request, { deadline: Date.now() + 10_000 }, done);
  }).finally(() => kubelet.close());
}

/** Serves until kubelet hangs up or removes the socket, as it does when it restarts. */
async function serveOnce(plugin: Plugin, onRegistered: () => void): Promise<void> {
  const path = `${FOLDER}/${plugin.socket}`;
  const server = new grpc.Server();
  const kubelet = new AbortController();
  server.addService(DEVICE_PLUGIN, {
    GetDevicePluginOptions: (_call: unknown, reply: grpc.sendUnaryData<object>) => reply(null, {}),
    ListAndWatch: (call: grpc.ServerWritableStream<object, object>) => {
      call.on("cancelled", () => kubelet.abort());
      call.write({ devices: plugin.deviceIds.map((id) => ({ id, health: "Healthy" })) });
    },
    Allocate: (
      { request }: grpc.ServerUnaryCall<{ containerRequests: { deviceIds: string[] }[] }, object>,
      reply: grpc.sendUnaryData<object>,
    ) => {
      const containerResponses = request.containerRequests.map((one) => ({ envs: plugin.environment(one.deviceIds) }));
      reply(null, { containerResponses });
      plugin.onAllocated?.();
    },
  });
  try {
    rmSync(path, { force: true });
    await promisify(server.bindAsync.bind(server))(`unix://${path}`, grpc.ServerCredentials.createInsecure());
    await register(plugin);
    log(`registered ${plugin.deviceIds.length} of ${plugin.resourceName}`);
    onRegistered();
    while (!kubelet.signal.aborted && existsSync(path)) await sleep(CHECK_MS);
  } finally {
    server.forceShutdown();
  }
}

/** Offers devices to the real kubelet, for as long as the process lives. */
export async function serveDevices(plugins: readonly Plugin[], onRegistered: () => void = () => {}): Promise<void> {
  onStop(async () => {
    await sleep(STOP_MS);
    for (const { socket } of plugins) rmSync(`${FOLDER}/${socket}`, { force: true });
  });
  await Promise.all(
    plugins.map(async (plugin) => {
      for (;;) {
        await serveOnce(plugin, onRegistered).catch(logError);
        await sleep(CHECK_MS);
      }
    }),
  );
}
