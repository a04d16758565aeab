package record

import (
	"bufio"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// small gives one recording 128 KiB, in segments and parts of 8 KiB.
var small = Limits{Total: 1 << 20}

func wrote(data []byte) *pb.Input {
	return &pb.Input{Input: &pb.Input_Wrote{Wrote: &pb.AppInput{Node: "Alice", Data: data}}}
}

// journal does as a session does with an input, a second after the last.
func (s *scene) journal(in *pb.Input) *pb.Input {
	s.pass(time.Second)
	if in.At = durationpb.New(s.time()); s.MustEndJournal(in) {
		s.EndJournal(s.time(), "air", "app")
	}
	s.emit(event.Event{Kind: event.Journaled, Input: in})
	return in
}

// poll journals a request that repeats.
func (s *scene) poll(times int) {
	for range times {
		s.journal(wrote([]byte("<\x01\x00\x0a")))
	}
}

// write journals bytes that do not compress, 1,000 at a time.
func (s *scene) write(kilobytes int) (inputs []*pb.Input) {
	for range kilobytes {
		inputs = append(inputs, s.journal(wrote(noise(uint64(s.time()), 1000))))
	}
	return inputs
}

func noise(seed uint64, size int) []byte {
	data, random := make([]byte, size), rand.NewPCG(seed, 0)
	for i := range data {
		data[i] = byte(random.Uint64())
	}
	return data
}

// inputsOf returns the inputs that can be read, and why no more can.
func inputsOf(r *Recording) (inputs []*pb.Input, err error) {
	j, err := r.Journal()
	for err == nil {
		var in *pb.Input
		if in, err = j.Next(); in == nil {
			break
		}
		inputs = append(inputs, in)
	}
	return inputs, err
}

func sameInputs(t *testing.T, got, want []*pb.Input) {
	t.Helper()
	equal(t, "inputs", len(got), len(want))
	for i := range min(len(got), len(want)) {
		if !proto.Equal(got[i], want[i]) {
			t.Fatalf("input %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func TestAPollingAppsJournalIsKeptWholeInAFractionOfItsSize(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), small), "")
	s.poll(50_000) // eight times the recording's limit, uncompressed
	equal(t, "close", s.Close(nil), nil)
	inputs := must(inputsOf(must(s.store.Open("one"))))
	equal(t, "inputs", len(inputs), 50_000)
	equal(t, "the last one's time", inputs[len(inputs)-1].At.AsDuration(), 50_000*time.Second)
	if size := diskUse(s.Path()); size > 50_000 {
		t.Errorf("they take %d bytes", size)
	}
}

func TestTheJournalTakesTheRoomOfRecords(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), small), "")
	s.chatter(2000)
	want := s.write(100)
	sameInputs(t, must(inputsOf(s.Recording)), want)
	equal(t, "cut", must(s.Extent(t.Context())).Cut, "")
	if size := diskUse(s.Path()); size > small.each() {
		t.Errorf("it takes %d bytes, with a limit of %d", size, small.each())
	}
}

func TestAFullJournalIsKeptAndSaysWhereItEnds(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), small), "")
	written := s.write(300)
	s.poll(1)
	s.chatter(1000)
	equal(t, "close", s.Close(&pb.Session{Now: durationpb.New(s.time()), Digest: "later"}), nil)

	past := must(s.store.Open("one"))
	kept, extent := must(inputsOf(past)), must(past.Extent(t.Context()))
	if len(kept) < 100 || diskUse(s.Path()) > small.each() {
		t.Fatalf("%d inputs are kept in %d bytes", len(kept), diskUse(s.Path()))
	}
	sameInputs(t, kept, written[:len(kept)])
	equal(t, "end", extent.End, written[len(kept)].At.AsDuration())
	equal(t, "digests", extent.Digest+" "+extent.AppDigest, "air app")
	if !strings.Contains(extent.Cut, "ends at "+extent.End.String()) || !strings.Contains(extent.Cut, LimitVariable) {
		t.Errorf("the reason is %q", extent.Cut)
	}
	equal(t, "the last line", texts(must(past.Logs(t.Context(), &pb.Query{Max: 1})).Lines), "1301")
}

func TestAnInputThatIsLargerThanTheLimitIsNotWritten(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), small), "")
	want := s.write(2)
	s.journal(wrote(noise(1, int(small.each()))))
	sameInputs(t, must(inputsOf(s.Recording)), want)
	equal(t, "the recording's error", s.Flush(), nil)
}

