package main

import (
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// describeKinds says what the nodes run, a line for each kind.
func describeKinds(nodes []*pb.NodeState, builds []*pb.Build) (lines []string) {
	var order []string
	kinds := map[string][]*pb.NodeState{}
	for _, n := range nodes {
		runs := n.GetRuns()
		if runs == "" {
			continue // an emitter or an observer
		}
		if kinds[runs] == nil {
			order = append(order, runs)
		}
		kinds[runs] = append(kinds[runs], n)
	}
	for _, runs := range order {
		lines = append(lines, count(len(kinds[runs]), "node")+" "+describeKind(kinds[runs], builds))
	}
	return lines
}

func describeKind(nodes []*pb.NodeState, builds []*pb.Build) string {
	runs, traits := nodes[0].GetRuns(), nodes[0].GetTraits()
	switch {
	case !traits.GetSimulatedAir():
		return "on " + runs + "."
	case traits.GetModelled():
		return "running " + runs + "."
	}
	var labels []string
	for _, n := range nodes {
		labels = append(labels, n.GetFirmware())
	}
	return "running " + runs + " (" + strings.Join(distinct(labels), ", ") + ")." + describeLimits(builds)
}

// describeLimits returns a space and a sentence on what an app cannot get from the builds of a mesh, or "".
func describeLimits(builds []*pb.Build) string {
	var limits []string
	for _, b := range builds {
		for _, c := range b.GetChecks() {
			if c.GetLimit() != "" {
				limits = append(limits, c.GetLimit())
			}
		}
	}
	if len(limits) == 0 {
		return ""
	}
	return " They " + strings.Join(distinct(limits), ", and ") + "."
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
