// The client for Node.
export * from "./common.js";
export { App, type AppOptions } from "./node/app.js";
export * as coverage from "./node/coverage.js";
export { Daemon } from "./node/daemon.js";
export * as fixtures from "./node/fixtures.js";
export { connect } from "./node/http.js";
export * as planner from "./node/planner.js";
export { Workbench, type HeadlessOptions } from "./node/workbench.js";
