package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func consoleCommands() []*cli.Command {
	return []*cli.Command{
		inSession(
			"console",
			"NODE [COMMAND...]",
			"run a line on a node's console, or each line of standard input",
			1,
			many,
			console,
			&cli.StringFlag{Name: "timeout", DefaultText: "1m", Usage: "wait this `DURATION` of simulated time for a reply"},
		),
		inSession(
			"send",
			"NODE TEXT...",
			"send a message from a companion",
			2,
			many,
			send,
			&cli.StringFlag{Name: "to", Usage: "send it directly to the node `NAME`"},
			&cli.StringFlag{Name: "channel", DefaultText: "the first", Usage: "send it on the channel with this `NAME` or slot"},
			&cli.StringFlag{
				Name:  "clock-offset",
				Usage: "stamp it as an app would whose clock is off by `DURATION`, such as -2h",
			},
		),
		inSession("messages", "NODE", "list the messages that have reached a companion", 1, 1, messages,
			&cli.StringFlag{Name: "contains", Usage: "only those with this `TEXT`"},
			&cli.StringFlag{
				Name:  "wait",
				Usage: "wait this `DURATION` of simulated time for one that has met no wait before, and fail without it",
			}),
	}
}

func console(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	node := cmd.Args().First()
	timeout, err := durationOf(cmd, "timeout")
	if err != nil {
		return err
	}
	ask := func(line string) error {
		reply, err := wb.Console.Type(ctx, &pb.TypeRequest{Node: node, Command: line, Timeout: durationpb.New(timeout)})
		if err != nil {
			return err
		}
		return show(cmd, reply, func() { say("%s", reply.GetReply()) })
	}
	if words := cmd.Args().Tail(); len(words) > 0 {
		return ask(strings.Join(words, " "))
	}
	if _, err := wb.Node(node).State(ctx); err != nil {
		return err
	}
	return askEachLine(ctx, node, ask)
}

// askEachLine reads standard input on a goroutine of its own, since a read cannot be interrupted.
func askEachLine(ctx context.Context, node string, ask func(line string) error) error {
	interactive, lines := isTerminal(os.Stdin), make(chan string)
	input := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	go func() {
		defer close(lines)
		for input.Scan() {
			lines <- input.Text()
		}
	}()
	for {
		if interactive {
			fmt.Printf("%s> ", text.Printable(node))
		}
		select {
		case <-ctx.Done():
			return nil
		case line, more := <-lines:
			if !more && input.Err() != nil {
				return apierr.Invalid.Errorf("standard input cannot be read as lines: %w", input.Err())
			} else if !more {
				return nil
			}
			if err := ask(line); err != nil && interactive && apierr.KindOf(err).Usage {
				remark("%v", err)
			} else if err != nil {
				return err
			}
		}
	}
}

func send(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	req := &pb.SendRequest{
		Node: cmd.Args().First(), Text: strings.Join(cmd.Args().Tail(), " "),
		To: cmd.String("to"), Channel: cmd.String("channel"),
	}
	if cmd.IsSet("clock-offset") {
		offset, err := codec.ParseDuration(cmd.String("clock-offset"))
		if err != nil {
			return fmt.Errorf("--clock-offset: %w", err)
		}
		req.ClockOffset = durationpb.New(offset)
	}
	reply, err := wb.Console.Send(ctx, req)
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("Sent as message %d.", reply.GetId()) })
}

func messages(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	wait, err := durationOf(cmd, "wait")
	if err != nil {
		return err
	}
	reply, err := wb.Console.Messages(
		ctx,
		&pb.MessagesRequest{Node: cmd.Args().First(), Contains: cmd.String("contains"), Wait: durationpb.New(wait)},
	)
	if errors.Is(err, meshbench.ErrTimeout) {
		remark("No such message came within %v. One that met an earlier wait does not count.", wait)
		return errCheckFailed
	}
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		t := newTable("TIME", "FROM", "CHANNEL", "HOPS", "TEXT")
		for _, m := range reply.GetMessages() {
			hops := strconv.Itoa(int(m.GetHops()))
			if m.GetHopsUnknown() {
				hops = "-"
			}
			t.row(
				m.GetReceivedAt().AsDuration().Round(time.Millisecond),
				m.GetFrom(),
				cmp.Or(m.GetChannel(), "-"),
				hops,
				m.GetText(),
			)
		}
		t.Flush()
	})
}
