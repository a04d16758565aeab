package driver

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// console drives a repeater, room or sensor. Whole lines go to the node one at a time, and the output up
// to the end of each reply goes to whoever typed the line. The firmware cannot take back half a line, so
// the app's is held and echoed here until it ends.
type console struct {
	*node
	remote

	queue   []*entry
	current *entry
	output  []byte // since current was written
	timer   *engine.Timer
	// closing is set from an order to restart until the restart.
	closing bool

	draft    entry // the line that the app is typing
	overlong bool
	unlogged []byte // the end of the output, short of a line ending
}

// entry is a line for the node.
type entry struct {
	// raw includes the line ending.
	raw []byte
	// call is nil for the app's lines.
	call *call
	// echoed counts the bytes of the echo that the app already has.
	echoed int
	// orphan says that the client that typed it has gone, so that its reply is for no one.
	orphan bool
}

// maxQueuedLines bounds what an app can type ahead. A real UART loses far sooner.
const maxQueuedLines = 4096

func newConsole(n *node) *console { return &console{node: n} }

func (e *entry) line() string {
	return strings.TrimSuffix(strings.ReplaceAll(string(e.raw), "\n", ""), "\r")
}

// quiet is how long after its echo a line is taken to have no reply.
func (c *console) quiet() time.Duration {
	if !c.spec.SimulatedTime {
		return 500 * time.Millisecond
	}
	if c.spec.TakesTime {
		return 2 * time.Second
	}
	return 30 * time.Millisecond
}

func (c *console) Started() {
	c.takeReading()
	c.subscribe()
	c.started(c)
}

func (c *console) Attach() {
	c.dropDraft()
	for _, e := range c.queue {
		e.orphan = true
	}
	if c.current != nil {
		c.current.orphan = true
	}
}

func (c *console) Detach()    { c.dropDraft() }
func (c *console) dropDraft() { c.draft, c.overlong = entry{}, false }

func (c *console) Stop() {
	current := c.current
	c.queue, c.current, c.timer, c.closing, c.unlogged = nil, nil, nil, false, nil
	c.dropDraft()
	var restarted *call
	if current != nil && restarts(current.line()) {
		restarted, c.ordered = current.call, current.line()
	}
	c.room.losePosts()
	c.stopped(restarted)
	if strings.HasPrefix(bare(c.ordered), "clkreboot") {
		c.clock = clock{}
	}
	c.ordered, c.restartHeard = "", false
}

func (c *console) Send(_ nodes.Outgoing, done func(string, error)) {
	done("", apierr.Unsupported.Errorf("%s is a %v, and only a companion sends messages", c.spec.GetName(), c.kind))
}

func (c *console) Type(line string, timeout time.Duration, done func(string, error)) {
	line, err := oneLine(line, c.spec.GetRole())
	if err != nil {
		done("", err)
	} else if call := c.begin(timeout, done); call != nil {
		c.queue = append(c.queue, &entry{raw: []byte(line + "\r"), call: call})
		c.pump()
	}
}

func (c *console) FromApp(data []byte) {
	if !c.on {
		return
	}
	c.host.Record(data, true, false)
	for len(data) > 0 {
		end := bytes.IndexByte(data, '\r') + 1
		ended := end > 0
		if !ended {
			end = len(data)
		} else if end < len(data) && data[end] == '\n' {
			end++
		}
		c.compose(data[:end], ended)
		data = data[end:]
	}
	c.pump()
}

// compose adds to the app's line. One that would leave the console stuck is dropped.
func (c *console) compose(part []byte, ended bool) {
	longest := longestLine(c.spec.GetRole())
	if !c.overlong {
		c.draft.raw = append(c.draft.raw, part...)
		c.overlong = len(c.draft.line()) > longest || len(c.draft.raw) > 4*longest
	}
	if c.overlong {
		c.draft = entry{}
	}
	if !ended {
		return
	}
	if c.overlong || len(c.queue) >= maxQueuedLines {
		c.warn("a line from the app was dropped: the console of %s takes %d bytes a line, and %d lines ahead",
			c.spec.GetName(), longest, maxQueuedLines)
	} else {
		c.queue = append(c.queue, new(c.draft))
	}
	c.dropDraft()
}

