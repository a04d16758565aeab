package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func withinTotal(t *testing.T, dir string) {
	t.Helper()
	if size := diskUse(dir); size > small.Total {
		t.Fatalf("the store takes %d bytes", size)
	}
}

func withFlash(t *testing.T, store *Store, id string, size int) *Recording {
	r := must(store.Create(&pb.Origin{Session: id, Flash: map[string][]byte{"contacts": make([]byte, size)}}, func() time.Duration { return 0 }))
	t.Cleanup(func() { r.Close(nil) })
	return r
}

func TestLiveJournalsThatFillTheStoreStopAndKeepWhatTheyHave(t *testing.T) {
	store := newStore(t, t.TempDir(), small)
	written := map[*scene][]*pb.Input{}
	for i := range 20 {
		written[newScene(t, store, fmt.Sprint("run", i))] = nil
	}
	for range 80 {
		for s := range written {
			written[s] = append(written[s], s.write(1)...)
			s.log(alice, "taken")
			s.Flush()
		}
		withinTotal(t, store.dir)
	}
	for s, inputs := range written {
		fails(t, s.Err(), apierr.Unavailable, "live sessions fill the 1 MiB")
		extent := must(s.Extent(t.Context()))
		equal(t, "the reason", extent.Cut, s.Err().Error())
		equal(t, "it has its share", extent.End > 30*time.Second, true)
		sameInputs(t, must(inputsOf(s.Recording)), inputs[:extent.End/time.Second])
	}
}

func TestTheStartingFlashOfLiveSessionsStaysWithinTheTotal(t *testing.T) {
	dir := t.TempDir()
	recordings := make([]*Recording, 40)
	var starting sync.WaitGroup
	store := newStore(t, dir, small)
	for i := range recordings {
		starting.Go(func() { recordings[i] = withFlash(t, store, fmt.Sprint("run", i), 100_000) })
	}
	starting.Wait()
	withinTotal(t, dir)
	other := newStore(t, dir, small)
	fails(t, withFlash(t, other, "refused", 100_000).Err(), apierr.Unavailable, LimitVariable)
	recorded := 0
	for _, r := range recordings {
		if r.Close(nil) == nil {
			recorded++
		}
	}
	equal(t, "sessions that were recorded", recorded, 9)
	fails(t, errOf(newStore(t, dir, small).Open("refused")), apierr.Unavailable, "live sessions fill")
	equal(t, "once they have ended", withFlash(t, other, "later", 100_000).Err(), nil)
	withinTotal(t, dir)
}

func TestStartingFlashThatIsLargerThanOneRecordingIsNotWritten(t *testing.T) {
	r := withFlash(t, newStore(t, t.TempDir(), small), "large", int(small.each()))
	fails(t, r.Err(), apierr.Unavailable, "starting flash")
	equal(t, "it is small", diskUse(r.Path()) < 1000, true)
}

func TestASuspendedProcessThatWasSweepingStopsNoOther(t *testing.T) {
	dir := t.TempDir()
	held := flock.New(filepath.Join(dir, sweepLockFile))
	equal(t, "lock", held.Lock(), nil)
	defer held.Close()
	equal(t, "error", withFlash(t, newStore(t, dir, small), "run", 1000).Err(), nil)
}

func TestARecordingThatIsReplayedIsTheLastToBeDeleted(t *testing.T) {
	store := newStore(t, t.TempDir(), small)
	var all []*Recording
	for i := range 12 {
		r, ended := withFlash(t, store, fmt.Sprint("run", i), 100_000), time.Unix(int64(i+1), 0)
		equal(t, "close", errors.Join(r.Close(nil), os.Chtimes(filepath.Join(r.Path(), infoFile), ended, ended)), nil)
		all = append(all, r)
		all[0].Touch()
	}
	must(store.Open("run0"))
	fails(t, errOf(all[1].Journal()), apierr.NotFound, "removed")
}

func TestShortRunsThatShareAStoreStayWithinItsTotal(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "notes", "mine.txt")
	equal(t, "write", errors.Join(os.Mkdir(filepath.Dir(mine), 0o700), os.WriteFile(mine, nil, 0o600)), nil)
	live := newScene(t, newStore(t, dir, small), "live")
	live.chatter(3)
	for i := range 200 {
		store := toyStore(dir, small)
		s := startScene(store, fmt.Sprint("run", i))
		s.chatter(100)
		equal(t, "close", errors.Join(s.Close(nil), store.Close()), nil)
		if i%10 == 0 {
			withinTotal(t, dir)
		}
	}
	fails(t, errOf(live.store.Open("run0")), apierr.NotFound, "run0")
	must(live.store.Open("run150"))
	must(os.Stat(mine))
	equal(t, "the live recording", texts(must(live.Logs(t.Context(), nil)).Lines), "1 2 3")
}

func TestManyLiveRecordingsShareTheTotal(t *testing.T) {
	store := newStore(t, t.TempDir(), small)
	var scenes []*scene
	for i := range 20 {
		scenes = append(scenes, newScene(t, store, fmt.Sprint("run", i)))
	}
	for range 20 {
		for _, s := range scenes {
			s.chatter(50)
			equal(t, "flush", s.Flush(), nil)
			store.sweeper.running.Wait()
		}
	}
	withinTotal(t, store.dir)
	for _, s := range scenes {
		logs := must(s.Logs(t.Context(), &pb.Query{Max: 1}))
		equal(t, "the last line, after a trim", fmt.Sprint(texts(logs.Lines), " ", logs.Window.Trimmed), "1000 true")
	}
}

func TestSpareRecordingsPushOutNothingElse(t *testing.T) {
	store := newStore(t, t.TempDir(), small)
	record := func(id string, size int, spare bool) *Recording {
		origin := &pb.Origin{Session: id, Spec: &pb.SessionSpec{Spare: spare}, Flash: map[string][]byte{"f": make([]byte, size)}}
		return must(store.Create(origin, func() time.Duration { return 0 }))
	}
	for i := range 60 { // which leaves the store as full as it gets
		equal(t, "close", record(fmt.Sprint("earlier", i), 20_000, false).Close(nil), nil)
	}
	failed := record("failed", 1000, true)
	failed.Keep()
	equal(t, "close", errors.Join(failed.Close(nil), store.Close()), nil)
	before := must(store.List(nil)).Recordings
	for i := range 100 {
		equal(t, "close", record(fmt.Sprint("seed", i), 50_000, true).Close(nil), nil)
	}
	equal(t, "close", store.Close(), nil)
	for _, info := range before {
		equal(t, info.Id, errOf(store.Open(info.Id)), nil)
	}
	equal(t, "the failed seed", before[0].Id, "failed")
	if size := diskUse(store.dir); size > small.Total*11/10 {
		t.Errorf("the store takes %d bytes", size)
	}
}
