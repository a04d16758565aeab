package fault

import (
	"github.com/meshbenchd/meshbench/transports/link"
)

func unplug(_ Env, l Link) (func(), error) { return l.Unplug() }

func reset(_ Env, l Link) (func(), error) {
	if !l.Attached() {
		return nil, errNoClient
	}
	l.Reset()
	return nil, nil
}

func refuse(_ Env, l Link) (func(), error) { return l.Refuse(), nil }

// silence swallows whole tokens, so that the stream is in step when it is lifted.
func silence(s stream) link.Stage {
	return link.Tokens(s.framing.Split(s.toNode), link.Func(func(token link.Chunk) { token.Drop(s.GetId()) }), s.next)
}

// halfOpen is silence until the stage is first flushed, which the end of the connection does.
func halfOpen(env Env, l Link) (func(), error) {
	if !l.Attached() {
		return nil, errNoClient
	}
	return inStream(func(s stream) link.Stage {
		dead := true
		return link.Tokens(s.framing.Split(s.toNode), picker{flush: func() { dead = false }, Func: func(token link.Chunk) {
			if dead {
				token.Drop(s.GetId())
			} else {
				s.next(token)
			}
		}}, s.next)
	})(env)
}
