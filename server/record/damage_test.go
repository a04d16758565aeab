package record

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// joinBlocks reads a file as recording.proto says, with none of the package's own code.
func joinBlocks(t testing.TB, dir, name string) (data []byte) {
	t.Helper()
	in := bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name))))
	for {
		block := &pb.StoredBlock{}
		if err := protodelim.UnmarshalFrom(in, block); errors.Is(err, io.EOF) {
			return data
		} else if err != nil {
			t.Fatal(err)
		}
		data = append(data, block.Data...)
		want := crc32.Checksum(append([]byte(name), data...), crc32.MakeTable(crc32.Castagnoli))
		equal(t, "checksum", block.Checksum, want)
	}
}

func inBlocks(name string, data []byte) []byte {
	sum := emptySum(name)
	return sum.appendBlocks(nil, data)
}

// dropEnd leaves a recording's info as a kill does.
func dropEnd(t testing.TB, dir string) {
	path := filepath.Join(dir, infoFile)
	whole := must(os.ReadFile(path))
	_, begun, _ := measureInfo(whole[:len(whole)-1])
	equal(t, "truncate", os.Truncate(path, int64(begun)), nil)
}

// everyKindOfFile returns a finished recording with several segments and parts. With many rounds, it is trimmed.
func everyKindOfFile(t *testing.T, rounds int) *scene {
	s := newScene(t, newStore(t, t.TempDir(), small), "")
	s.note(event.NoNode, event.Mark, "begun")
	for i := range rounds {
		s.chatter(10)
		s.send(alice, fmt.Sprint("text||", i), heard(bob))
		if i < 20 {
			s.write(1)
		}
		s.Flush()
	}
	s.AddVerdicts(s.time(), []*pb.AssertionResult{{Name: "it arrives", Passed: true}, {Name: "it is quick"}})
	equal(t, "close", s.Close(&pb.Session{Now: durationpb.New(s.time()), Digest: "air"}), nil)
	return s
}

// tailOf returns all of a finished recording's records by their cursors, and its damage.
func tailOf(t *testing.T, r *Recording) (records map[uint64]string, damage []string) {
	records = map[uint64]string{}
	err := r.Tail(t.Context(), &pb.Query{After: new(uint64(0))}, func(res *pb.TailResponse) error {
		for _, record := range res.Records {
			line, packet := record.GetLog(), record.GetPacket()
			cursor := line.GetCursor() + packet.GetCursor() + record.GetEvent().GetCursor()
			records[cursor] = fmt.Sprint(line.GetAt().AsDuration(), line.GetText(),
				packet.GetAt().AsDuration(), packet.GetHex())
		}
		damage = append(damage, res.Damage...)
		return nil
	})
	equal(t, "tail", err, nil)
	return records, damage
}

// damageInAnswers returns what each kind of answer says is wrong.
func damageInAnswers(t *testing.T, r *Recording) map[string][]string {
	ctx := t.Context()
	_, tailed := tailOf(t, r)
	var exported []string
	equal(t, "export", r.Export(ctx, &pb.ExportRequest{}, func(part *pb.ExportResponse) error {
		exported = append(exported, part.Damage...)
		return nil
	}), nil)
	return map[string][]string{
		"tail": tailed, "export": exported,
		"logs":      must(r.Logs(ctx, &pb.Query{Max: 1})).Window.Damage,
		"timeline":  must(r.Timeline(ctx, nil)).Window.Damage,
		"telemetry": must(r.Telemetry(ctx, nil)).Window.Damage,
		"describe":  must(r.Describe(ctx)).Recording.Damage,
		"list":      must(r.store.List(nil)).Recordings[0].Damage,
	}
}

// harm cuts, changes, lengthens or deletes one file, and says how.
func harm(random *rand.Rand, path string) (string, error) {
	data := must(os.ReadFile(path))
	at := random.IntN(len(data))
	switch random.IntN(5) {
	case 0:
		return "deleted", os.Remove(path)
	case 1:
		return fmt.Sprint("cut at ", at), os.Truncate(path, int64(at))
	case 2:
		_, rest, _ := nextDelimited(data)
		return "cut after its first block", os.Truncate(path, int64(min(len(data)-len(rest), len(data)-1)))
	case 3:
		return fmt.Sprint("lengthened from ", at), os.WriteFile(path, append(data, data[at:]...), fileMode)
	}
	data[at] ^= 1 << random.IntN(8)
	return fmt.Sprint("flipped at ", at), os.WriteFile(path, data, fileMode)
}

