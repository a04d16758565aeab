// Package bench is the benchmarks behind docs/performance.md, which `make bench` runs. They time the
// commands, the clients and the endpoints from outside, with recording on.
//
// Those of real firmware need MESHBENCH_TEST_FIRMWARE, _MESHTASTICD or _IMAGES. MESHBENCH_TEST_FIXTURE adds a
// fixture file of your own, and MESHBENCH_TEST_SIMV2 another simulator to run it against.
package bench
