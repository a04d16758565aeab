package check

import (
	"fmt"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func console(a *pb.ConsoleAssertion, find Finder) (*Check, error) {
	if _, err := find(a.GetNode()); err != nil {
		return nil, err
	}
	if a.GetCommand() == "" || a.GetContains() == "" {
		return nil, apierr.Invalid.Errorf("a console assertion needs a command, and in contains a part of the reply")
	}
	return &Check{
		Name:     fmt.Sprintf("%s answers %q with %q", a.GetNode(), a.GetCommand(), a.GetContains()),
		Question: &pb.TypeRequest{Node: a.GetNode(), Command: a.GetCommand()},
		Judge: func(run Run) Verdict {
			return verdict(strings.Contains(run.Reply, a.GetContains()), "it said %q", run.Reply)
		},
	}, nil
}
