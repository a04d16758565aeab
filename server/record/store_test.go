package record

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func TestARecordingOutlivesItsSessionAndItsStore(t *testing.T) {
	dir := t.TempDir()
	s := newScene(t, newStore(t, dir, Limits{}), "run")
	input := &pb.Input{At: durationpb.New(time.Second), Input: &pb.Input_Wrote{Wrote: &pb.AppInput{Node: "Alice", Data: []byte{1}}}}
	s.emit(event.Event{Kind: event.Journaled, Input: input})
	s.chatter(3)
	if err := s.Close(&pb.Session{Digest: "abc", Now: durationpb.New(time.Minute)}); err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(t.TempDir(), "from a colleague")
	if err := os.CopyFS(copied, os.DirFS(s.Path())); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"run", "", copied} {
		r := must(newStore(t, dir, Limits{}).Open(name))
		logs := must(r.Logs(t.Context(), nil))
		equal(t, "lines", texts(logs.Lines), "1 2 3")
		equal(t, "end", logs.Window.End.AsDuration(), time.Minute)
		equal(t, "digest", must(r.Info()).Final.Digest, "abc")
		equal(t, "origin", proto.Equal(r.Origin(), s.Origin()), true)
		sameInputs(t, must(inputsOf(r)), []*pb.Input{input})
	}
}

func TestAnyProtobufLibraryReadsASegment(t *testing.T) {
	s := newScene(t, nil, "")
	s.send(alice, "text||hi", heard(east), lost(bob, engine.Collided, 3))
	s.message(event.MessageDelivered, bob, "hi")
	s.log(alice, strings.Repeat("x", 20_000))
	for _, data := range []string{"1|the same sixteen", "12|the same sixteen"} {
		tx := &engine.Transmission{Packet: &engine.Packet{Data: []byte(data)}, Receptions: []engine.Reception{heard(bob)}}
		s.emit(event.Event{Kind: event.Transmitted, Transmission: tx})
	}
	s.Close(nil)
	whole := joinBlocks(t, s.Path(), segmentFile(0))
	in, packet, message, long := bytes.NewReader(whole), &pb.StoredRecord{}, &pb.StoredRecord{}, &pb.StoredRecord{}
	first, relay := &pb.StoredRecord{}, &pb.StoredRecord{}
	for _, m := range []proto.Message{&pb.StoredSegment{}, packet, message, long, first, relay} {
		if err := protodelim.UnmarshalFrom(in, m); err != nil {
			t.Fatal(err)
		}
	}
	for got, want := range map[*pb.StoredRecord]*pb.StoredRecord{
		packet: {
			Kind: 1, At: 1e9, Wall: packet.Wall, Node: 1, Data: []byte("text||hi"), Id: 1, Span: 5e8, PacketId: packet.PacketId, Rivals: []int64{-2},
			Receptions: []uint64{10600<<48 | east<<19 | 600, 10750<<48 | bob<<19 | 2<<16 | (65536 - 1250)},
			Radio:      &pb.StoredRadio{FreqHz: 869618000, BandwidthHz: 250000, SpreadingFactor: 8, CodingRate: 8, Preamble: 16, SyncWord: 0x12, Power: 2200},
		},
		message: {Kind: 5, At: 1e9, Wall: message.Wall, Node: 4, Data: []byte("hi"), Id: 1, Span: 1e9, Type: "delivered", From: "Alice", To: "Bob", Hops: 2},
	} {
		if !proto.Equal(got, want) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}
	equal(t, "a long line", len(long.Data), 20_000)
	equal(t, "a short reception", fmt.Sprint(relay.ShortReceptions, relay.Noise), fmt.Sprint([]uint32{bob<<19 | 600}, 10600))
	before := whole[:bytes.LastIndex(whole, []byte{fieldKind << 3, byte(kindPacket), fieldAt<<3 | 1})-lengthRoom]
	equal(t, "a relay's payload", fmt.Sprintf("%s+%s", relay.Data, before[len(before)-int(relay.TailBack):][:relay.TailSize]), "12|+the same sixteen")
}

