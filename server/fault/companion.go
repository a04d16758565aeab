package fault

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// This file has what the kinds share that work through a companion's own inputs.

var aCompanion = &need{
	func(s *Site) bool { return s.GetRole() == pb.Role_ROLE_COMPANION },
	"needs an endpoint at a companion",
}

func companionDriver(n *roster.Node) (nodes.Breakable, error) {
	if err := n.Ready(); err != nil {
		return nil, err
	}
	driver, ok := n.Driver().(nodes.Breakable)
	if !ok || n.Spec().GetRole() != pb.Role_ROLE_COMPANION || !n.Spec().Provisioned {
		return nil, apierr.Unsupported.Errorf("%s is not a simulated companion, which this fault needs", n.Name())
	}
	return driver, nil
}

// onCompanion returns the start of such a kind.
func onCompanion(start func(Env, nodes.Breakable) (lift func())) func(Env) (func(), error) {
	return func(env Env) (func(), error) {
		driver, err := companionDriver(env.Node)
		if err != nil {
			return nil, err
		}
		return start(env, driver), nil
	}
}

// checkMadeUp bounds the nodes or messages that one fault makes up.
func checkMadeUp(kind string, count uint32) error {
	const most = 10_000
	if count > most {
		return apierr.Limit.Errorf("%s can have a count of %d at most", kind, most)
	}
	return nil
}

// firstMadeUp keeps apart what two faults make up.
func firstMadeUp(env Env) int { return env.Random.IntN(1 << 30) }
