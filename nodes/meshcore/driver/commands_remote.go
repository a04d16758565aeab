package driver

import (
	"fmt"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// awaitedAnswer is a console command of a companion that another node answers over the air.
// The firmware waits for one such answer at a time.
type awaitedAnswer struct {
	call    *call
	from    wire.Prefix
	command wire.Command
}

func (c *companion) typeLogin(call *call, arguments string) {
	name, password := splitName(arguments, c.knows)
	if err := checkPassword("the password", password); err != nil {
		call.fail(apierr.Invalid.Errorf("%w", err))
		return
	}
	c.askRemote(call, name, func(key wire.PublicKey) []byte { return wire.CmdSendLogin.Frame(key[:], []byte(password)) })
}

func (c *companion) typeStatus(call *call, arguments string) {
	name, rest := splitName(strings.TrimSpace(arguments), c.knows)
	if rest != "" {
		name = arguments
	}
	c.askRemote(call, name, func(key wire.PublicKey) []byte { return wire.CmdSendStatusReq.Frame(key[:]) })
}

func (c *companion) typeRemote(call *call, arguments string) {
	name, line := splitName(arguments, c.knows)
	if err := checkText(line, wire.MaxText); err != nil {
		call.fail(err)
		return
	}
	c.askRemote(call, name, func(key wire.PublicKey) []byte {
		out := wire.Outgoing{To: key.Prefix(), Text: wire.Text{Type: wire.TextCommand, Text: line}}
		return out.Encode()
	})
}

// askRemote sends a request to a node, and ends the call when its answer comes.
func (c *companion) askRemote(call *call, name string, build func(wire.PublicKey) []byte) {
	c.resolve(call, name, func(to wire.Contact) {
		command := build(to.Key)
		c.command(call, command, func([]byte) {
			if out, _ := wire.ParseOutgoing(command); is(command, wire.CmdSendTxtMsg) && restarts(out.Text.Text) {
				call.answer("") // as no answer will come
				return
			}
			if earlier := c.waiting; earlier != nil {
				defer earlier.call.fail(
					apierr.State.Errorf(
						"%s sent another request before the answer came, and waits for one at a time",
						c.spec.GetName(),
					),
				)
			}
			call.silent = name
			call.hint = "; it is silent on a wrong password and to those not logged in, and a far node needs a longer timeout"
			c.waiting = &awaitedAnswer{call, to.Key.Prefix(), wire.Command(command[0])}
		})
	})
}

// answered logs the answer of a node, and gives it to the console command that waits for it.
func (c *companion) answered(from wire.Prefix, command wire.Command, answer string) {
	for line := range strings.Lines(answer) {
		c.host.Log(c.nameOf(from[:]) + ": " + strings.TrimSuffix(line, "\n"))
	}
	if w := c.waiting; w != nil && w.from == from && w.command == command {
		c.waiting = nil
		w.call.answer(answer)
	}
}

func (c *companion) answerText(m wire.Incoming) {
	c.answered(m.From, wire.CmdSendTxtMsg, wire.Readable(strings.TrimSpace(m.Text.Text)))
}

func (c *companion) answerPushed(frame []byte) {
	r := wire.NewReader(frame[1:])
	admin, from := r.U8() == 1, r.Prefix()
	if is(frame, wire.PushLoginSuccess) {
		c.join(from)
	}
	switch {
	case is(frame, wire.PushStatusResponse):
		status, _ := wire.ParseStatus(r.Rest())
		lines := make([]string, len(status))
		for i, reading := range status {
			lines[i] = fmt.Sprintf("%s %.10g", reading.Name, reading.Value)
		}
		c.answered(from, wire.CmdSendStatusReq, strings.Join(lines, "\n"))
	case is(frame, wire.PushLoginFail):
		c.answered(from, wire.CmdSendLogin, "Error - login refused")
	case admin:
		c.answered(from, wire.CmdSendLogin, "OK - logged in as admin")
	default:
		c.answered(from, wire.CmdSendLogin, "OK - logged in as guest")
	}
}
