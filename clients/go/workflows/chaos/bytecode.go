package chaos

import (
	"os"
	"slices"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
)

// withBytecodeCache returns a command whose runs share what Python compiles, and the function that removes that.
// Many containers forbid Python to write beside its sources, and compiling is then most of what a run costs.
func withBytecodeCache(command *workflows.Command) (cached *workflows.Command, remove func(), err error) {
	if os.Getenv("PYTHONDONTWRITEBYTECODE") == "" {
		return command, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "meshbench-bytecode-")
	if err != nil {
		return nil, nil, err
	}
	cached = new(*command)
	cached.Env = slices.Concat([]string{"PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX=" + dir}, command.Env)
	return cached, func() { _ = os.RemoveAll(dir) }, nil // it is a temporary folder
}
