package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func faultCommand() *cli.Command {
	c := inSession("fault", "KIND", "break something on purpose", 1, 1, setFault, faultFlags()...)
	c.Description = "`meshctl fault kinds` lists the kinds, with the flags that each one takes."
	c.Commands = []*cli.Command{
		inSession("list", "", "list the faults that are waiting or in force", 0, 0, listFaults),
		inSession("lift", "[ID]", "end a fault, or all of them", 0, 1, liftFault),
		{Name: "kinds", Usage: "list the kinds of fault", Flags: []cli.Flag{jsonFlag()}, Action: listKinds},
	}
	return c
}

// kindFields returns the fields of every kind of fault, one of each name. The codec refuses those that a kind lacks.
func kindFields() (fields []protoreflect.FieldDescriptor) {
	seen := map[protoreflect.Name]bool{}
	for _, kind := range kindsOf(&pb.Fault{}) {
		for _, field := range flaggedFields(kind.Message()) {
			if !seen[field.Name()] {
				seen[field.Name()] = true
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// faultFlags shows the flags that all kinds have, and leaves the others to `fault kinds`.
func faultFlags() []cli.Flag {
	flags := []cli.Flag{
		&cli.StringFlag{Name: "node", Local: true, DefaultText: "the served node", Usage: "the node's `NAME`"},
		&cli.StringFlag{
			Name:        "direction",
			Local:       true,
			DefaultText: "both",
			Usage:       "on the app's link, the `WAY`: to_app or to_node",
		},
		&cli.StringFlag{Name: "at", Local: true, DefaultText: "now", Usage: "start it at this simulated `TIME`"},
		&cli.StringFlag{
			Name:  "since",
			Local: true,
			Usage: "wait for the app's `MILESTONE`, attach or ready, and count --at from then",
		},
		&cli.StringFlag{Name: "duration", Local: true, Aliases: []string{"for"}, Usage: "lift it after this `DURATION`"},
		&cli.StringFlag{Name: "id", Local: true, Usage: "the `NAME` to lift it by"},
	}
	for _, field := range kindFields() {
		flags = append(flags, fieldFlag(field, flagOptions{hidden: true, local: true}))
	}
	return flags
}

func setFault(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	f := &pb.Fault{}
	params := flagValues(cmd, slices.Concat(flaggedFields(f.ProtoReflect().Descriptor()), kindFields()))
	params["kind"] = cmd.Args().First()
	if err := fromParams(params, f); err != nil {
		return err
	}
	reply, err := wb.Bench.Fault(ctx, f)
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("%s", reply.GetId()) })
}

func listFaults(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Faults(ctx, &pb.FaultsRequest{})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		t := newTable("ID", "AT", "LEFT", "FAULT")
		for _, f := range reply.GetFaults() {
			id, at := f.GetId(), f.GetAt().AsDuration()
			f.Id, f.At = "", nil
			about, _ := codec.MarshalBrief(f) // it came through the wire
			var left any = "-"
			if count, counted := reply.GetRemaining()[id]; counted {
				left = count
			}
			t.row(id, codec.FormatDuration(at), left, string(about))
		}
		t.Flush()
	})
}

func liftFault(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Lift(ctx, &pb.LiftRequest{Id: cmd.Args().First()})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("Lifted %s.", count(reply.GetLifted(), "fault")) })
}

func listKinds(_ context.Context, cmd *cli.Command) error {
	var rows [][2]string
	for _, kind := range kindsOf(&pb.Fault{}) {
		about := []string{codec.Comment(kind.Message())}
		for _, field := range fieldsOf(kind.Message().Fields()) {
			about = append(about, "--"+flagName(field))
		}
		rows = append(rows, [2]string{string(kind.Name()), strings.Join(about, " ")})
	}
	return showGlossary(cmd, rows)
}