func TestLeftOutTheSessionIsTheLiveOneOrElseTheNewest(t *testing.T) {
	store := newStore(t, t.TempDir(), Limits{})
	fails(t, errOf(store.Open("")), apierr.NotFound, "no recording")
	first, second := newScene(t, store, "first"), newScene(t, store, "second")
	fails(t, errOf(store.Open("")), apierr.Invalid, "2 sessions")
	second.Close(nil)
	equal(t, "the live one", must(store.Open("")).ID(), "first")
	first.Close(nil)
	equal(t, "the newest", must(store.Open("")).ID(), "second")
	fails(t, errOf(store.Open("secnd")), apierr.NotFound, `did you mean "second"`)
	fails(t, errOf(store.Create(&pb.Origin{Session: "first"}, nil)), apierr.InUse, "already")
}

func TestOnlyAFinishedRecordingOfTheStoreCanBeRemoved(t *testing.T) {
	dir := t.TempDir()
	s, other := newScene(t, newStore(t, dir, Limits{}), "run"), newStore(t, dir, Limits{})
	equal(t, "live, as another daemon sees it", must(other.List(nil)).Recordings[0].Live, true)
	fails(t, other.Remove("run"), apierr.State, "still being written")
	s.Close(nil)
	equal(t, "live", must(other.List(nil)).Recordings[0].Live, false)
	for _, name := range []string{"", ".", "..", "../run", s.Path()} {
		fails(t, other.Remove(name), apierr.Invalid, "not a recording's id")
	}
	equal(t, "mkdir", os.Mkdir(filepath.Join(dir, "notes"), 0o700), nil)
	fails(t, other.Remove("notes"), apierr.NotFound, "notes")
	r := must(other.Open("run"))
	equal(t, "remove", other.Remove("run"), nil)
	fails(t, errOf(r.Logs(t.Context(), nil)), apierr.NotFound, "removed")
	equal(t, "listed", must(other.List(nil)).TotalMatched, 0)
}

func TestAnotherFormatIsRefusedByName(t *testing.T) {
	s := newScene(t, nil, "")
	s.Close(nil)
	equal(t, "write", os.WriteFile(filepath.Join(s.Path(), infoFile), must(proto.Marshal(&pb.Recording{Format: 1})), 0o600), nil)
	fails(t, errOf(s.store.Open("one")), apierr.Unsupported, "has format 1")
}

func TestARecordReachesTheDiskWithinAQuarterOfASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := newScene(t, newStore(t, dir, Limits{}), "")
		other := must(newStore(t, dir, Limits{}).Open("one"))
		for _, want := range []string{"1", "1 2"} {
			s.chatter(1)
			time.Sleep(time.Second / 4)
			synctest.Wait()
			equal(t, "lines", texts(must(other.Logs(t.Context(), nil)).Lines), want)
		}
	})
}

const killedStore = "RECORD_TEST_KILLED_STORE"

// recordUntilKilled is the child of the test below. It prints each round's number once it is a second old.
func recordUntilKilled() {
	dir := os.Getenv(killedStore)
	if dir == "" {
		return
	}
	s := startScene(toyStore(dir, Limits{}), "killed")
	for range time.Tick(time.Millisecond) {
		s.chatter(19)
		s.poll(1)
		round := s.time() / (20 * time.Second)
		time.AfterFunc(time.Second, func() { fmt.Println(int(round)) })
	}
}

func TestAfterAKillItOpensWithAllButTheLastSecond(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), killedStore+"="+dir)
	out := must(child.StdoutPipe())
	equal(t, "start", child.Start(), nil)
	var old uint64
	for range 100 {
		must(fmt.Fscan(out, &old))
	}
	equal(t, "kill", child.Process.Kill(), nil)
	must(io.Copy(io.Discard, out))
	_ = child.Wait()

	r := must(newStore(t, dir, Limits{}).Open("killed"))
	if info := must(r.Info()); info.Live || info.Final != nil || !strings.Contains(fmt.Sprint(info.Damage), "has no end") {
		t.Errorf("a killed recording is %v", info)
	}
	lines, inputs := must(r.Logs(t.Context(), nil)).TotalMatched, uint64(len(must(inputsOf(r))))
	if lines < 19*old || inputs < old {
		t.Errorf("it has %d lines and %d inputs, and round %d was over a second old", lines, inputs, old)
	}
}

