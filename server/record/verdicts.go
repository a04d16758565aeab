package record

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// These keep a recording's verdicts within one answer.
const (
	// roomForExplanations is the bytes of verdicts after which they lose their explanations.
	roomForExplanations = 1 << 20
	// roomForVerdicts is the bytes after which they are only counted.
	roomForVerdicts = 2 << 20
)

// verdicts is the last verdict on each assertion of a live session.
type verdicts struct {
	mu    sync.Mutex
	all   []*pb.RecordedVerdict
	index map[assertionKey]int // in all
}

// assertionKey tells apart the assertions of one check, which may share a name.
type assertionKey struct {
	name  string
	among int
}

// AddVerdicts keeps the results of a check, each in place of an earlier one on the same assertion.
// The caller does not change them afterwards.
func (r *Recording) AddVerdicts(at time.Duration, results []*pb.AssertionResult) {
	r.verdicts.mu.Lock()
	defer r.verdicts.mu.Unlock()
	r.verdicts.add(at, results)
}

// SetVerdicts is AddVerdicts for the verdicts on the whole run, which take the place of all others.
func (r *Recording) SetVerdicts(at time.Duration, results []*pb.AssertionResult) {
	r.verdicts.mu.Lock()
	defer r.verdicts.mu.Unlock()
	r.verdicts.all, r.verdicts.index = nil, nil
	r.verdicts.add(at, results)
}

func (v *verdicts) add(at time.Duration, results []*pb.AssertionResult) {
	if v.index == nil {
		v.index = map[assertionKey]int{}
	}
	seen := map[string]int{}
	for _, result := range results {
		key := assertionKey{result.GetName(), seen[result.GetName()]}
		seen[key.name]++
		i, known := v.index[key]
		if !known {
			i = len(v.all)
			v.index[key], v.all = i, append(v.all, nil)
		}
		v.all[i] = &pb.RecordedVerdict{At: durationpb.New(at), Result: result}
	}
}

func (v *verdicts) list() []*pb.RecordedVerdict {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.all)
}

func countVerdicts(all []*pb.RecordedVerdict) (total, passed uint32) {
	for _, verdict := range all {
		if verdict.GetResult().GetPassed() {
			passed++
		}
	}
	return uint32(len(all)), passed
}

// fitVerdicts returns as much of the verdicts as a recording has room for.
func fitVerdicts(all []*pb.RecordedVerdict) (kept []*pb.RecordedVerdict) {
	size := 0
	for _, verdict := range all {
		if size+proto.Size(verdict) > roomForExplanations {
			verdict = proto.CloneOf(verdict)
			verdict.Result.Explanation = ""
		}
		size += proto.Size(verdict)
		if size > roomForVerdicts {
			break
		}
		kept = append(kept, verdict)
	}
	return kept
}

// Verdicts returns those that the recording keeps, as far as they are sound. They reach the disk as the session ends.
func (r *Recording) Verdicts() (all []*pb.RecordedVerdict, err error) {
	if r.writer != nil {
		return fitVerdicts(r.verdicts.list()), nil
	}
	data, _, err := r.read(new([]byte), verdictsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for {
		raw, rest, ok := nextDelimited(data)
		verdict := &pb.RecordedVerdict{}
		if !ok || proto.Unmarshal(raw, verdict) != nil {
			return all, err
		}
		all, data = append(all, verdict), rest
	}
}

func (d *disk) writeVerdicts(all []*pb.RecordedVerdict) error {
	var data []byte
	for _, verdict := range fitVerdicts(all) {
		if err := appendTo(&data, verdict); err != nil {
			return err
		}
	}
	return d.spend(sizeInBlocks(len(data)), func() error { return d.append(verdictsFile, data) })
}
