// Speaks the provider protocol directly: the SDK's own server passes on neither previews, old inputs nor detailed diffs.
import { randomBytes } from "node:crypto";
import * as grpc from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { type JavaScriptValue, Struct } from "google-protobuf/google/protobuf/struct_pb";
import { messageOf } from "../../support/wait";
import { type Properties, validate } from "./properties";
import type { Change, ResourceType, StepContext } from "./resource";

const MAX_MESSAGE_BYTES = 400 << 20;
const ORPHAN_CHECK_MILLISECONDS = 5000;

const fromStruct = (struct: Struct | undefined): Properties => struct?.toJavaScript() ?? {};
const toStruct = (properties: Properties): Struct =>
  Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);

function unary<Request, Response>(
  handle: (request: Request) => Response | Promise<Response>,
): grpc.handleUnaryCall<Request, Response> {
  return (call, reply) => {
    Promise.resolve(call.request)
      .then(handle)
      .then(
        (response) => {
          reply(null, response);
        },
        (error: unknown) => {
          reply({ code: grpc.status.UNKNOWN, details: messageOf(error) });
        },
      );
  };
}

function diffResponse(changes: readonly Change[], olds: Properties, news: Properties): rpc.DiffResponse {
  const { Kind } = rpc.PropertyDiff;
  const { DiffChanges } = rpc.DiffResponse;
  const response = new rpc.DiffResponse()
    .setChanges(changes.length > 0 ? DiffChanges.DIFF_SOME : DiffChanges.DIFF_NONE)
    .setHasdetaileddiff(true);
  for (const { key, replaces } of changes) {
    let kind = replaces ? Kind.UPDATE_REPLACE : Kind.UPDATE;
    if (key in news && !(key in olds)) kind = replaces ? Kind.ADD_REPLACE : Kind.ADD;
    if (key in olds && !(key in news)) kind = replaces ? Kind.DELETE_REPLACE : Kind.DELETE;
    response.getDetaileddiffMap().set(key, new rpc.PropertyDiff().setKind(kind));
    response.addDiffs(key);
    if (replaces) response.addReplaces(key);
  }
  return response;
}

function handlers(types: Record<string, ResourceType>, engine: EngineClient): grpc.UntypedServiceImplementation {
  const interrupted = new AbortController();

  function typeOf(request: { getType(): string }): ResourceType {
    const type = types[request.getType()];
    if (type) return type;
    throw new Error(`This stand-in has no ${request.getType()}, only ${Object.keys(types).join(", ")}.`);
  }

  function stepOf(request: rpc.CreateRequest | rpc.UpdateRequest | rpc.DeleteRequest): StepContext {
    const log = (severity: LogSeverity, message: string): void => {
      const entry = new LogRequest().setUrn(request.getUrn()).setSeverity(severity).setMessage(message);
      engine.log(entry.setEphemeral(severity === LogSeverity.INFO), () => undefined);
    };
    const limit = request.getTimeout() > 0 ? [AbortSignal.timeout(request.getTimeout() * 1000)] : [];
    return {
      name: request.getName(),
      preview: "getPreview" in request && request.getPreview(),
      cancelled: AbortSignal.any([interrupted.signal, ...limit]),
      status: log.bind(undefined, LogSeverity.INFO),
      warn: log.bind(undefined, LogSeverity.WARNING),
    };
  }

  return {
    getPluginInfo: unary(() => new PluginInfo().setVersion(process.env.PLUGIN_VERSION ?? "")),
    configure: unary(() => new rpc.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true)),
    cancel: unary(() => {
      interrupted.abort();
      return new Empty();
    }),
    check: unary((request: rpc.CheckRequest) => {
      const failures = validate(typeOf(request).inputs, fromStruct(request.getNews())).map(({ property, reason }) =>
        new rpc.CheckFailure().setProperty(property).setReason(reason),
      );
      return new rpc.CheckResponse().setInputs(request.getNews()).setFailuresList(failures);
    }),
    diff: unary((request: rpc.DiffRequest) => {
      const [olds, news] = [fromStruct(request.getOldInputs()), fromStruct(request.getNews())];
      const changes = typeOf(request).diff(olds, news, fromStruct(request.getOlds()), request.getIgnorechangesList());
      return diffResponse(changes, olds, news);
    }),
    create: unary(async (request: rpc.CreateRequest) => {
      const state = await typeOf(request).create(fromStruct(request.getProperties()), stepOf(request));
      const id = request.getPreview() ? "" : request.getName() + randomBytes(4).toString("hex");
      return new rpc.CreateResponse().setId(id).setProperties(toStruct(state));
    }),
    read: unary((request: rpc.ReadRequest) =>
      new rpc.ReadResponse()
        .setId(request.getId())
        .setProperties(request.getProperties())
        .setInputs(request.getInputs()),
    ),
    update: unary(async (request: rpc.UpdateRequest) => {
      const [inputs, oldState] = [fromStruct(request.getNews()), fromStruct(request.getOlds())];
      const state = await typeOf(request).update(inputs, oldState, stepOf(request));
      return new rpc.UpdateResponse().setProperties(toStruct(state));
    }),
    delete: unary(async (request: rpc.DeleteRequest) => {
      await typeOf(request).delete?.(fromStruct(request.getProperties()), stepOf(request));
      return new Empty();
    }),
  };
}

/** Runs as a provider plugin for these resource types, by type token. */
export function serve(types: Record<string, ResourceType>): void {
  const engineAddress = process.argv.slice(2).find((argument) => /^[^-].*:\d+$/.test(argument));
  if (engineAddress === undefined) throw new Error("This is a provider plugin: only the Pulumi engine can start it.");
  const engine = new EngineClient(engineAddress, grpc.credentials.createInsecure());

  const server = new grpc.Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES });
  server.addService(ResourceProviderService, handlers(types, engine));
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    process.stdout.write(`${String(port)}\n`);
  });

  const enginePid = process.ppid;
  setInterval(() => {
    if (process.ppid !== enginePid) process.exit(1);
  }, ORPHAN_CHECK_MILLISECONDS);
}
