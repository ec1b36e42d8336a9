import { join } from "node:path";
import { execOk } from "../commands";
import { paths } from "../paths";
import { writeAtomically } from "../support/cache";
import { eventually } from "../support/wait";
import { topology } from "../topology";
import { kubectl } from "./kubectl";

const WAIT_SECONDS = 180;
const DEMO_HOST = `demo.${topology.gateway.domain}`;

export interface GatewayAccess {
  readonly address: string;
  readonly rootCaFile: string;
}

export async function stackOutput(name: string): Promise<string> {
  return (await execOk(["pulumi", "stack", "output", name, "--show-secrets"])).trim();
}

/** What a client needs, taken from the stack's outputs. */
export async function gatewayAccess(): Promise<GatewayAccess> {
  const rootCaFile = join(paths.state, "root-ca.pem");
  await writeAtomically(rootCaFile, `${await stackOutput("rootCaCertificate")}\n`);
  return { address: await stackOutput("gatewayAddress"), rootCaFile };
}

/** Fails unless the status is a success. */
export function curl(...args: string[]): Promise<string> {
  return execOk(["curl", "--disable", "--silent", "--show-error", "--fail", "--max-time", "10", ...args]);
}

/** The body of `https://host/`, whose certificate must chain to the stack's root. */
export function httpsGet(host: string, { address, rootCaFile }: GatewayAccess): Promise<string> {
  return curl("--cacert", rootCaFile, "--resolve", `${host}:443:${address}`, `https://${host}/`);
}

/** Asks until the demo's web server answers. */
export function demoPage(what: string, seconds: number, request: () => Promise<string>): Promise<string> {
  return eventually(what, seconds, async () => {
    const page = (await request()).trim();
    if (!page.startsWith("Hello from pod web-")) throw new Error(`the answer is not the web server's page: ${page}`);
    return page;
  });
}

/** Deploys a web server with a route, and waits until it answers through the Gateway. */
export async function verifyGateway(): Promise<GatewayAccess & { url: string; body: string }> {
  const access = await gatewayAccess();
  await kubectl(["apply", "--filename", join(__dirname, "demo-app.yaml")]);
  const body = await demoPage(`${DEMO_HOST} to answer through the Gateway`, WAIT_SECONDS, () =>
    httpsGet(DEMO_HOST, access),
  );
  return { ...access, url: `https://${DEMO_HOST}/`, body };
}
