package library

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Warnings returns one line on the faults of a mesh's builds that bear on its results, or none if no fault does.
// A fault that the bench makes up for in full is left out.
func Warnings(builds []*pb.Build) []string {
	var labels []string
	effects := map[string][]string{} // by label
	for _, b := range builds {
		for _, c := range b.GetChecks() {
			if label := b.GetLabel(); c.GetEffect() != "" {
				labels = appendNew(labels, label)
				effects[label] = appendNew(effects[label], c.GetEffect())
			}
		}
	}
	if len(labels) == 0 {
		return nil
	}
	var clauses []string
	for _, label := range labels {
		clauses = append(clauses, fmt.Sprintf("firmware %s has %s", label, inWords(effects[label])))
	}
	return []string{strings.Join(clauses, ", and ") + "; `meshctl firmware check` on it says more"}
}

// inWords returns "a", "a and b" or "a, b and c".
func inWords(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
