export const ELF_HEADER_BYTES = 20;
const MACHINES: Readonly<Record<number, string>> = {
  3: "386",
  21: "ppc64",
  22: "s390x",
  40: "arm",
  62: "amd64",
  183: "arm64",
  243: "riscv",
};

/** What a file turned out to be. */
export interface Contents {
  readonly sha256: string;
  readonly size: number;
  /** Of the program, or of those in the archive. */
  readonly machines: readonly string[];
  /** Why the archive cannot be unpacked. */
  readonly damage?: string;
  /** Whether it holds the text that was looked for. */
  readonly mentions?: boolean;
}

/** Undefined for what is not an ELF file. */
export function machineOf(header: Buffer): string | undefined {
  if (header.length < ELF_HEADER_BYTES || header.toString("latin1", 0, 4) !== "\x7fELF") return undefined;
  const machine = header[5] === 2 ? header.readUInt16BE(18) : header.readUInt16LE(18);
  return MACHINES[machine] ?? `ELF machine ${machine}`;
}
