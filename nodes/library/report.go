package library

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// keptReport is probe.json.
type keptReport struct {
	Family       string `json:"family"`
	ProbeVersion int    `json:"probe_version"`
	Report
}

// probe fills in a build's report, and keeps it beside the program in dir.
func (b *Build) probe(ctx context.Context, dir string, hint pb.Role) error {
	report, err := b.Family.Probe(ctx, filepath.Join(dir, programFile), hint)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	b.Report = *report
	return writeJSON(filepath.Join(dir, probeFile), keptReport{b.Family.ID, b.Family.ProbeVersion, *report})
}

// readReport fills in a build's family and report from dir. It reports false if the report is missing,
// or is by other probes. Its role is then still the best hint.
func (l *Library) readReport(b *Build, dir string) bool {
	var quirks json.RawMessage
	kept := keptReport{Report: Report{Quirks: &quirks}}
	data, _ := os.ReadFile(filepath.Join(dir, probeFile))
	if json.Unmarshal(data, &kept) != nil {
		return false
	}
	b.Role = cmp.Or(b.Role, kept.Role)
	family := l.family(kept.Family)
	if family == nil || kept.ProbeVersion != family.ProbeVersion {
		return false
	}
	kept.Quirks = nil
	if family.ReadQuirks != nil {
		var err error
		if kept.Quirks, err = family.ReadQuirks(quirks); err != nil {
			return false
		}
	}
	b.Family, b.Report = family, kept.Report
	return true
}
