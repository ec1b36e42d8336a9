// Pulumi's entry point. It runs index.ts from cached JavaScript, where Pulumi's own loader would compile it each time.
module.exports = require("./packaging/program");
