// Package link is one direction of the stream between an app and its node, with room for faults in it.
// It runs on the simulated clock, between the session and any transport, so that a replay has the same faults.
package link

import (
	"bufio"
	"bytes"
	"slices"
)

// Stage is one fault in a Pipe. It hands what it lets through, then or later, to the function that it was made with.
type Stage interface {
	// Write takes the next bytes of the stream, and may keep them.
	Write(data []byte)
	// Flush hands on all that it holds, at once.
	Flush()
}

// Func is a Stage that holds nothing.
type Func func(data []byte)

// Write implements Stage.
func (f Func) Write(data []byte) { f(data) }

// Flush implements Stage.
func (Func) Flush() {}

// Pipe passes a stream through its stages, oldest first. One goroutine uses it.
type Pipe struct {
	out        func([]byte)
	stages     []*Stage
	discarding bool
}

// NewPipe returns a Pipe without stages, which ends in out.
func NewPipe(out func(data []byte)) *Pipe { return &Pipe{out: out} }

// Write takes the next bytes of the stream, which are valid during the call.
func (p *Pipe) Write(data []byte) {
	if len(p.stages) > 0 {
		data = bytes.Clone(data)
	}
	p.pass(0, data)
}

func (p *Pipe) pass(i int, data []byte) {
	switch {
	case p.discarding || len(data) == 0:
	case i < len(p.stages):
		(*p.stages[i]).Write(data)
	default:
		p.out(data)
	}
}

// Insert adds a stage. The function that it returns flushes the stage and takes it out.
func (p *Pipe) Insert(build func(next func(data []byte)) Stage) (remove func()) {
	stage := new(Stage)
	*stage = build(func(data []byte) { p.pass(slices.Index(p.stages, stage)+1, data) })
	p.stages = append(p.stages, stage)
	return func() {
		(*stage).Flush()
		p.stages = slices.DeleteFunc(p.stages, func(other *Stage) bool { return other == stage })
	}
}

// Reset throws away what the stages hold, as the end of a connection does.
func (p *Pipe) Reset() {
	p.discarding = true
	for _, stage := range p.stages {
		(*stage).Flush()
	}
	p.discarding = false
}

// Tokens puts a Stage behind split, so that each of its writes is a whole frame or a run of other bytes.
// Half a frame that is left at a Flush goes to next.
func Tokens(split bufio.SplitFunc, stage Stage, next func([]byte)) Stage {
	return &tokens{split: split, stage: stage, next: next}
}

type tokens struct {
	split bufio.SplitFunc
	stage Stage
	next  func([]byte)
	held  []byte
}

func (t *tokens) Write(data []byte) {
	t.held = append(t.held, data...)
	for len(t.held) > 0 {
		n, token, err := t.split(t.held, false)
		if n == 0 || err != nil {
			return
		}
		t.held = t.held[n:]
		t.stage.Write(slices.Clip(token))
	}
}

func (t *tokens) Flush() {
	t.stage.Flush()
	held := t.held
	t.held = nil
	t.next(held)
}
