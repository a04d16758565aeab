// Command standin is the process of a nativetest.StandIn. It starts in a fraction of the time that a test binary takes.
package main

import (
	"os"

	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
)

func main() { os.Exit(nativetest.Main(os.Args[1], os.Args[2:])) }
