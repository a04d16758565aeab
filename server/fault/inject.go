package fault

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var errNoClient = apierr.State.Errorf("no client is attached, and this fault needs one")

func inject(f *pb.InjectFault) (Start, error) {
	data := append([]byte(f.GetText()), f.GetData()...)
	if len(data) == 0 {
		return nil, apierr.Invalid.Errorf("inject needs text, or data in hex")
	}
	return onLink(func(env Env, l Link) (func(), error) {
		return nil, write(l, data, env.GetDirection() == pb.Direction_DIRECTION_TO_NODE)
	}), nil
}

func stray(_ Env, l Link) (func(), error) {
	return nil, write(l, l.Framing().Wrap(l.Framing().Stray(), false), false)
}

func write(l Link, data []byte, toNode bool) error {
	if !l.Attached() {
		return errNoClient
	}
	l.Inject(data, toNode)
	return nil
}
