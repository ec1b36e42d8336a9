import { knownHostsName, knownKeys } from "../../../hosts/ssh/host-keys";

const keysFor = (text: string, name: string) => knownKeys(text, [name]).map(({ key }) => key);

test.each([
  ["a list", "cp1,192.0.2.10"],
  ["a star", "192.0.2.*"],
  ["a question mark", "192.0.2.1?"],
  ["a pattern that excludes another host", "192.0.2.*,!192.0.2.11"],
  ["a hash made by ssh-keygen -H", "|1|+bvRpGNXGQq+1z2/uOIECPU075U=|jQzsEDr248VGdAYtwLG4HQFciMk="],
])("%s matches", (_, hosts) => {
  expect(keysFor(`${hosts} ssh-ed25519 KEY a comment\r\n`, "192.0.2.10")).toEqual(["ssh-ed25519 KEY"]);
  expect(keysFor(`${hosts} ssh-ed25519 KEY\n`, "192.0.3.10")).toEqual([]);
});

test.each([
  "192.0.2.1",
  "192.0.2.100",
  "192x0x2x10",
  "*,!192.0.2.10",
  "[192.0.2.10]:2222",
  "#192.0.2.10",
  "@cert-authority *",
])("%s does not match", (hosts) => expect(keysFor(`${hosts} ssh-ed25519 KEY\n`, "192.0.2.10")).toEqual([]));

test("another port has its own entries, and names ignore case", () => {
  expect(keysFor("cp1 ssh-rsa OTHER\n[CP1]:2222 ssh-rsa KEY\n", knownHostsName("cp1", 2222))).toEqual(["ssh-rsa KEY"]);
});

test("a revoked key keeps its mark and its line", () => {
  expect(knownKeys("\nbroken\n@revoked * ssh-rsa KEY\n", ["cp1"])).toEqual([
    { key: "ssh-rsa KEY", revoked: true, line: 3 },
  ]);
});
