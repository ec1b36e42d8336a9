import { Encrypter } from "age-encryption";
import { openBackup, sealBackup } from "../../../hosts/recovery/archive";
import { backupFiles, collect, hostArchive, LAB, OURS, sha256, streamOf } from "./fixtures";

async function seal(plain) {
  const encrypter = new Encrypter();
  encrypter.setPassphrase("right");
  encrypter.setScryptWorkFactor(4);
  return Buffer.from(await encrypter.encrypt(plain));
}

const open = (data, passphrase = "right") =>
  openBackup({ name: "the-file", open: () => streamOf(data), passphrase: async () => passphrase });

function flipped(data: Buffer, at: number) {
  const copy = Buffer.from(data);
  copy[at] ^= 1;
  return copy;
}

describe("a backup", () => {
  test("holds the host's files and the Gateway's CA, and shows none of them", async () => {
    const [files, ca] = [backupFiles(), { rootCaCertificate: "the certificate", rootCaKey: "the key" }];
    const onHost = hostArchive(files);
    const sealed = await collect(sealBackup(streamOf(onHost), ca, "right"));
    expect(sealed.includes(onHost.subarray(100, 132))).toBe(false);
    const backup = await open(sealed);
    const { name, apiAddress, podCidr, serviceCidr, dnsDomain } = LAB.cluster;
    expect(backup).toMatchObject({
      gatewayCa: ca,
      clusterId: OURS,
      revision: 4711,
      cluster: { name, apiAddress, podCidr, serviceCidr, dnsDomain },
      snapshot: { size: 300_000, sha256: sha256(files["snapshot.db"]) },
    });
    expect(String(backup.pki.get("encryption.yaml"))).toBe("encryption.yaml");
    expect(sha256(await collect(backup.readSnapshot()))).toBe(backup.snapshot.sha256);
  });

  test("of a host's own needs no passphrase", async () => {
    const passphrase = jest.fn();
    const data = hostArchive();
    expect((await openBackup({ name: "", open: () => streamOf(data), passphrase })).gatewayCa).toEqual({});
    expect(passphrase).not.toHaveBeenCalled();
  });

  const files = backupFiles();
  const { "pki/sa.key": key, ...keyless } = files;
  test.each([
    ["an empty file", Buffer.alloc(0), "is no backup"],
    ["some other file", Buffer.from("hello, world"), "is no backup"],
    ["a cut", hostArchive().subarray(0, -4), "unexpected end"],
    ["a changed snapshot", hostArchive(files, { "snapshot.db": "other" }), "snapshot.db does not match"],
    ["a file without a checksum", hostArchive(files, { "pki/extra.crt": "x" }), "pki/extra.crt does not match"],
    ["a lost file", hostArchive(files, { "pki/encryption.yaml": null }), "lacks pki/encryption.yaml"],
    ["a key that was never there", hostArchive(keyless), "lacks pki/sa.key"],
    ["a path out of the PKI", hostArchive({ ...files, "pki/../admin.conf": key }), "holds the path"],
    ["a newer format", hostArchive({ info: "format\t2\n" }), "a newer gpuplane wrote the-file"],
  ])("is refused for %s", async (_, data, text) => {
    await expect(open(data)).rejects.toThrow(new RegExp(`Nothing was changed[^]*backup-unreadable.*${text}`));
  });

  test("is refused for a wrong passphrase, and for damage near its end", async () => {
    const sealed = await seal(hostArchive());
    await expect(open(sealed, "wrong")).rejects.toThrow("[backup-passphrase]");
    await expect(open(flipped(sealed, sealed.length - 1))).rejects.toThrow("cut short or altered");
    await expect(open(sealed.subarray(0, -1))).rejects.toThrow("cut short or altered");
  });
});
