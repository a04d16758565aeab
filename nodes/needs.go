package nodes

import (
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Needs is who must know whom for a fixture to work. A direct message takes a contact at both of its ends,
// so these come first where a node's table is too small for every other.
type Needs struct {
	pairs map[string][]string
	// echoes answer any companion, and served are those that an app is likely to be given.
	echoes, served []string
}

// NeedsOf reads a fixture's traffic, commands and assertions. The fixture may be nil.
func NeedsOf(f *pb.Fixture) *Needs {
	needs := &Needs{pairs: map[string][]string{}}
	names := make(map[string]bool, len(f.GetNodes()))
	for _, n := range f.GetNodes() {
		names[n.GetName()] = true
		if n.GetEcho() {
			needs.echoes = append(needs.echoes, n.GetName())
		} else if n.GetRole() == pb.Role_ROLE_COMPANION && needs.served == nil {
			needs.served = []string{n.GetName()}
		}
	}
	for _, t := range f.GetTraffic() {
		needs.pair(t.GetFrom(), t.GetTo())
		needs.pair(t.GetFrom(), addressee(t.GetCommand(), names))
	}
	for _, n := range f.GetNodes() {
		for _, line := range n.GetCommands() {
			needs.pair(n.GetName(), addressee(line, names))
		}
	}
	for _, a := range f.GetAssertions() {
		needs.pair(a.GetMessage().GetFrom(), a.GetMessage().GetTo())
		needs.pair(a.GetConsole().GetNode(), addressee(a.GetConsole().GetCommand(), names))
	}
	return needs
}

func (needs *Needs) pair(a, b string) {
	if a != "" && b != "" {
		needs.pairs[a] = append(needs.pairs[a], b)
		needs.pairs[b] = append(needs.pairs[b], a)
	}
}

// addressee returns the node that a console line such as `login East Hill secret` is aimed at, or "".
func addressee(line string, names map[string]bool) string {
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !slices.Contains([]string{"msg", "login", "req_status", "cmd", "trace", "favorite"}, verb) {
		return ""
	}
	rest = strings.TrimSpace(rest)
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		if name, _, _ := strings.Cut(quoted+" ", `" `); names[name] {
			return name
		}
	}
	for end := len(rest); end > 0; end = strings.LastIndexByte(rest[:end], ' ') {
		if names[rest[:end]] {
			return rest[:end]
		}
	}
	return ""
}

// Of returns the names of those that a node must know, each once, and the most needed first.
func (needs *Needs) Of(n *pb.Node) []string {
	var first []string
	if n.GetEcho() {
		first = needs.served
	} else if n.GetRole() == pb.Role_ROLE_COMPANION {
		first = needs.echoes
	}
	seen := map[string]bool{n.GetName(): true}
	return slices.DeleteFunc(slices.Concat(first, needs.pairs[n.GetName()]), func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}
