package e2e

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// restartsWithin is how long a node may take, in simulated time, to restart once it has been told to, or once
// a Meshtastic app has saved a change, which takes 7 s.
const restartsWithin = 10 * time.Second

// config has the app rename its radio, which must still have that name after a restart.
func (t *trial) config(ctx context.Context) error {
	old, err := t.setting(ctx, t.node, "name")
	if err != nil {
		return err
	}
	if t.borrowed {
		t.undo = append(t.undo, func(ctx context.Context) error {
			if err := t.restoreName(ctx, old); err != nil {
				return fmt.Errorf("%s was called %q, and may now be called %s: %w", t.node.GetName(), old, t.Token, err)
			}
			return nil
		})
	}
	t.stimulated = time.Now()
	if err := t.do(ctx, Rename, t.Token); err != nil {
		return err
	}
	d := t.within(directedDeadline)
	if err := t.awaitFrame(ctx, d, pb.Direction_DIRECTION_TO_NODE, t.Token); err != nil {
		return err
	}
	if _, err := t.awaitName(
		ctx,
		d,
		"has the token as its name",
		func(name string) bool { return name == t.Token },
	); err != nil {
		return err
	}
	if err := t.restart(ctx); err != nil {
		return err
	}
	name, err := t.awaitName(ctx, t.within(directedDeadline), "is back", func(string) bool { return true })
	if err == nil && name != t.Token {
		return fmt.Errorf(
			"after a restart %s is called %q: the change was in its RAM, and was never saved",
			t.node.GetName(),
			name,
		)
	}
	return err
}

// awaitName asks the node for its name until that will do. A node that is restarting is asked again.
func (t *trial) awaitName(
	ctx context.Context,
	d *deadline,
	expected string,
	fits func(string) bool,
) (name string, err error) {
	var trouble error
	err = t.await(ctx, d, LookEvery, t.node.GetName()+" "+expected, func() (bool, error) {
		name, trouble = t.setting(ctx, t.node, "name")
		return trouble == nil && fits(name), nil
	})
	if errors.Is(err, errLate) && trouble != nil {
		err = fmt.Errorf("%w; it was last asked in vain: %v", err, trouble) //nolint:errorlint // its kind is not the loop's
	}
	return name, err
}

// restart leaves a Meshtastic node the time to restart by itself, and otherwise makes it.
func (t *trial) restart(ctx context.Context) error {
	node := t.wb.Node(t.node.GetName())
	if t.meshtastic() {
		if did, err := t.restarted(ctx, t.mark); did || err != nil {
			return err
		}
	}
	t.step("%s is restarted", node.Name)
	if err := node.Restart(ctx); !onRealAir(t.node) || !errors.Is(err, meshbench.ErrState) {
		return err
	}
	// It is a real radio without a hub to switch it. Its line may end before its answer, or not end at all.
	if _, err := t.console(ctx, node.Name, "reboot"); err != nil && !errors.Is(err, meshbench.ErrState) {
		return err
	}
	_, err := t.restarted(ctx, t.mark)
	return err
}

// restarted waits a while for the node to restart after a mark.
func (t *trial) restarted(ctx context.Context, after *pb.Event) (bool, error) {
	_, err := t.wb.Recorder.Wait(ctx, &pb.WaitRequest{
		After: after.GetCursor(), Kinds: []pb.RecordKind{pb.RecordKind_RECORD_KIND_EVENT}, Node: t.node.GetName(),
		Type: "restart|power_on", Timeout: durationpb.New(restartsWithin),
	})
	if errors.Is(err, meshbench.ErrTimeout) {
		return false, nil
	} else if err == nil {
		t.step("%s has restarted", t.node.GetName())
	}
	return err == nil, err
}

// restoreName goes through the console where that can set a name, and otherwise through the app.
func (t *trial) restoreName(ctx context.Context, old string) error {
	name, err := t.awaitName(ctx, t.within(directedDeadline), "answers", func(string) bool { return true })
	if err != nil || name == old {
		return err
	}
	if t.meshtastic() {
		mark, err := t.wb.Recorder.Mark(ctx, &pb.MarkRequest{Name: "restore " + t.Token})
		if err == nil {
			_, err = t.console(ctx, t.node.GetName(), "set name "+old)
		}
		if err == nil {
			_, err = t.restarted(ctx, mark)
		}
		if err != nil {
			return err
		}
	} else if err := t.awaitApp(ctx, t.within(directedDeadline)); err != nil {
		return err
	} else if err := t.do(ctx, Rename, old); err != nil {
		return err
	}
	_, err = t.awaitName(
		ctx,
		t.within(directedDeadline),
		"has its old name again",
		func(name string) bool { return name == old },
	)
	return err
}
