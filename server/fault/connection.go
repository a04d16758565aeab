package fault

import (
	"github.com/meshbenchd/meshbench/transports/link"
)

func unplug(_ Env, l Link) (func(), error) { return l.Unplug() }

func reset(_ Env, l Link) (func(), error) {
	l.Reset()
	return nil, nil
}

func refuse(_ Env, l Link) (func(), error) { return l.Refuse(), nil }

// silence swallows whole tokens, so that the stream is in step when it is lifted.
func silence(s stream) link.Stage {
	return link.Tokens(s.framing.Split(s.toNode), link.Func(func([]byte) {}), s.next)
}
