package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// ErrCheckFailed ends a command with status 1. What failed has been printed.
var ErrCheckFailed = errors.New("a check failed")

// Main runs a command until it is done or is interrupted, and returns the exit status:
// 0 done, 1 a check failed, 2 bad usage or input, 3 the bench itself failed, 130 interrupted before it was done.
func Main(root *cli.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	prepare(root)
	root.ExitErrHandler = func(context.Context, *cli.Command, error) {}
	err := root.Run(ctx, os.Args)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrCheckFailed):
		return 1
	case ctx.Err() != nil:
		return 130
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", root.Name, text.PrintableLines(err.Error()))
	if _, misuse := errors.AsType[cli.ExitCoder](err); misuse || apierr.KindOf(err).Usage {
		return 2
	}
	return 3
}

// prepare gives every command the same way with mistakes: one sentence, and no page of help.
func prepare(cmd *cli.Command) {
	cmd.DisableSliceFlagSeparator = true // names may have commas
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		return apierr.Invalid.Errorf("%w; see `%s --help`", err, cmd.FullName())
	}
	cmd.HideHelpCommand = len(cmd.Commands) == 0 // a node may be named help
	if cmd.Action == nil {
		cmd.Action = needSubcommand
	}
	for _, sub := range cmd.Commands {
		prepare(sub)
	}
}

func needSubcommand(_ context.Context, cmd *cli.Command) error {
	if !cmd.Args().Present() {
		if cmd.Root() == cmd {
			return cli.ShowRootCommandHelp(cmd)
		}
		return cli.ShowSubcommandHelp(cmd)
	}
	hint := apierr.Suggest(cmd.Args().First(), func(yield func(string) bool) {
		for _, sub := range cmd.VisibleCommands() {
			if !yield(sub.Name) {
				return
			}
		}
	})
	if hint == "" {
		hint = fmt.Sprintf("; see `%s --help`", cmd.FullName())
	}
	return apierr.Invalid.Errorf("there is no command %q%s", cmd.Args().First(), hint)
}
