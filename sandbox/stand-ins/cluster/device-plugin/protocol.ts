import { ServiceDefinition } from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";

type Descriptor = Parameters<typeof fromJSON>[0];

const text = (id: number): object => ({ type: "string", id });
const repeated = (type: string): object => ({ rule: "repeated", type, id: 1 });
const method = (requestType: string, responseType: string, responseStream = false): object => ({
  requestType,
  responseType,
  responseStream,
});

/** The part of kubelet's device plugin API that is in use here. */
const v1beta1 = {
  Empty: { fields: {} },
  RegisterRequest: { fields: { version: text(1), endpoint: text(2), resourceName: text(3) } },
  Device: { fields: { id: text(1), health: text(2) } },
  ListAndWatchResponse: { fields: { devices: repeated("Device") } },
  ContainerRequest: { fields: { deviceIds: repeated("string") } },
  AllocateRequest: { fields: { containerRequests: repeated("ContainerRequest") } },
  ContainerResponse: { fields: { envs: { keyType: "string", type: "string", id: 1 } } },
  AllocateResponse: { fields: { containerResponses: repeated("ContainerResponse") } },
  Registration: { methods: { Register: method("RegisterRequest", "Empty") } },
  DevicePlugin: {
    methods: {
      GetDevicePluginOptions: method("Empty", "Empty"),
      ListAndWatch: method("Empty", "ListAndWatchResponse", true),
      Allocate: method("AllocateRequest", "AllocateResponse"),
    },
  },
};

const definitions = fromJSON({ nested: { v1beta1: { nested: v1beta1 } } } as Descriptor);

export const REGISTRATION = definitions["v1beta1.Registration"] as ServiceDefinition;
export const DEVICE_PLUGIN = definitions["v1beta1.DevicePlugin"] as ServiceDefinition;