// threeParts returns a closed recording whose journal has two compressed parts and a plain one.
func threeParts(t testing.TB) (s *scene, inputs []*pb.Input) {
	s = newScene(t, newStore(t, t.TempDir(), small), "")
	for _, kilobytes := range []int{8, 8, 2} {
		for range kilobytes {
			inputs = append(inputs, s.write(1)...)
			s.Flush()
		}
	}
	equal(t, "close", s.Close(nil), nil)
	return s, inputs
}

func TestAnyZstandardAndProtobufLibraryReadsAPart(t *testing.T) {
	s, inputs := threeParts(t)
	file := bytes.NewReader(joinBlocks(t, s.Path(), "journal-000001.pb.zst"))
	plain, got := must(zstd.NewReader(file)), &pb.Input{}
	defer plain.Close()
	equal(t, "read", protodelim.UnmarshalFrom(bufio.NewReader(plain), got), nil)
	sameInputs(t, []*pb.Input{got}, []*pb.Input{{At: durationpb.New(time.Second), Input: inputs[8].Input}})
}

func TestAKillWhileAPartIsWrittenOrCompressedLosesNoWholeInput(t *testing.T) {
	s, inputs := threeParts(t)
	second, last := filepath.Join(s.Path(), partFile(1)), filepath.Join(s.Path(), partFile(2))
	plain := inBlocks(partFile(1), must(decompressor().DecodeAll(joinBlocks(t, s.Path(), partFile(1)+compressedSuffix), nil)))
	dropEnd(t, s.Path())
	equal(t, "damage", errors.Join(os.WriteFile(second, plain, 0o600), os.Truncate(second+compressedSuffix, 100), os.Truncate(last, 1500)), nil)
	sameInputs(t, must(inputsOf(s.Recording)), inputs[:len(inputs)-1])
}

func TestAJournalWithAHoleIsReadUpToItAndNoFurther(t *testing.T) {
	for words, damage := range map[string]func(path string) error{
		"it is missing":    func(path string) error { return os.Remove(path + compressedSuffix) },
		"it is cut short":  func(path string) error { return os.Truncate(path+compressedSuffix, 100) },
		"did not write it": func(path string) error { return os.WriteFile(path, []byte{100, 1}, 0o600) },
	} {
		s, inputs := threeParts(t)
		equal(t, "damage", damage(filepath.Join(s.Path(), partFile(1))), nil)
		got, err := inputsOf(s.Recording)
		sameInputs(t, got, inputs[:8])
		fails(t, err, apierr.Invalid, words)
	}
}

func TestReadingAJournalTakesMemoryForOnePart(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), Limits{Total: 16 << 20}), "")
	s.poll(200_000)
	j := must(s.Journal())
	heapAfter := func(inputs int) int64 {
		for range inputs {
			if must(j.Next()) == nil {
				t.Fatal("the journal ends early")
			}
		}
		return heapInUse()
	}
	if before, after := heapInUse(), heapAfter(199_000); after-before > 2_000_000 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
	runtime.KeepAlive(j)
}

func FuzzADamagedJournalGivesInputsInOrderOrAnError(f *testing.F) {
	s := newScene(f, nil, "")
	s.poll(2)
	s.journal(&pb.Input{Input: &pb.Input_MoveNode{MoveNode: &pb.MoveNodeRequest{Node: "Bob"}}})
	s.Close(nil)
	path := filepath.Join(s.Path(), partFile(0))
	plain := joinBlocks(f, s.Path(), partFile(0))
	dropEnd(f, s.Path())
	equal(f, "remove", os.Remove(path), nil)
	f.Add(plain, false)
	f.Add(must(zstd.NewWriter(nil)).EncodeAll(plain, nil), true)
	f.Fuzz(func(t *testing.T, data []byte, compressed bool) {
		path := path
		if compressed {
			path += compressedSuffix
		}
		equal(t, "write", os.WriteFile(path, inBlocks(filepath.Base(path), data), 0o600), nil)
		defer os.Remove(path)
		inputs, err := inputsOf(s.Recording)
		if err = errors.Join(err, errOf(s.Describe(t.Context()))); err != nil {
			fails(t, err, apierr.Invalid, "is damaged")
		}
		var last time.Duration
		for _, in := range inputs {
			if in.At.AsDuration() < last {
				t.Fatalf("%v follows %v", in, last)
			}
			last = in.At.AsDuration()
		}
	})
}
