// Package probe finds out what a build of Meshtastic is, and whether it works on the bench, by its behaviour alone.
package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/native"
	"github.com/meshbenchd/meshbench/nodes/process/preload"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Family is meshtasticd, which serves every role.
var Family = FamilyOn(native.Backend)

const programName = "meshtasticd"

// FamilyOn returns Family with another backend in the place of meshtasticd's, as tests need.
func FamilyOn(backend *nodes.Backend) *library.Family {
	return &library.Family{
		ID: programName, Protocol: "meshtastic", Backend: backend,
		Files: []library.File{{Name: programName, Role: library.EveryRole}}, Recognises: recognises,
		ProbeVersion: 1,
		Probe: func(ctx context.Context, path string, _ pb.Role) (*library.Report, error) {
			if err := preload.Check(path); err != nil {
				return nil, err
			}
			return target{backend: backend, path: path}.run(ctx)
		},
	}
}

// recognises goes by the name too, so that a package or a script is told what is wrong with it.
func recognises(name string, content []byte) bool {
	const configDir = "/etc/meshtasticd/"
	return strings.HasPrefix(name, programName) || bytes.Contains(content, []byte(configDir))
}

// target is a build to probe.
type target struct {
	backend *nodes.Backend
	path    string
}

func (t target) run(ctx context.Context) (*library.Report, error) {
	report := &library.Report{}
	err := t.with(1, func(s *subject) { report.Firmware = strings.ToValidUTF8(s.handshake().version, "?") })
	if err != nil {
		return nil, fmt.Errorf("does not run as meshtasticd on the bench: %w", err)
	}
	for _, p := range probes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		report.Checks = append(report.Checks, p.check(t))
	}
	report.EarliestDate, err = t.earliestDate(ctx)
	report.Checks = append(report.Checks, dateCheck(report.EarliestDate, err))
	return report, nil
}

// probe looks for one fault.
type probe struct {
	name string
	// find returns what it saw of the fault, or nil.
	find func(t target) error
	// effect is what the fault does to results, in words that follow "has".
	effect string
}

func (p probe) check(t target) library.Check {
	if err := p.find(t); err != nil {
		return library.Check{Name: p.name, Detail: err.Error(), Effect: p.effect}
	}
	return library.Check{Name: p.name, Passed: true}
}

// The firmware ignores a date before the day of its build, or forty years after it.
var (
	beforeAnyBuild = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	afterAnyBuild  = beforeAnyBuild.AddDate(39, 0, 0)
)

// earliestDate bisects for the first date that the build takes, which is midnight in some time zone.
// It returns the zero time for a build that takes any.
func (t target) earliestDate(ctx context.Context) (time.Time, error) {
	const precision = 15 * time.Minute
	ignored, taken := beforeAnyBuild, afterAnyBuild.Truncate(precision)
	if takes, err := t.takesDate(ignored); takes || err != nil {
		return time.Time{}, err
	}
	if takes, err := t.takesDate(taken); err != nil {
		return time.Time{}, err
	} else if !takes {
		return time.Time{}, errors.New("it ignores every date that it is given")
	}
	for taken.Sub(ignored) > precision && ctx.Err() == nil {
		middle := ignored.Add(taken.Sub(ignored) / 2).Truncate(precision)
		takes, err := t.takesDate(middle)
		switch {
		case err != nil:
			return time.Time{}, err
		case takes:
			taken = middle
		default:
			ignored = middle
		}
	}
	return taken, nil
}

func dateCheck(earliest time.Time, err error) library.Check {
	const name = "takes_date"
	switch {
	case err != nil:
		return library.Check{Name: name, Detail: err.Error(), Effect: "no clock"}
	case earliest.IsZero():
		return library.Check{Name: name, Passed: true}
	}
	detail := fmt.Sprintf("it ignores dates before %s, when it was built; the bench starts no run before then",
		earliest.Format(time.RFC3339))
	return library.Check{Name: name, Passed: true, Note: true, Detail: detail}
}
