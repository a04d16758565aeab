package driver

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const saveRegions = "region save"

func aboutRegions(line string) bool { return subject(line) == "region" }

// regionsEdition goes into the name of each setting of a node's regions. The fixture's own region lines build
// on each other and on its fields, so where it has any, an edit to one of them undoes and applies them all.
func regionsEdition(n *pb.Node) string {
	own := slices.DeleteFunc(slices.Clone(n.GetCommands()), func(line string) bool { return !aboutRegions(line) })
	if len(own) == 0 {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", wire.RegionsOf(n), n.GetScope(), own))
	return fmt.Sprintf(" %x", sum[:8])
}

// regionUndo returns the lines that take back a `region` line, given its second word and the rest.
func regionUndo(verb string, args []string) (lines []string) {
	if len(args) == 0 {
		return nil
	}
	// A region with children cannot be removed. It is moved to the top, so that it holds up no parent of its own.
	remove := func(name string) { lines = append(lines, "region put "+name, "region remove "+name) }
	switch verb {
	case "put":
		remove(args[0])
	case "def":
		for _, arg := range slices.Backward(args) {
			name, _, _ := strings.Cut(strings.ReplaceAll(arg, ",", "|"), "|") // what follows is where the next one goes
			remove(name)
		}
	case "denyf":
		lines = []string{"region allowf " + args[0]}
	case "home":
		lines = []string{"region home *"}
	case "default":
		lines = []string{"region default <null>"}
		if args[0] != "<null>" && args[0] != "*" {
			remove(args[0]) // which the line may have made
		}
	}
	return lines
}
