package fault

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// This file has what the kinds on an app's link share.

var errNoClient = apierr.State.Errorf("no client is attached, and this fault needs one")

// stream is one direction of a link, as a stage in it sees it.
type stream struct {
	Env
	toNode bool
	next   func(link.Chunk)
}

func (s stream) delay() link.Delay { return link.Delay{Clock: s.World, Next: s.next} }

// byToken puts a stage behind the link's framing, so that it gets whole frames and the runs of bytes between them.
func (s stream) byToken(stage link.Stage) link.Stage {
	return link.Tokens(s.link.Framing().Split(s.toNode), stage, s.next)
}

// frameName returns "" for a token that is no frame.
func (s stream) frameName(token link.Chunk) string {
	return s.link.Framing().Name(token.Data, s.toNode)
}

// flushing is a stage that does something as it is flushed.
type flushing struct {
	link.Func
	flush func()
}

func (f flushing) Flush() { f.flush() }

// goes reports whether the fault is in that direction of the stream.
func (env Env) goes(toNode bool) bool {
	if env.kind.directions == towardApp || env.GetDirection() == pb.Direction_DIRECTION_TO_APP {
		return !toNode
	}
	return toNode || env.GetDirection() == pb.Direction_DIRECTION_UNSPECIFIED
}

// insert puts a stage in each direction that the fault goes.
func (env Env) insert(stage func(stream) link.Stage) (remove func()) {
	var removers []func()
	for _, toNode := range []bool{false, true} {
		if !env.goes(toNode) {
			continue
		}
		build := func(next func(link.Chunk)) link.Stage { return stage(stream{env, toNode, next}) }
		removers = append(removers, env.link.Pipe(toNode).Insert(env.GetId(), build))
	}
	return func() {
		for _, remove := range removers {
			remove()
		}
	}
}

// inStream returns the start of a kind that is nothing but a stage.
func inStream(stage func(stream) link.Stage) func(Env) (func(), error) {
	return func(env Env) (func(), error) { return env.insert(stage), nil }
}

// write records bytes, and puts them into the stream.
func (env Env) write(data []byte, toNode bool) error {
	switch {
	case !env.link.Attached():
		return errNoClient
	case toNode:
		env.link.FromApp(data)
	default:
		env.link.ToApp(data)
	}
	return nil
}
