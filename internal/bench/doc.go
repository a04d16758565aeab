// Package bench is the benchmarks behind docs/performance.md, which `make bench` runs. They time the
// commands, the clients and the endpoints from outside, with recording on.
//
// Those of native nodes need MESHBENCH_TEST_FIRMWARE. MESHBENCH_TEST_FIXTURE adds a fixture file of your own.
package bench
