// Package version says which meshbench this is.
package version

import "runtime/debug"

// release is set by the release build's linker flags.
var release string

// String returns the release, else the module's version as `go install` knows it, else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/meshbenchd/meshbench" && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "dev"
}