func TestASegmentCutAnywhereGivesItsWholeRecords(t *testing.T) {
	s := newScene(t, nil, "")
	for range 3 {
		s.chatter(1)
		s.Flush()
	}
	s.Close(nil)
	path := filepath.Join(s.Path(), segmentFile(0))
	whole, last := must(os.ReadFile(path)), uint64(0)
	for size := range len(whole) + 1 {
		equal(t, "write", os.WriteFile(path, whole[:size], 0o600), nil)
		total := must(must(toyStore(s.store.dir, Limits{}).Open("one")).Logs(t.Context(), nil)).TotalMatched
		if total < last || (total == 3) != (size == len(whole)) {
			t.Fatalf("%d of %d bytes give %d lines", size, len(whole), total)
		}
		last = total
	}
}

func TestAFullDiskIsReportedAndFailsTheQueriesThatNeedTheRest(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	s := newScene(t, nil, "")
	s.chatter(3)
	equal(t, "before", s.Flush(), nil)
	s.writer.disk.file.Close()
	s.writer.disk.file = must(os.OpenFile("/dev/full", os.O_WRONLY, 0))
	s.chatter(3)

	const words = "stopped at 3s: write /dev/full: no space left on device"
	fails(t, errOf(s.Logs(t.Context(), nil)), apierr.Unavailable, words)
	fails(t, s.Err(), apierr.Unavailable, words)
	fails(t, errOf(s.Wait(t.Context(), &pb.WaitRequest{Contains: "5"}, nil)), apierr.Unavailable, words)
	equal(t, "an earlier window", texts(must(s.Logs(t.Context(), &pb.Query{End: "2s"})).Lines), "1 2")
	fails(t, s.Close(nil), apierr.Unavailable, words)

	past := must(s.store.Open("one"))
	fails(t, errOf(past.Logs(t.Context(), nil)), apierr.Unavailable, words)
	extent := must(past.Extent(t.Context()))
	equal(t, "a replay's end", extent.End, 3*time.Second)
	equal(t, "it says why", strings.Contains(extent.Cut, words), true)
}

func TestASessionRunsEvenIfItsRecordingCannotBeMade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	equal(t, "write", os.WriteFile(file, nil, 0o600), nil)
	s := newScene(t, newStore(t, filepath.Join(file, "recordings"), Limits{}), "")
	s.chatter(3)
	fails(t, s.Err(), apierr.Unavailable, file)
	fails(t, errOf(must(s.store.Open("one")).Logs(t.Context(), nil)), apierr.Unavailable, file)
}

func diskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			if stat, err := e.Info(); err == nil {
				size += stat.Size()
			}
		}
		return nil
	})
	return size
}

func TestALongRecordingIsTrimmedAndSaysSo(t *testing.T) {
	limits := Limits{Total: 1 << 20}
	s := newScene(t, newStore(t, t.TempDir(), limits), "")
	s.emit(event.Event{Kind: event.Journaled, Input: wrote(nil)})
	s.emit(event.Event{Kind: event.Learnt})
	s.emit(event.Event{Kind: event.Joined, Node: 5, Spec: &pb.Node{Name: "Dave"}})
	s.note(event.NoNode, event.Mark, "early")
	s.chatter(5000)
	s.send(5, "sealed||secret")
	equal(t, "flush", s.Flush(), nil)
	if size := diskUse(s.Path()); size > limits.each()+1000 || size < limits.each()/2 {
		t.Errorf("it takes %d bytes, with a limit of %d", size, limits.each())
	}

	for _, start := range []string{"", "10s", "mark:early"} {
		logs := must(s.Logs(t.Context(), &pb.Query{Start: start, After: new(uint64(0)), Max: 1}))
		until := logs.Window.TrimmedUntil.AsDuration()
		equal(t, "trimmed", logs.Window.Trimmed, true)
		equal(t, "the first line kept", logs.Lines[0].At.AsDuration(), until+time.Second)
		equal(t, "total", logs.TotalMatched, uint64(5000-until/time.Second))
	}
	equal(t, "a late window is trimmed", must(s.Logs(t.Context(), &pb.Query{Start: "-1m"})).Window.Trimmed, false)
	equal(t, "a lost window is trimmed", must(s.Logs(t.Context(), &pb.Query{Start: "1s", End: "9s"})).Window.Trimmed, true)
	equal(t, "the trace says so", strings.Contains(s.Trace("x"), "were trimmed"), true)
	packet := must(s.Packets(t.Context(), nil)).Packets[0]
	equal(t, "names and keys are kept", packet.Node+" "+packet.Text, "Dave secret")
	equal(t, "inputs", len(must(inputsOf(s.Recording))), 1)
}

