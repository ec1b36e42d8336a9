import { createHash } from "node:crypto";
import { Parser, type ReadEntry } from "tar";
import type { FileArtifact } from "../inventory/types";
import { type Contents, ELF_HEADER_BYTES, machineOf } from "./contents";

/** Looks at a file as its bytes go by. Nothing of it is kept, unpacked or run. */
export class Inspector {
  private readonly hash = createHash("sha256");
  private readonly machines = new Set<string>();
  private readonly look: (chunk: Buffer) => void;
  private readonly archive: Parser | undefined;
  private damage: string | undefined;
  private size = 0;
  private mentions = false;
  private tail: Buffer = Buffer.alloc(0);

  constructor(
    kind: FileArtifact["kind"],
    private readonly text?: string,
  ) {
    if (kind === "archive") {
      const onReadEntry = (entry: ReadEntry): void => void entry.on("data", this.headerReader());
      this.archive = new Parser({ strict: true, onReadEntry });
      this.archive.on("error", (error: Error) => (this.damage ??= error.message));
    }
    this.look = this.archive ? (chunk) => void this.archive?.write(chunk) : this.headerReader();
  }

  write(chunk: Buffer): void {
    this.hash.update(chunk);
    this.size += chunk.length;
    if (!this.damage) this.look(chunk);
    if (!this.text || this.mentions) return;
    const window = Buffer.concat([this.tail, chunk]);
    this.mentions = window.includes(this.text);
    this.tail = window.subarray(-this.text.length);
  }

  end(): Contents {
    if (!this.damage) this.archive?.end();
    return {
      sha256: this.hash.digest("hex"),
      size: this.size,
      machines: [...this.machines],
      damage: this.damage,
      mentions: this.mentions,
    };
  }

  private headerReader(): (chunk: Buffer) => void {
    let header = Buffer.alloc(0);
    return (chunk) => {
      if (header.length >= ELF_HEADER_BYTES) return;
      header = Buffer.concat([header, chunk.subarray(0, ELF_HEADER_BYTES)]);
      const machine = machineOf(header);
      if (machine) this.machines.add(machine);
    };
  }
}
