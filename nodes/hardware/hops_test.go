//go:build linux

package hardware_test

import (
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestARadiosDirectMessageIsFromOutsideAndHasNoKnownHops(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, "meshcore", "builtin"), t.Context()
	d.attach(t, &pb.AttachRequest{Addr: got(d.field.Node("Alice").Serve(ctx))(t)})
	must(t, d.field.Node("Bob").Send(ctx, "Alice", "by flood"))
	must(t, d.field.RunUntil(ctx, 10*time.Minute, meshbench.Acked("by flood")))
	must(t, d.field.Advance(ctx, 10*time.Second))
	must(t, d.field.Node("Bob").Send(ctx, "Alice", "by the path"))
	must(t, d.field.RunUntil(ctx, 10*time.Minute, meshbench.Acked("by the path")))
	var messages []*pb.Message
	testenv.Eventually(t, "both messages", func() bool {
		messages = got(d.radio.Messages(ctx))(t)
		return len(messages) == 2
	})
	steps := got(d.bench.Recorder.Messages(ctx, &pb.Query{}))(t).GetMessages()
	if messages[0].Hops != 1 || messages[0].HopsUnknown || !messages[1].HopsUnknown ||
		steps[0].HopsUnknown || !steps[1].HopsUnknown || !steps[1].FromOutside {
		t.Errorf("got %v and %v", messages, steps)
	}
	near := &pb.MessageAssertion{Text: "by the path", MaxHops: new(uint32(0))}
	err := d.bench.Assert(ctx, &pb.Assertion{Check: &pb.Assertion_Message{Message: near}})
	if err == nil || !strings.Contains(err.Error(), "does not report the hops") {
		t.Errorf("max_hops gave %v", err)
	}
	if c := got(d.bench.Describe(ctx))(t).GetCounts(); c.MessagesDelivered != 0 || c.MessagesFromOutside != 2 {
		t.Errorf("got %v", c)
	}
}
