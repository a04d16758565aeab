// Package probe finds out what a native build of MeshCore is, and which known faults it has, by its behaviour alone.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ErrNotABuild is in the error for a program that does not start and answer as a build does.
var ErrNotABuild = errors.New("is not a native MeshCore build for this machine")

// Run probes the build at an absolute path. The hint is its role if it does not give one itself.
func Run(ctx context.Context, path string, hint pb.Role) (*library.Report, error) {
	report, err := identify(path, hint)
	if errors.Is(err, bridge.ErrTooOld) {
		return nil, errors.Unwrap(err) // the caller names the build
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotABuild, err)
	}
	t := target{path: path, role: report.Role}
	todo := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.only != nil && !p.only(t.role) })
	report.Checks = make([]library.Check, len(todo))
	var quirks wire.Quirks
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, p := range todo {
		group.Go(func() (err error) {
			report.Checks[i], err = p.check(ctx, t, &quirks)
			return err
		})
	}
	if companions(t.role) {
		group.Go(func() error { return measureQueue(t, &quirks) })
	}
	err = group.Wait()
	report.Quirks = quirks
	return report, err
}

var consoleRoles = map[string]pb.Role{
	"repeater": pb.Role_ROLE_REPEATER, "room_server": pb.Role_ROLE_ROOM, "sensor": pb.Role_ROLE_SENSOR,
}

func identify(path string, hint pb.Role) (*library.Report, error) {
	r := &library.Report{}
	err := target{path: path}.with(0, func(s *subject) {
		if version, ok := s.try("ver"); ok {
			r.Firmware, _, _ = strings.Cut(version, " (")
			r.Role = consoleRoles[s.ask("get role")]
			if r.Role == 0 && hint != pb.Role_ROLE_COMPANION {
				r.Role = hint
			}
			return
		}
		info, _ := wire.ParseDeviceInfo(s.command(wire.CmdDeviceQuery.Frame([]byte{3}), wire.RespDeviceInfo))
		r.Role, r.Firmware = pb.Role_ROLE_COMPANION, info.Version
	})
	r.Firmware = strings.ToValidUTF8(r.Firmware, "?")
	switch {
	case errors.Is(err, errUnanswered):
		err = errors.New("it answers neither a console command nor a companion's frame")
	case err == nil && r.Role == 0:
		err = errors.New("it is not a repeater, companion, room or sensor")
	}
	return r, err
}

// probe looks for one fault.
type probe struct {
	name string
	only func(pb.Role) bool // nil for every role
	// find returns what it saw of the fault, or "" if the build does not have it.
	find func(ctx context.Context, t target) (string, error)
	// remedy says what the bench does about it.
	remedy string
	// effect is what the fault does to results all the same, in words that follow "has".
	effect string
	// limit is what an app cannot get because of it, in words that follow "they".
	limit string
	// note is true for a fault that the bench makes up for, that no build can mend, or that default settings do not meet.
	note  bool
	quirk func(*wire.Quirks) *bool
}

func (p probe) check(ctx context.Context, t target, quirks *wire.Quirks) (library.Check, error) {
	if err := ctx.Err(); err != nil {
		return library.Check{}, err
	}
	seen, err := p.find(ctx, t)
	switch {
	case errors.Is(err, errUnanswered) && p.note:
		return library.Check{Name: p.name, Passed: true, Note: true, Detail: err.Error()}, nil
	case errors.Is(err, errUnanswered):
		return library.Check{Name: p.name, Detail: err.Error(), Effect: "no answer to the check " + p.name}, nil
	case err != nil:
		return library.Check{}, fmt.Errorf("failed in the probe %s: %w", p.name, err)
	case seen == "":
		return library.Check{Name: p.name, Passed: true}, nil
	case p.quirk != nil:
		*p.quirk(quirks) = true
	}
	return library.Check{
		Name: p.name, Passed: p.note, Note: p.note, Detail: seen + "; " + p.remedy, Effect: p.effect, Limit: p.limit,
	}, nil
}
