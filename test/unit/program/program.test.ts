// One test file, because loading Pulumi takes longer than the cases do.
import "./order";
import "./layers";
import "./secrets";
import "./runs";
import "./roll";
import "./away";
import "./size";
import "./entry";

// The lab's addresses are a real site's, and no test may reach them.
jest.mock("../../../hosts/inspect", () => ({ inspect: jest.fn(), recall: jest.fn() }));
jest.mock("../../../hosts/courier", () => ({ courierFor: jest.fn() }));
jest.mock("../../../mirror/charts", () => ({
  ...jest.requireActual("../../../mirror/charts"),
  cacheCharts: jest.fn(),
}));
