package main

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pkg/browser"
	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows/mcp"
	"github.com/meshbenchd/meshbench/cmd/internal/daemon"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

func frontCommands() []*cli.Command { return []*cli.Command{uiCommand(), mcpCommand()} }

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "offer the bench to a model, by MCP on standard input and output",
		Flags: []cli.Flag{sessionFlag()},
		Action: withAnyDaemon(func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
			if _, err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			if isTerminal(os.Stdin) {
				remark("This command is for an MCP client to run; it now waits for one on standard input. Ctrl-C to stop.")
			}
			return mcp.Serve(ctx, wb, &sdk.StdioTransport{})
		}),
	}
}

func uiCommand() *cli.Command {
	config := &server.Config{}
	return &cli.Command{
		Name:  "ui",
		Usage: "open the bench in a browser, signed in",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "print", Usage: "print the link, which holds the token, and open nothing"},
		}, daemon.Flags(config, "grpc-listen", "If no daemon is running")...),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if _, err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			joined := daemonRunning(ctx)
			return withUsualDaemon(config, func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
				return offerPage(ctx, wb, cmd.Bool("print"), joined)
			})(ctx, cmd)
		},
	}
}

// offerPage opens the page or prints its link. Unless it has joined a daemon, it then keeps its own running.
func offerPage(ctx context.Context, wb *meshbench.Workbench, printLink, joined bool) error {
	status, err := wb.Bench.Status(ctx, &pb.StatusRequest{})
	switch {
	case err != nil:
		return err
	case status.GetHttp() == "":
		return apierr.State.Errorf("the daemon at %s serves no page; start it with --http ADDR", wb.Addr())
	case printLink:
		say("%s", pageLink(status))
	case isTerminal(os.Stdout):
		say("Opening %s", pageLink(status))
	default: // a log is no place for the token
		say("Opening %s", status.GetHttp())
	}
	if !joined {
		remark("No daemon was running, so this command runs one. Ctrl-C to stop.")
	}
	opened := make(chan error, 1)
	if printLink {
		opened <- nil
	} else {
		go func() { opened <- openSignedIn(pageLink(status)) }() // some openers last as long as the browser
	}
	select {
	case err = <-opened:
	case <-ctx.Done():
	}
	if joined {
		return err
	}
	if err != nil {
		remark("warning: %v", err)
	}
	<-ctx.Done()
	return nil
}

// openSignedIn has the browser open a private file that leads on to the link, since every user of the
// machine can read a command line.
func openSignedIn(link string) error {
	path := filepath.Join(string(home.Default()), "sign-in.html")
	page := fmt.Sprintf(
		`<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=%s"><a href="%[1]s">Open meshbench</a>`,
		html.EscapeString(link),
	)
	_ = os.Remove(path) // a file that is there already would keep its mode
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(page), 0o600)); err != nil {
		return apierr.State.Errorf("the sign-in file cannot be written (%w); `meshctl ui --print` prints the link", err)
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	if err := browser.OpenURL(file.String()); err != nil {
		return apierr.State.Errorf("no browser could be opened (%w); `meshctl ui --print` prints the link", err)
	}
	return nil
}
