const Sequencer = require("@jest/test-sequencer").default;

// The files share one sandbox, and each leaves it as the next finds it cheapest.
module.exports = class extends Sequencer {
  sort(tests) {
    return tests.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  }
};
