package driver

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// arbiter owns a companion's UART. Replies carry no id, so a request of the bench waits until every command
// of the app has been answered, and the app's frames wait while the request is under way. Otherwise the
// app's frames pass at once, however many are unanswered, as they would on a cable.
type arbiter struct {
	*node
	watcher

	fromApp, fromNode wire.Splitter
	// held has the app's tokens that are not written yet, and awaited its commands that are not answered yet.
	held      [][]byte
	heldBytes int
	awaited   [][]byte
	// listing is set while the node lists contacts for the app, between the replies to its other commands.
	listing bool
	// progress is when the app's commands last moved on.
	progress time.Duration
	// orphaned says that the commands under way are those of a client that has gone, as are the first orphans
	// of held. The next client's frames wait for them, and it gets none of their replies.
	orphaned bool
	orphans  int
	// overflowing is set while the app's frames are being dropped.
	overflowing bool

	queue   []*request
	current *request
	// appsTurn keeps a long queue of requests from starving the app.
	appsTurn bool
	// closing is set from an order to restart until the restart.
	closing  bool
	watchdog *engine.Timer
}

// watcher is told what passes on the UART, whoever asked for it, and works around the faults of a build.
type watcher interface {
	before(command []byte) *request
	amend(token, reply []byte) []byte
	written(command []byte)
	replied(command, reply []byte)
	pushed(frame []byte)
}

// request is some commands of the bench, which are written together.
type request struct {
	exchange
	// call is failed if the node does not answer. The request is dropped if the call ends before its turn.
	call *call
	// unserved drops the request if the node is served by its turn.
	unserved bool
	// unrecorded keeps the request and its replies out of the recording.
	unrecorded bool
	done       func(replies [][]byte)
}

// exchange is some commands and their replies so far.
type exchange struct {
	commands, replies [][]byte
	answered          int
}

// take adds a reply, and returns the command that it belongs to.
func (e *exchange) take(reply []byte) []byte {
	command := e.commands[e.answered]
	e.replies = append(e.replies, reply)
	if code := wire.Code(
		reply[0],
	); !is(command, wire.CmdGetContacts) ||
		code != wire.RespContactsStart && code != wire.RespContact {
		e.answered++
	}
	return command
}

func (e *exchange) over() bool { return e.answered == len(e.commands) }

func is[C wire.Command | wire.Code](frame []byte, code C) bool {
	return len(frame) > 0 && frame[0] == byte(code)
}

var (
	rebootCommand = wire.CmdReboot.Frame([]byte("reboot"))
	resetCommand  = wire.CmdFactoryReset.Frame([]byte("reset"))
)

// endsRun reports whether the node restarts on a command. No reply to it can be counted on.
func endsRun(command []byte) bool {
	return bytes.HasPrefix(command, rebootCommand) || bytes.HasPrefix(command, resetCommand)
}

// asksOwnTelemetry reports whether a command is the one that a push answers.
func asksOwnTelemetry(command []byte) bool {
	return is(command, wire.CmdSendTelemetryReq) && len(command) == 4
}

// maxHeld bounds the app's bytes that wait for the bench. A real UART loses far sooner.
const maxHeld = 1 << 20

func (a *arbiter) Attach() {
	a.fromApp.Reset()
	a.expire()
	a.orphaned, a.orphans = true, len(a.held)
}

func (a *arbiter) Detach() { a.fromApp.Reset() }

// reset forgets all that was under way.
func (a *arbiter) reset() {
	*a = arbiter{node: a.node, watcher: a.watcher, fromApp: wire.Splitter{ToNode: true}}
}

func (a *arbiter) FromApp(data []byte) {
	if !a.on {
		return
	}
	a.fromApp.Write(data, a.hold)
	a.pump()
}

// hold queues a token of the app's, if there is room.
func (a *arbiter) hold(token []byte) {
	if a.heldBytes >= maxHeld {
		a.pump()
	}
	full := a.heldBytes >= maxHeld
	if full && !a.overflowing {
		a.warn("frames from the app were dropped: %d MiB of them were already waiting for %s; wait for its replies",
			maxHeld>>20, a.spec.GetName())
	}
	a.overflowing = full
	if !full {
		a.held, a.heldBytes = append(a.held, slices.Clone(token)), a.heldBytes+len(token)
	}
}

// answering reports whether the node still owes the app a reply.
func (a *arbiter) answering() bool { return a.listing || len(a.awaited) > 0 }

// expire stops waiting for replies that are long overdue.
func (a *arbiter) expire() {
	if a.host.Now()-a.progress > patience {
		a.awaited, a.listing = nil, false
	}
}

// submit queues a request.
func (a *arbiter) submit(r *request) {
	a.queue = append(a.queue, r)
	a.pump()
}

// submitNext queues a request before all else. From the done of another, it leaves nothing between the two.
func (a *arbiter) submitNext(r *request) {
	a.queue, a.appsTurn = slices.Insert(a.queue, 0, r), false
}

