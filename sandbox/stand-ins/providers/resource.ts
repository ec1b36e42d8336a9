import type { z } from "zod";
import type { Properties } from "./properties";

export interface StepContext {
  /** The resource's name in the program. */
  readonly name: string;
  readonly preview: boolean;
  /** Aborted by Ctrl-C, and when the step's custom time-out has passed. */
  readonly cancelled: AbortSignal;
  /** A live status line. */
  readonly status: (line: string) => void;
  readonly warn: (message: string) => void;
}

export interface Change {
  readonly key: string;
  readonly replaces: boolean;
}

export interface ResourceType {
  readonly inputs: z.ZodType;
  readonly diff: (oldInputs: Properties, newInputs: Properties, state: Properties, ignored: string[]) => Change[];
  readonly create: (inputs: Properties, step: StepContext) => Promise<Properties>;
  readonly update: (inputs: Properties, state: Properties, step: StepContext) => Promise<Properties>;
  readonly delete?: (state: Properties, step: StepContext) => Promise<void>;
}
