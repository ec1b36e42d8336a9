import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { logError } from "../host/program";
import { Client, pathOf, tolerate } from "./client";
import { Kind, KubeObject, Manifest, find, keyOf } from "./objects";

const WATCH_SECONDS = 600;
const RETRY_MS = 2_000;
const SETTLE_MS = 150;
const HASH = "stand-in.test/applied";

export interface Filter {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/** The live objects of one kind. Empty while the kind's CRD is missing. */
export interface Cache<T extends KubeObject> {
  readonly kind: Kind<T>;
  items: readonly T[];
  listed: boolean;
}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** Runs one function over everything it watches whenever any of that changes, and again after a failure. */
export class Controller {
  private readonly caches: Cache<KubeObject>[] = [];
  private dirty = true;
  private wake = (): void => {};

  constructor(readonly client: Client) {}

  watch<T extends KubeObject>(kind: Kind<T>, filter: Filter = {}): Cache<T> {
    const cache: Cache<T> = { kind, items: [], listed: false };
    this.caches.push(cache);
    void (async (): Promise<void> => {
      for (;;) {
        await this.follow(cache, filter).catch(logError);
        await sleep(RETRY_MS);
      }
    })();
    return cache;
  }

  trigger(): void {
    this.dirty = true;
    this.wake();
  }

  async run(reconcile: () => Promise<void> | void): Promise<never> {
    for (;;) {
      if (!this.dirty) await new Promise<void>((resolve) => (this.wake = resolve));
      await sleep(SETTLE_MS);
      this.dirty = false;
      if (!this.caches.every((cache) => cache.listed)) continue;
      try {
        await reconcile();
      } catch (error) {
        logError(error);
        this.dirty = true;
        await sleep(RETRY_MS);
      }
    }
  }

  /** Applies the wanted objects that are missing or differ, and deletes the cache's others. True if it did either. */
  async sync(cache: Cache<KubeObject>, wanted: readonly Manifest[]): Promise<boolean> {
    const writes = wanted.flatMap((manifest) => {
      const { metadata } = manifest;
      const hash = digest(manifest);
      if (find(cache.items, metadata.namespace, metadata.name)?.metadata.annotations?.[HASH] === hash) return [];
      const annotations = { ...metadata.annotations, [HASH]: hash };
      return [this.client.apply(cache.kind, { ...manifest, metadata: { ...metadata, annotations } })];
    });
    const deletes = cache.items
      .filter(({ metadata }) => !metadata.deletionTimestamp && !find(wanted, metadata.namespace, metadata.name))
      .map(({ metadata }) => this.client.delete(cache.kind, metadata));
    return (await Promise.all([...writes, ...deletes])).length > 0;
  }

  private async follow<T extends KubeObject>(cache: Cache<T>, { namespace, ...selectors }: Filter): Promise<void> {
    const path = `${pathOf(cache.kind, { namespace })}?${new URLSearchParams(selectors).toString()}`;
    const list = await this.client
      .request<{ metadata: { resourceVersion: string }; items: T[] }>("GET", path)
      .catch(tolerate(404));
    const objects = new Map(list?.items.map((object) => [keyOf(object), object]));
    const publish = (): void => {
      cache.items = [...objects.values()];
      cache.listed = true;
      this.trigger();
    };
    if (list || !cache.listed || cache.items.length > 0) publish();
    if (!list) return;

    const query = `watch=true&timeoutSeconds=${WATCH_SECONDS}&resourceVersion=${list.metadata.resourceVersion}`;
    const stream = await this.client.open("GET", `${path}&${query}`, { timeoutMs: (WATCH_SECONDS + 10) * 1000 });
    let pending = "";
    for await (const chunk of stream.setEncoding("utf8")) {
      const lines = (pending + String(chunk)).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type === "ERROR") return;
        if (type === "DELETED") objects.delete(keyOf(object));
        else objects.set(keyOf(object), object);
      }
      publish();
    }
  }
}
