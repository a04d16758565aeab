package workflows

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Setup returns what the shards of a sweep of this plan must have in common. It leaves out what may differ from
// machine to machine: paths and addresses.
func (p Plan) Setup() *pb.SweepSetup {
	source := &pb.SessionSpec{Fixture: p.Spec.GetFixture(), Text: p.Spec.GetText()}
	if f := p.Spec.GetDefinition(); f != nil {
		source.Definition = proto.CloneOf(f)
		source.Definition.Seed = 0
	}
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(source) // a run of it would fail too
	hash := sha256.Sum256(data)
	setup := &pb.SweepSetup{
		Version: version.String(), FixtureHash: fmt.Sprintf("%x", hash[:16]),
		Speed: p.Spec.GetPacing().GetSpeed(), Epoch: p.Spec.GetEpoch(),
		Terrain: p.Spec.GetTerrain() != "", WaitAttach: p.Spec.GetWaitAttach(),
	}
	if p.For > 0 {
		setup.Duration = codec.FormatDuration(p.For)
	}
	if step := p.Spec.GetLockstep().AsDuration(); step > 0 {
		setup.Lockstep = codec.FormatDuration(step)
	}
	if p.Command != nil {
		setup.Command = p.Command.Args
	}
	for _, e := range p.Endpoints {
		setup.Endpoints = append(setup.Endpoints, codec.Word(e.GetKind())+":"+e.GetNode())
	}
	return setup
}

// Merge puts the results of shards together. It refuses shards of different sweeps, and a set with a seed
// missing or twice.
func Merge(shards []*pb.SweepResult) (*pb.SweepResult, error) {
	if len(shards) == 0 {
		return nil, apierr.Invalid.Errorf("there is no shard to merge")
	}
	first := shards[0]
	var runs []*pb.TestResult
	var took float64
	for _, shard := range shards {
		if err := sameSweep(first, shard); err != nil {
			return nil, err
		}
		runs, took = append(runs, shard.GetRuns()...), max(took, shard.GetWallS())
	}
	slices.SortStableFunc(runs, func(a, b *pb.TestResult) int { return cmp.Compare(a.GetSeed(), b.GetSeed()) })
	if err := cmp.Or(sameRuns(runs, first.GetSetup() != nil), eachSeedOnce(runs, first.GetSeeds())); err != nil {
		return nil, err
	}
	merged := Summarise(runs, first.GetSeeds(), time.Duration(took*float64(time.Second)))
	merged.Setup = first.GetSetup()
	return merged, nil
}

func errDiffer(what string, a, b any) error {
	return apierr.Invalid.Errorf("the shards are not of one sweep: one has the %s %q, and another %q; "+
		"run them all again with the same files and flags", what, fmt.Sprint(a), fmt.Sprint(b))
}

func sameSweep(a, b *pb.SweepResult) error {
	switch {
	case b.GetFormat() < 1 || b.GetFormat() > sweepFormat:
		return apierr.Invalid.Errorf("a shard has format %d, and this version reads 1 to %d, "+
			"as `meshctl test --seeds --json` writes them", b.GetFormat(), sweepFormat)
	case a.GetFormat() != b.GetFormat():
		return errDiffer("format", a.GetFormat(), b.GetFormat())
	case a.GetSeeds() != b.GetSeeds():
		return errDiffer("seeds", a.GetSeeds(), b.GetSeeds())
	}
	setupA, setupB := a.GetSetup().ProtoReflect(), b.GetSetup().ProtoReflect()
	fields := setupA.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		valueA, valueB := setupA.Get(field), setupB.Get(field)
		if valueA.Equal(valueB) {
			continue
		}
		what := strings.ReplaceAll(string(field.Name()), "_", " ")
		if !field.IsList() {
			return errDiffer(what, valueA, valueB)
		}
		var words [2][]string
		for side, list := range []protoreflect.List{valueA.List(), valueB.List()} {
			for k := range list.Len() {
				words[side] = append(words[side], list.Get(k).String())
			}
		}
		return errDiffer(what, words[0], words[1])
	}
	return nil
}

// sameRuns checks what the runs themselves say of their sweep. Without a setup, as in format 1, only their
// assertions tell two fixtures of one name apart.
func sameRuns(runs []*pb.TestResult, hasSetup bool) error {
	var passed *pb.TestResult // one that failed can have more to say
	for _, run := range runs {
		first := runs[0]
		switch {
		case run.GetFixture() != first.GetFixture():
			return errDiffer("fixture", first.GetFixture(), run.GetFixture())
		case run.GetFirmware() != first.GetFirmware():
			return errDiffer("firmware", first.GetFirmware(), run.GetFirmware())
		case !slices.Equal(buildsOf(run), buildsOf(first)):
			return errDiffer("builds", buildsOf(first), buildsOf(run))
		case hasSetup || !run.GetPassed():
			continue
		}
		passed = cmp.Or(passed, run)
		if !slices.Equal(assertionsOf(run), assertionsOf(passed)) {
			return errDiffer("assertions", assertionsOf(passed), assertionsOf(run))
		}
	}
	return nil
}

func buildsOf(run *pb.TestResult) (hashes []string) {
	for _, b := range run.GetBuilds() {
		hashes = append(hashes, b.GetSha256())
	}
	slices.Sort(hashes)
	return hashes
}

func assertionsOf(run *pb.TestResult) (names []string) {
	for _, a := range run.GetAssertions() {
		names = append(names, a.GetName())
	}
	return names
}

// eachSeedOnce checks runs, which are in the order of their seeds, against the list that was asked for.
func eachSeedOnce(runs []*pb.TestResult, list string) error {
	seeds, err := ParseSeeds(list)
	if err != nil {
		return err
	}
	for i, run := range runs {
		switch {
		case i >= len(seeds) || run.GetSeed() < seeds[i]:
			return apierr.Invalid.Errorf("seed %d is in two shards, or is none of %s", run.GetSeed(), list)
		case run.GetSeed() > seeds[i]:
			return apierr.Invalid.Errorf("no shard has seed %d", seeds[i])
		}
	}
	if len(runs) < len(seeds) {
		return apierr.Invalid.Errorf("no shard has seed %d", seeds[len(runs)])
	}
	return nil
}
