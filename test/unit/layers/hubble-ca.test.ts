import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { HUBBLE_CA_STEP } from "../../../hosts/steps/layers";
import { authority } from "../../support/authorities";
import { FakeHost } from "../../support/bash";

const OPENSSL = execFileSync("sh", ["-c", "command -v openssl"], { encoding: "utf8" }).trim();

/** The certificate that the step stores, if it does. */
async function stored(existing?) {
  const host = new FakeHost({ "/crt": existing?.certificate ?? "", "/key": existing?.key ?? "" }).stub({
    openssl: `exec ${OPENSSL} "$@"`,
    kubectl: `case $* in
      *' get secret '*crt}) base64 "$ROOT/crt" ;;
      *' get secret '*key}) base64 "$ROOT/key" ;;
      *' create '*) cp "\${@: -3:1}" "$ROOT/stored" ;;
      *' patch '*) cut -d '"' -f 6 <<<"\${@: -1}" | base64 -d >"$ROOT/stored" ;;
    esac`,
  });
  await host.run("step_main", HUBBLE_CA_STEP);
  return host.read("/stored") && new X509Certificate(host.read("/stored"));
}

const yearsLeft = ({ validTo }) => (Date.parse(validTo) - Date.now()) / 31_557_600_000;

test("a new cluster gets a CA for a hundred years", async () => {
  const ca = await stored();
  expect([ca.ca, ca.subject, Math.round(yearsLeft(ca))]).toEqual([true, "CN=Cilium CA", 100]);
});

test("certgen's CA of three years is prolonged, and what it has signed stays good", async () => {
  const old = await authority("Cilium CA", { days: 1095 });
  const leaf = new X509Certificate((await authority("relay", { issuer: old, ca: false })).certificate);
  const ca = await stored(old);
  expect([ca.ca, Math.round(yearsLeft(ca)), leaf.checkIssued(ca), leaf.verify(ca.publicKey)]).toEqual([
    true,
    100,
    true,
    true,
  ]);
});

test.each([
  ["Cilium CA", 36000],
  ["The site's own", 30],
])("%s with %i days left is not touched", async (name, days) => {
  expect(await stored(await authority(name, { days }))).toBeUndefined();
});