func TestTheLimitComesFromTheEnvironment(t *testing.T) {
	t.Setenv(LimitVariable, "100")
	equal(t, "total", must(LimitsFromEnv()).Total, 100<<20)
	for _, bad := range []string{"0", "-5", "2GB"} {
		t.Setenv(LimitVariable, bad)
		fails(t, errOf(LimitsFromEnv()), apierr.Invalid, LimitVariable)
	}
}

func heapInUse() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryDoesNotGrowWithTheRun(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), Limits{Total: 16 << 20}), "")
	crowd := make([]engine.Reception, 50)
	heapAfter := func(packets int) int64 {
		for range packets {
			s.send(alice, fmt.Sprint("text||", s.sent), crowd...)
		}
		must(s.Packets(t.Context(), &pb.Query{Contains: "7"}))
		s.Flush()
		return heapInUse()
	}
	if early, late := heapAfter(10_000), heapAfter(100_000); late-early > 500_000 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
}

func FuzzADamagedRecordingGivesAnAnswerOrAnError(f *testing.F) {
	s := newScene(f, nil, "")
	playJourney(s)
	s.frame(alice, "hello|x", true, false)
	s.send(alice, "text||long enough to be shared", heard(bob))
	s.relay(bob, "text||long enough to be shared")
	s.note(event.NoNode, event.Mark, "m")
	s.emit(event.Event{Kind: event.Joined, Node: 5, Spec: &pb.Node{Name: "Dave"}})
	s.emit(event.Event{Kind: event.Journaled, Input: &pb.Input{Input: &pb.Input_MoveNode{MoveNode: &pb.MoveNodeRequest{Node: "Bob"}}}})
	s.Close(&pb.Session{})
	files := []string{segmentFile(0), factsFile, partFile(0), infoFile, originFile}
	var whole [][]byte
	for i, name := range files {
		whole = append(whole, must(os.ReadFile(filepath.Join(s.Path(), name))))
		f.Add(uint8(i), whole[i], false)
		if name != infoFile {
			f.Add(uint8(i), joinBlocks(f, s.Path(), name), true)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte, withChecksums bool) {
		i, ctx := int(which)%len(files), t.Context()
		if withChecksums { // so that the parsers behind them are reached
			data = inBlocks(files[i], data)
		}
		path := filepath.Join(s.Path(), files[i])
		equal(t, "write", os.WriteFile(path, data, 0o600), nil)
		defer func() { equal(t, "restore", os.WriteFile(path, whole[i], 0o600), nil) }()
		r, err := toyStore(s.store.dir, Limits{}).Open("one")
		if err != nil {
			return
		}
		check := func(m proto.Message, err error) {
			if err == nil {
				must(proto.Marshal(m))
			}
		}
		check(r.Packets(ctx, &pb.Query{Start: "-5s", End: "mark:m"}))
		check(r.Journeys(ctx, &pb.TraceRequest{Text: "hi"}))
		check(r.Timeline(ctx, nil))
		check(r.Telemetry(ctx, &pb.TelemetryRequest{Field: "snr_db"}))
		check(r.Describe(ctx))
		for record, err := range r.Records(ctx, nil) {
			check(record, err)
		}
	})
}