func TestAnyHarmIsToldAndWhatIsReturnedIsSound(t *testing.T) {
	s := everyKindOfFile(t, 24)
	records, _ := tailOf(t, s.Recording)
	inputs, verdicts := must(inputsOf(s.Recording)), must(s.Verdicts())
	names := slices.DeleteFunc(must(os.ReadDir(s.Path())), func(e os.DirEntry) bool { return e.Name() == lockFile })
	for seed := range uint64(200) {
		name := names[int(seed)%len(names)].Name()
		path := filepath.Join(s.Path(), name)
		whole := must(os.ReadFile(path))
		how := must(harm(rand.New(rand.NewPCG(seed, 0)), path))
		what := fmt.Sprintf("seed %d, %s %s", seed, name, how)

		r := must(toyStore(s.store.dir, small).Open("one"))
		for answer, damage := range damageInAnswers(t, r) {
			if len(damage) == 0 {
				t.Fatalf("%s: %s tells of no damage", what, answer)
			}
		}
		got, damage := tailOf(t, r)
		for cursor, record := range got {
			equal(t, what, record, records[cursor])
		}
		lost := 0
		for _, words := range damage {
			var first, last int
			if n, _ := fmt.Sscanf(words, "records %d to %d", &first, &last); n == 2 {
				lost += last - first + 1
			}
		}
		equal(t, what+": records that are returned or said to be lost", len(got)+lost, len(records))
		equal(t, what+": at most one segment is lost", lost < len(records)/2, true)
		equal(t, what+": trimmed", must(r.Logs(t.Context(), nil)).Window.Trimmed, false)

		gotInputs, err := inputsOf(r)
		sameInputs(t, gotInputs, inputs[:len(gotInputs)])
		equal(t, what+": the journal is whole or says why not", err != nil || len(gotInputs) == len(inputs), true)
		for i, verdict := range must(r.Verdicts()) {
			equal(t, what+": verdict", proto.Equal(verdict, verdicts[i]), true)
		}
		equal(t, "restore", os.WriteFile(path, whole, fileMode), nil)
	}
}

func TestEveryBitOfTheInfoIsChecked(t *testing.T) {
	s := newScene(t, nil, "")
	s.Close(&pb.Session{Digest: "air"})
	whole := must(os.ReadFile(filepath.Join(s.Path(), infoFile)))
	for bit := range 8 * len(whole) {
		data := slices.Clone(whole)
		data[bit/8] ^= 1 << (bit % 8)
		if info := parseInfo(data); info.flaw == nil || info.GetFinal() != nil {
			t.Errorf("with bit %d flipped, it reads as %v with the flaw %v", bit, info.Recording, info.flaw)
		}
	}
}

func TestTrimmingAndALiveRecordingAreNotDamage(t *testing.T) {
	trimmed := everyKindOfFile(t, 150)
	for answer, damage := range damageInAnswers(t, must(trimmed.store.Open("one"))) {
		equal(t, answer, fmt.Sprint(damage), "[]")
	}
	equal(t, "trimmed", must(trimmed.Logs(t.Context(), nil)).Window.Trimmed, true)

	dir := t.TempDir()
	live, other := newScene(t, newStore(t, dir, small), ""), must(newStore(t, dir, small).Open("one"))
	done := make(chan struct{})
	go func() {
		defer close(done)
		live.chatter(20_000)
		live.Close(&pb.Session{})
	}()
	for ended := false; !ended; {
		select {
		case <-done:
			ended = true
		default:
		}
		for _, r := range []*Recording{live.Recording, other} {
			logs := must(r.Logs(t.Context(), &pb.Query{Max: 1}))
			equal(t, "damage", fmt.Sprint(logs.Window.Damage, must(r.Info()).Damage), "[] []")
		}
	}
}

func TestTheLossOfTheOldestSegmentIsNotTakenForATrim(t *testing.T) {
	s := everyKindOfFile(t, 150)
	oldest := measure(s.Path()).segments[0].name
	equal(t, "remove", os.Remove(filepath.Join(s.Path(), oldest)), nil)
	damage := strings.Join(must(s.Logs(t.Context(), nil)).Window.Damage, "; ")
	first, _ := segmentStart(oldest)
	if !strings.Contains(damage, fmt.Sprint("records ", first+1, " to ")) ||
		!strings.Contains(damage, oldest+": it is missing") {
		t.Errorf("the damage is %q", damage)
	}
}

func TestAWaitSaysThatItCouldNotSearchEverything(t *testing.T) {
	s := everyKindOfFile(t, 24)
	equal(t, "remove", os.Remove(filepath.Join(s.Path(), segmentFile(0))), nil)
	fails(t, errOf(s.Wait(t.Context(), &pb.WaitRequest{Contains: "begun"}, nil)), apierr.NotFound, "is damaged")
	found := must(s.Wait(t.Context(), &pb.WaitRequest{Timeout: durationpb.New(time.Hour)}, nil))
	equal(t, "damage", len(found.Damage), 2)
}

func FuzzADamagedRecordingOfFormat2GivesAnAnswerOrAnError(f *testing.F) {
	const released = "../testdata/released/recording"
	names := must(os.ReadDir(released))
	for i, e := range names {
		f.Add(uint8(i), must(os.ReadFile(filepath.Join(released, e.Name()))))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		dir := t.TempDir()
		equal(t, "copy", os.CopyFS(dir, os.DirFS(released)), nil)
		equal(t, "write", os.WriteFile(filepath.Join(dir, names[int(which)%len(names)].Name()), data, fileMode), nil)
		r, err := toyStore(dir, Limits{}).Open(dir)
		if err != nil {
			return
		}
		if res, err := r.Describe(t.Context()); err == nil {
			must(proto.Marshal(res))
		}
		var last uint64
		packets := &pb.Query{Kinds: []pb.RecordKind{pb.RecordKind_RECORD_KIND_PACKET}}
		for record, err := range r.Records(t.Context(), packets) {
			if cursor := record.GetPacket().GetCursor(); err == nil && cursor <= last {
				t.Fatalf("record %d follows %d", cursor, last)
			}
			last = record.GetPacket().GetCursor()
		}
	})
}
