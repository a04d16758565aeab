package main

import (
	"context"
	"encoding/json"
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

// fieldsOf returns the fields of a message, or of one of its oneofs.
func fieldsOf(fields protoreflect.FieldDescriptors) (list []protoreflect.FieldDescriptor) {
	for i := range fields.Len() {
		list = append(list, fields.Get(i))
	}
	return list
}

func faultKinds() []protoreflect.FieldDescriptor {
	return fieldsOf(new(pb.Fault).ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields())
}

func flagName(field protoreflect.FieldDescriptor) string {
	return strings.ReplaceAll(string(field.Name()), "_", "-")
}

// faultFlags has a flag for each field of any kind. The codec refuses those that the chosen kind lacks.
func faultFlags() []cli.Flag {
	flags := []cli.Flag{
		&cli.StringFlag{Name: "node", Local: true, DefaultText: "the served node", Usage: "the node's `NAME`"},
		&cli.StringFlag{Name: "direction", Local: true, DefaultText: "both", Usage: "on the app's link, the `WAY`: to_app or to_node"},
		&cli.StringFlag{Name: "at", Local: true, DefaultText: "now", Usage: "start it at this simulated `TIME`"},
		&cli.StringFlag{Name: "duration", Local: true, Aliases: []string{"for"}, Usage: "lift it after this `DURATION`"},
		&cli.StringFlag{Name: "id", Local: true, Usage: "the `NAME` to lift it by"},
	}
	for _, kind := range faultKinds() {
		for _, field := range fieldsOf(kind.Message().Fields()) {
			switch name := flagName(field); {
			case slices.ContainsFunc(flags, func(f cli.Flag) bool { return f.Names()[0] == name }):
			case field.IsList():
				flags = append(flags, &cli.StringSliceFlag{Name: name, Hidden: true, Local: true})
			case field.Kind() == protoreflect.BoolKind:
				flags = append(flags, &cli.BoolFlag{Name: name, Hidden: true, Local: true})
			default:
				flags = append(flags, &cli.StringFlag{Name: name, Hidden: true, Local: true})
			}
		}
	}
	return flags
}

func setFault(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	params := map[string]any{"kind": strings.ReplaceAll(cmd.Args().First(), "-", "_")}
	for _, flag := range faultFlags() {
		if name := flag.Names()[0]; cmd.IsSet(name) {
			params[strings.ReplaceAll(name, "-", "_")] = cmd.Value(name)
		}
	}
	data, err := json.Marshal(params)
	if err != nil {
		return err
	}
	f := &pb.Fault{}
	if err := codec.Unmarshal(data, f); err != nil {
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
		t := newTable("ID", "AT", "FAULT")
		for _, f := range reply.GetFaults() {
			id, at := f.GetId(), f.GetAt().AsDuration()
			f.Id, f.At = "", nil
			about, _ := codec.MarshalBrief(f) // it came through the wire
			t.row(id, codec.FormatDuration(at), string(about))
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
	for _, kind := range faultKinds() {
		about := []string{codec.Comment(kind.Message())}
		for _, field := range fieldsOf(kind.Message().Fields()) {
			about = append(about, "--"+flagName(field))
		}
		rows = append(rows, [2]string{string(kind.Name()), strings.Join(about, " ")})
	}
	return showGlossary(cmd, rows)
}
