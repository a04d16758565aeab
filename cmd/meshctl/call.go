package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/codec"
	"github.com/meshbenchd/meshbench/server"
)

func callCommand() *cli.Command {
	return &cli.Command{
		Name:        "call",
		Usage:       "call any method of the API, and print the result as JSON",
		ArgsUsage:   "METHOD [JSON]",
		Description: "With - for JSON, it is read from standard input. A method that streams prints a line for each reply. Without a method, they are listed.",
		Flags:       []cli.Flag{sessionFlag(), jsonFlag()},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return listMethods(cmd)
			}
			return call(ctx, cmd)
		},
		ShellComplete: func(context.Context, *cli.Command) {
			for _, method := range codec.Methods() {
				fmt.Println(codec.Name(method))
			}
		},
	}
}

func listMethods(cmd *cli.Command) error {
	var rows [][2]string
	for _, method := range codec.Methods() {
		rows = append(rows, [2]string{codec.Name(method), codec.Comment(method)})
	}
	return showGlossary(cmd, rows)
}

// showGlossary prints names with what they mean: as a table, or with --json as an object.
func showGlossary(cmd *cli.Command, rows [][2]string) error {
	glossary := map[string]string{}
	t := newTable()
	for _, row := range rows {
		glossary[row[0]] = row[1]
		t.row(row[0], row[1])
	}
	if cmd.Bool("json") {
		return json.NewEncoder(os.Stdout).Encode(glossary)
	}
	return t.Flush()
}

func call(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 2)
	if err != nil {
		return err
	}
	method, err := codec.Method(args[0])
	if err != nil {
		return err
	}
	params := []byte(cmd.Args().Get(1))
	if string(params) == "-" {
		if params, err = io.ReadAll(io.LimitReader(os.Stdin, server.MaxRequest)); err != nil {
			return err
		}
	}
	req, err := invoke.Request(method, params)
	if err != nil {
		return err
	}
	connect := withDaemon
	if service := method.Parent().Name(); service == "Firmware" || service == "Recorder" || service == "Fixtures" ||
		service == "Coverage" {
		connect = withAnyDaemon // the library, past recordings, fixtures and maps need no running daemon
	}
	return connect(func(ctx context.Context, _ *cli.Command, wb *meshbench.Workbench) error {
		marshal := codec.MarshalIndent
		if method.IsStreamingServer() {
			marshal = codec.Marshal
		}
		for reply, err := range invoke.Replies(ctx, wb.Conn(), method, req) {
			var data []byte
			if err == nil {
				data, err = marshal(reply)
			}
			if err != nil {
				return err
			}
			fmt.Printf("%s\n", data)
		}
		return nil
	})(ctx, cmd)
}
