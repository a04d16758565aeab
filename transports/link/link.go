// Package link is one direction of the stream between an app and its node, with room for faults in it.
// It runs on the simulated clock, between the session and any transport, so that a replay has the same faults.
// It follows each frame through the faults, and reports what became of it.
package link

import (
	"bufio"
	"bytes"
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Stage is one fault in a Pipe. It hands what it lets through, then or later, to the function that it was made with.
type Stage interface {
	// Write takes the next bytes of the stream, and may keep them.
	Write(c Chunk)
	// Flush hands on all that it holds, at once.
	Flush()
}

// Func is a Stage that holds nothing.
type Func func(c Chunk)

// Write implements Stage.
func (f Func) Write(c Chunk) { f(c) }

// Flush implements Stage.
func (Func) Flush() {}

// Ends is what a Pipe lies between.
type Ends struct {
	// Split finds the frames in what is written. If it is nil, each write is one.
	Split bufio.SplitFunc
	// Out takes what comes out of the stages, which is valid during the call. It reports false if no one is there.
	Out func(data []byte) bool
	// Absent is the fate of a frame that no one was there for.
	Absent pb.FrameFate
	// Report is told of each frame once it has been written, and of one that was held again at the end of its way.
	Report func(frame []byte, p Passage)
	Now    func() time.Duration
}

// Pipe passes a stream through its stages, oldest first. One goroutine uses it.
type Pipe struct {
	Ends
	stages     []*namedStage
	discarding bool
	// partial is the frame whose end has not been written yet.
	partial *frame
}

type namedStage struct {
	Stage
	name string
}

// NewPipe returns a Pipe without stages.
func NewPipe(ends Ends) *Pipe { return &Pipe{Ends: ends} }

// Write takes the next bytes of the stream, which are valid during the call.
func (p *Pipe) Write(data []byte) {
	c := Chunk{Data: data}
	if len(p.stages) > 0 {
		c.Data = bytes.Clone(data)
	}
	var whole []*frame
	for len(data) > 0 {
		f := p.partial
		if f == nil {
			f = &frame{pipe: p}
		}
		size, ends := p.restOf(f, data)
		f.data, f.pending = append(f.data, data[:size]...), f.pending+size
		if size > 0 {
			c.parts = append(c.parts, part{f, size})
		}
		data, p.partial = data[size:], f
		if ends {
			whole, p.partial = append(whole, f), nil
		}
	}
	p.pass(0, c)
	for _, f := range whole {
		f.finishWrite()
	}
}

// restOf returns how many of the next bytes belong to a frame, and whether it ends with them.
func (p *Pipe) restOf(f *frame, data []byte) (size int, ends bool) {
	if p.Split == nil {
		return len(data), true
	}
	if len(f.data) > 0 {
		data = slices.Concat(f.data, data)
	}
	n, _, err := p.Split(data, false)
	if n == 0 && err == nil {
		return len(data) - len(f.data), false
	}
	if err != nil {
		n = len(data)
	}
	// What looked like the start of a frame may have turned out to be none.
	return max(n-len(f.data), 0), true
}

func (p *Pipe) pass(i int, c Chunk) {
	switch {
	case len(c.Data) == 0:
	case p.discarding:
		c.each(func(f *frame, data []byte) { f.lose(len(data), pb.FrameFate_FRAME_FATE_DISCONNECTED, "") })
	case i < len(p.stages):
		c.each(func(f *frame, _ []byte) { f.heldBy = p.stages[i].name })
		p.stages[i].Write(c)
	case p.Out(c.Data):
		c.each((*frame).arrive)
	default:
		c.each(func(f *frame, data []byte) { f.lose(len(data), p.Absent, "") })
	}
}

// Insert adds the stage of the fault with that name. The function that it returns flushes the stage and takes it out.
func (p *Pipe) Insert(name string, build func(next func(Chunk)) Stage) (remove func()) {
	stage := &namedStage{name: name}
	stage.Stage = build(func(c Chunk) { p.pass(slices.Index(p.stages, stage)+1, c) })
	p.stages = append(p.stages, stage)
	return func() {
		stage.Flush()
		p.stages = slices.DeleteFunc(p.stages, func(other *namedStage) bool { return other == stage })
	}
}

// Reset throws away what the stages hold, as the end of a connection does.
func (p *Pipe) Reset() {
	p.discarding = true
	for _, stage := range p.stages {
		stage.Flush()
	}
	p.discarding = false
	if f := p.partial; f != nil {
		p.partial = nil
		f.finishWrite()
	}
}

// Tokens puts a Stage behind split, so that each of its writes is a whole frame or a run of other bytes.
// Half a frame that is left at a Flush goes to next.
func Tokens(split bufio.SplitFunc, stage Stage, next func(Chunk)) Stage {
	return &tokens{split: split, stage: stage, next: next}
}

type tokens struct {
	split bufio.SplitFunc
	stage Stage
	next  func(Chunk)
	held  Chunk
}

func (t *tokens) Write(c Chunk) {
	t.held = t.held.Join(c)
	for len(t.held.Data) > 0 {
		n, _, err := t.split(t.held.Data, false)
		if n == 0 || err != nil {
			return
		}
		var token Chunk
		token, t.held = t.held.Cut(n)
		t.stage.Write(token)
	}
}

func (t *tokens) Flush() {
	t.stage.Flush()
	held := t.held
	t.held = Chunk{}
	t.next(held)
}
