// One test file, because loading Pulumi takes longer than the cases do.
import "./order";
import "./layers";
import "./mixed-gpus";
import "./secrets";
import "./runs";
import "./roll";
import "./adoption";
import "./away";
import "./size";
import "./twins";
import "./entry";

// The lab's addresses are a real site's, and no test may reach them.
jest.mock("../../../hosts/inspect", () => ({ inspect: jest.fn(), recall: jest.fn() }));
jest.mock("../../../hosts/kubeconfig", () => ({
  ...jest.requireActual("../../../hosts/kubeconfig"),
  workingKubeconfig: jest.fn(),
}));
jest.mock("../../../hosts/upload-scripts", () => ({ scriptUploader: jest.fn() }));
jest.mock("../../../mirror/charts", () => ({
  ...jest.requireActual("../../../mirror/charts"),
  cacheCharts: jest.fn(),
  cacheChartsOffline: jest.fn(),
}));
// These cases hand over settings that no file has, and the mocks take no hook.
jest.mock("../../../components/program/only-source", () => ({
  ...jest.requireActual("../../../components/program/only-source"),
  requireOnlySource: jest.fn(),
}));
jest.mock("../../../components/program/error-hook", () => ({
  ...jest.requireActual("../../../components/program/error-hook"),
  errorHook: jest.fn(),
}));
