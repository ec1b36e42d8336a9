import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { parse } from "yaml";
import { announce } from "../host/arp";
import { log, onStop, run, start } from "../host/program";
import { Client } from "../kube/client";
import { Election } from "../kube/lease";
import { readSettings } from "./settings";

const KUBECONFIG = "/etc/kubernetes/admin.conf";
const ARP_INTERVAL_MS = 3_000;

interface Kubeconfig {
  readonly clusters?: readonly { readonly cluster: Record<string, string> }[];
  readonly users?: readonly { readonly user: Record<string, string> }[];
}

/** The kubeconfig's credentials, but the local API server: its own address is the one that we are to bring up. */
function localClient(port: number): Client {
  const config = parse(readFileSync(KUBECONFIG, "utf8")) as Kubeconfig | null;
  const fields = { ...config?.clusters?.[0]?.cluster, ...config?.users?.[0]?.user };
  const decoded = (name: string): Buffer => {
    const value = fields[name];
    if (!value) throw new Error(`${KUBECONFIG} has no ${name}`);
    return Buffer.from(value, "base64");
  };
  return new Client({
    host: "kubernetes",
    port,
    ca: decoded("certificate-authority-data"),
    cert: decoded("client-certificate-data"),
    key: decoded("client-key-data"),
  });
}

start(async () => {
  if (process.argv[2] !== "manager") throw new Error('this stand-in has one command, "manager"');
  const { address, prefix, device, port, election: settings } = readSettings(process.env, hostname());
  const election = new Election(localClient(port), settings);
  const dropAddress = (): Promise<string> => run("ip", "address", "flush", "dev", device, "to", `${address}/32`);
  const stop = new AbortController();

  const lead = async (): Promise<void> => {
    await dropAddress();
    if (!(await election.acquire(stop.signal))) return;
    log(`holding ${address} on ${device}`);
    await run("ip", "address", "replace", `${address}/${prefix}`, "dev", device);
    announce(address, device);
    const announcing = setInterval(announce, ARP_INTERVAL_MS, address, device);
    await election.hold(stop.signal);
    clearInterval(announcing);
    await dropAddress();
    if (!stop.signal.aborted) throw new Error("lost leadership, restarting kube-vip");
    await election.release();
  };
  const leading = lead();
  onStop(() => {
    stop.abort();
    return leading;
  });
  await leading;
});
