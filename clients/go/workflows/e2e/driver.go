// Package e2e tests an app and its radio against each other. Each loop puts a fresh token in at one end and
// looks for it at the other. A Driver works the app, and the recorder decides what happened on air.
package e2e

import (
	"context"
	"errors"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Driver works an app as its user would. It is never asked whether a loop passed, nor told what to look for.
// Calls come one at a time. One that the app has no means for returns ErrNotApplicable, which skips the loop.
type Driver interface {
	// Connect starts the app and points it at the node. It returns once Target.Connected says so.
	Connect(ctx context.Context, target Target) error
	// Do has the app do something with a text. It need not wait for the effect.
	Do(ctx context.Context, action Action, text string) error
	// Look returns the text that the app shows in a view.
	Look(ctx context.Context, view View) (string, error)
	// Capture writes the app's screen, and its logs since that time, to a directory.
	Capture(ctx context.Context, dir string, since time.Time) error
	// Close undoes Connect, also one that failed.
	Close(ctx context.Context) error
}

// ErrNotApplicable is the kind of error that skips a loop.
var ErrNotApplicable = errors.New("not applicable")

// notApplicable is an ErrNotApplicable that reads as its reason alone.
type notApplicable string

func (n notApplicable) Error() string { return string(n) }
func (notApplicable) Unwrap() error   { return ErrNotApplicable }

// NotApplicable returns an ErrNotApplicable with a reason.
func NotApplicable(reason string) error { return notApplicable(reason) }

// Action is something that a user does in an app.
type Action string

// The actions, and what each does with its text.
const (
	Send       Action = "send"        // sends it on the first channel, or to Target.To
	Rename     Action = "rename"      // saves it as the radio's name
	TAKConnect Action = "tak-connect" // connects to the CoT server at that host and port
	TAKSend    Action = "tak-send"    // reports a friendly ground unit with that callsign
)

// View is a part of an app that shows what came from the radio.
type View string

// The views.
const (
	Messages View = "messages" // the conversation on the first channel, or with Target.To
	Nodes    View = "nodes"    // the names of other nodes
	TAK      View = "tak"      // the callsigns of TAK units
)

// Target is what an app is pointed at.
type Target struct {
	Protocol string
	Endpoint *pb.Endpoint
	// To is the name on air of the node that messages are exchanged with directly, or "" for the first channel.
	// For Meshtastic, ToID is that node's number, such as !a1b2c3d4.
	To, ToID string
	// Env is the environment for a program that is run against the session.
	Env []string
	// Connected reports whether the recorder has seen the app's handshake.
	Connected func(context.Context) (bool, error)
}

// The longest pauses between two looks at an app, and at the recorder.
const (
	LookEvery  = time.Second
	queryEvery = 100 * time.Millisecond
)

// Poll calls done until it returns true or an error, or the context ends. The pauses grow to the longest.
func Poll(ctx context.Context, longest time.Duration, done func() (bool, error)) error {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, longest) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