// pump writes all that may be written now.
func (a *arbiter) pump() {
	if len(a.queue)+len(a.held) == 0 {
		return
	}
	if a.printing {
		a.after(0, a.pump)
		return
	}
	for a.on && !a.closing && a.current == nil {
		a.orphaned = a.orphaned && (a.orphans > 0 || a.answering())
		mayPass := len(a.held) > 0 && (!a.orphaned || a.orphans > 0)
		switch {
		case mayPass && (a.appsTurn || len(a.queue) == 0):
			a.pass()
		case len(a.queue)+len(a.held) == 0:
			return
		case a.answering():
			a.watch()
			return
		default:
			a.issue()
		}
	}
}

// pass writes the app's next token, unless a request must come first.
func (a *arbiter) pass() {
	token := a.held[0]
	command, _ := wire.Unframe(token, true)
	if first := a.before(command); first != nil {
		a.submitNext(first)
		return
	}
	a.held, a.heldBytes, a.orphans = a.held[1:], a.heldBytes-len(token), max(a.orphans-1, 0)
	a.appsTurn = a.appsTurn && len(a.held) > 0
	a.expire()
	a.host.Record(token, true, false)
	if len(command) > 0 {
		command = command[:min(len(command), wire.MaxFrame)]
		a.progress = a.host.Now()
		if !endsRun(command) {
			a.awaited = append(a.awaited, command)
		}
		a.written(command)
	}
	a.host.Write(token)
}

// issue writes the bench's next request.
func (a *arbiter) issue() {
	r := a.queue[0]
	a.queue = a.queue[1:]
	if r.call != nil && r.call.Ended() || r.unserved && a.served {
		return
	}
	var stream []byte
	for _, command := range r.commands {
		start := len(stream)
		stream = wire.AppendFrame(stream, command, true)
		if !r.unrecorded {
			a.host.Record(stream[start:], true, true)
		}
		a.written(command)
	}
	a.appsTurn = true
	if endsRun(r.commands[0]) {
		defer r.done(nil)
	} else {
		a.current = r
		a.watch()
	}
	a.host.Write(stream)
}

// watch gives up on what is unanswered, unless the node replies in time.
func (a *arbiter) watch() {
	if a.watchdog != nil {
		return
	}
	a.watchdog = a.after(patience, func() {
		r := a.current
		a.watchdog, a.current, a.awaited, a.listing = nil, nil, nil, false
		if r != nil && r.call != nil {
			r.call.fail(
				apierr.Timeout.Errorf(
					"%s did not answer %v; restart the node",
					a.spec.GetName(),
					wire.Command(r.commands[r.answered][0]),
				),
			)
		}
		a.pump()
	})
}

func (a *arbiter) Printed(data []byte) {
	a.printing = true
	defer func() { a.printing = false }()
	a.fromNode.Write(data, a.route)
}

// route takes one token from the node to whom it is for.
func (a *arbiter) route(token []byte) {
	frame, framed := wire.Unframe(token, false)
	switch {
	case !framed:
		a.host.ToApp(token)
	case len(a.awaited) > 0 && asksOwnTelemetry(a.awaited[0]) && is(frame, wire.PushTelemetryResponse):
		a.reply(token, frame)
		a.awaited = a.awaited[1:]
		a.movedOn()
	case wire.Code(frame[0]).Push():
		if a.served || !is(frame, wire.PushLogRXData) { // which would record each reception a second time
			a.host.ToApp(token)
		}
		a.pushed(frame)
	case a.current != nil:
		if !a.current.unrecorded {
			a.host.Record(token, false, true)
		}
		a.answerBench(slices.Clone(frame))
	default:
		a.reply(token, frame)
		a.answerApp(frame)
	}
}

// reply gives the app the answer to a command, if it is the client that sent it.
func (a *arbiter) reply(token, frame []byte) {
	if a.orphaned && a.answering() {
		a.host.Log(fmt.Sprintf("dropped a reply (%v) to a client that has gone", wire.Code(frame[0])))
	} else {
		a.host.ToApp(a.amend(token, frame))
	}
}

func (a *arbiter) answerBench(reply []byte) {
	r := a.current
	a.replied(r.take(reply), reply)
	if r.over() {
		a.current = nil
		if r.done != nil {
			r.done(r.replies)
		}
	}
	a.movedOn()
}

func (a *arbiter) answerApp(reply []byte) {
	var command []byte
	if len(a.awaited) > 0 {
		command = a.awaited[0]
	}
	switch wire.Code(reply[0]) {
	case wire.RespContactsStart:
		a.listing = true
	case wire.RespSelfInfo: // which ends a listing without a word
		a.listing = false
	case wire.RespEndOfContacts:
		a.listing, command = false, nil
	case wire.RespContact:
		if !is(command, wire.CmdGetContactByKey) ||
			a.listing && !bytes.HasPrefix(reply[1:], command[1:min(len(command), 33)]) {
			command = nil
		}
	}
	if command != nil {
		a.awaited = a.awaited[1:]
	}
	a.replied(command, reply)
	a.movedOn()
}

func (a *arbiter) movedOn() {
	a.progress = a.host.Now()
	if a.watchdog != nil {
		a.watchdog.Stop()
		a.watchdog = nil
	}
	if a.current != nil {
		a.watch()
		return
	}
	a.pump()
}