// pump writes the next line if the node is free. With nothing to write, it echoes the app's draft.
func (c *console) pump() {
	if c.printing {
		c.after(0, c.pump)
		return
	}
	for c.on && !c.closing && c.current == nil {
		if len(c.queue) == 0 {
			c.echoDraft()
			return
		}
		next := c.queue[0]
		c.queue = c.queue[1:]
		if next.call != nil {
			if next.call.Ended() {
				continue
			}
			c.host.Record(next.raw, true, true)
		}
		c.current, c.output = next, c.output[:0]
		c.expect(patience)
		c.host.Write(next.raw)
	}
}

// echoOf returns what the node prints as it reads some bytes.
func (c *console) echoOf(typed []byte) []byte {
	if c.kind == wire.NodeRepeater {
		return []byte(strings.NewReplacer("\n", "", "\r", "\r\n").Replace(string(typed)))
	}
	return typed
}

func (c *console) echoDraft() {
	if echo := c.echoOf(c.draft.raw); len(echo) > c.draft.echoed {
		c.host.ToApp(echo[c.draft.echoed:])
		c.draft.echoed = len(echo)
	}
}

// expect ends the current line unless the node prints more within d.
func (c *console) expect(d time.Duration) {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = c.after(d, c.finish)
}

func (c *console) Printed(data []byte) {
	c.printing = true
	defer func() { c.printing = false }()
	current := c.current
	if current != nil && !c.spec.RestartsItself && leavesNoReply(current.line()) {
		data = data[:min(len(data), max(len(c.echoOf(current.raw))-len(c.output), 0))]
	}
	c.log(data)
	if current == nil {
		c.toApp(data)
		return
	}
	c.output = append(c.output, data...)
	if current.call == nil && !current.orphan {
		known := min(current.echoed, len(data))
		current.echoed -= known
		c.toApp(data[known:])
	}
	if r := parseResponse(c.output, current.line()); r.whole {
		c.finish()
	} else if r.echoed {
		c.expect(c.quiet())
	}
}

func (c *console) toApp(data []byte) {
	if c.served && len(data) > 0 {
		c.host.ToApp(data)
	}
}

// finish ends the current line, and moves on.
func (c *console) finish() {
	current := c.current
	c.timer.Stop()
	c.current, c.timer = nil, nil
	r := parseResponse(c.output, current.line())
	if r.echoed {
		c.followLine(current.line(), r.reply)
		c.answered(current.line(), r.reply)
		c.host.Keep()
	}
	if current.call != nil && r.echoed {
		current.call.answer(r.reply)
	} else if current.call != nil {
		current.call.fail(apierr.Timeout.Errorf("the console of %s does not answer; restart the node", c.spec.GetName()))
	}
	c.pump()
}

// log records the output a line at a time.
func (c *console) log(data []byte) {
	const longest = 4096
	c.unlogged = append(c.unlogged, data...)
	for {
		end := bytes.IndexAny(c.unlogged, "\r\n")
		if end < 0 && len(c.unlogged) < longest {
			return
		}
		if end < 0 {
			end = len(c.unlogged)
		}
		if end > 0 {
			c.host.Log(wire.Readable(string(c.unlogged[:end])))
		}
		c.unlogged = slices.Delete(c.unlogged, 0, min(end+1, len(c.unlogged)))
	}
}

// response is what a console has printed for a line so far.
type response struct {
	// echoed says that the node has read the line, and whole that its reply has ended. Some lines have none.
	echoed, whole bool
	// reply is all that follows the echo, without the arrow.
	reply string
	// size is how much of the output a whole response takes.
	size int
}

func parseResponse(output []byte, line string) response {
	const arrow = "  -> "
	_, rest, echoed := bytes.Cut(output, []byte(line+"\r"))
	if !echoed {
		// A room echoes the line feeds that were typed inside a line.
		if head, tail, ok := bytes.Cut(
			output,
			[]byte("\r"),
		); ok &&
			string(bytes.ReplaceAll(head, []byte("\n"), nil)) == line {
			rest, echoed = tail, true
		}
	}
	if !echoed {
		return response{}
	}
	before, after, _ := bytes.Cut(rest, []byte(arrow))
	reply, beyond, whole := bytes.Cut(after, []byte("\r\n"))
	text := strings.ReplaceAll(string(before)+strings.TrimLeft(string(reply), " "), "\r\n", "\n")
	return response{true, whole, wire.Readable(strings.Trim(text, "\n")), len(output) - len(beyond)}
}
