import { logError, run } from "./program";

/** Sends one gratuitous ARP request, so that neighbours drop the address's former holder. */
export function announce(address: string, device: string): void {
  run("arping", "-q", "-U", "-c", "1", "-I", device, "-s", address, address).catch(logError);
}
