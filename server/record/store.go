// Package record stores what happened in a session, and answers questions about it.
//
// A recording is a directory of append-only protobuf files (see recording.proto). Live and past
// recordings are read in the same way, by any process, and readers take no lock that a session needs.
package record

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Store is a directory of recordings, which other processes may share. Any goroutine may use it.
type Store struct {
	dir     string
	limits  Limits
	sweeper sweeper
	spares  sweeper // accounts for spare recordings, and deletes no others
	lookup  func(protocol string) (nodes.Protocol, error)

	mu     sync.Mutex
	live   map[string]*Recording // by directory
	recent []*Recording          // opened lately, so that their keys are not derived for every query
	listed map[string]*auditor   // of the last list, by directory, so that the next reads only what has changed
}

const recentRecordings = 4

// NewStore returns the store in dir, which it makes when it first records.
func NewStore(dir string, limits Limits) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &Store{
		dir: dir, limits: limits, lookup: protocols.Lookup, live: map[string]*Recording{},
		sweeper: sweeper{dir: dir, limits: limits},
		spares:  sweeper{dir: dir, limits: limits, forSpares: true},
	}, nil
}

// Close waits for the store's housekeeping. Close the recordings first.
func (s *Store) Close() error {
	s.sweeper.running.Wait()
	s.spares.running.Wait()
	return nil
}

// Create starts the recording of a session, named by origin.Session. The caller does not change origin
// afterwards. now gives the simulated time, to any goroutine. A disk that cannot be written is not an
// error here: the session can run, and the recording's Err says what is wrong.
func (s *Store) Create(origin *pb.Origin, now func() time.Duration) (*Recording, error) {
	id := origin.GetSession()
	if !isID(id) {
		return nil, apierr.Invalid.Errorf("%q cannot name a recording", id)
	}
	dir := filepath.Join(s.dir, id)
	err := os.MkdirAll(s.dir, dirMode)
	if err == nil {
		err = os.Mkdir(dir, dirMode)
		if errors.Is(err, fs.ErrExist) {
			return nil, apierr.InUse.Errorf("there is a recording %q already", id)
		}
	}
	info := infoOf(origin, Format)
	info.Started = cmp.Or(info.Started, timestamppb.Now())
	w := &writer{disk: disk{dir: dir, limits: s.limits, spend: s.sweeper.account()}}
	if origin.GetSpec().GetSpare() {
		w.disk.spend = s.spares.account()
	}
	w.pending.fixtureNodes = int32(info.Nodes)
	w.diskMu.Lock()
	w.timer = time.AfterFunc(time.Hour, func() { w.flush() })
	w.timer.Stop()
	r := &Recording{store: s, files: files{dir, Format}, origin: origin, started: info.Started.AsTime()}
	r.writer, r.now = w, now
	s.mu.Lock()
	s.live[dir] = r
	s.mu.Unlock()
	if err == nil {
		err = w.disk.create(origin, info)
	}
	w.fail(err)
	w.diskMu.Unlock()
	return r, nil
}

func isID(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.HasPrefix(name, ".")
}

// Open returns a live or past recording by its id, or by the absolute path of its directory.
// For "" it returns this store's one live recording, or if it has none the newest. It needs no closing.
func (s *Store) Open(name string) (*Recording, error) {
	dir, err := s.locate(name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	r := s.live[dir]
	s.mu.Unlock()
	if r != nil {
		return r, nil
	}
	info, err := readInfo(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.notFound(name)
	} else if err != nil {
		return nil, err
	}
	if !isReadable(info.Format) {
		return nil, apierr.Unsupported.Errorf("recording %s has format %d, and this meshbench reads "+
			"formats %d and %d; use the version that made it", dir, info.Format, formatWithoutChecksums, Format)
	}
	return s.openPast(dir, info)
}

func isReadable(format uint32) bool { return format == Format || format == formatWithoutChecksums }

func (s *Store) openPast(dir string, info summary) (*Recording, error) {
	s.mu.Lock()
	recent := s.recent
	s.mu.Unlock()
	for _, r := range recent {
		if r.dir == dir && r.started.Equal(info.Started.AsTime()) {
			return r, nil
		}
	}
	r := &Recording{store: s, files: info.files(), started: info.Started.AsTime()}
	r.origin, r.originFlaw = r.readOrigin(info.end)
	if r.originFlaw != nil && info.Failure != "" {
		return nil, failureOf(info.Recording)
	} else if r.originFlaw != nil {
		r.origin = info.standInOrigin()
		return r, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append([]*Recording{r}, s.recent[:min(len(s.recent), recentRecordings-1)]...)
	return r, nil
}

func (s *Store) locate(name string) (dir string, err error) {
	switch {
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	case isID(name):
		return filepath.Join(s.dir, name), nil
	case name != "":
		return "", apierr.Invalid.Errorf("%q is neither a recording's id nor an absolute path", name)
	}
	s.mu.Lock()
	live := len(s.live)
	for dir = range s.live {
		break
	}
	s.mu.Unlock()
	if live == 1 {
		return dir, nil
	} else if live > 1 {
		return "", apierr.Invalid.Errorf("%d sessions are running, so name one; `meshctl recordings` lists them", live)
	}
	all, err := listInfos(s.dir)
	if err != nil {
		return "", err
	} else if len(all) == 0 {
		return "", apierr.NotFound.Errorf(
			"there is no recording in %s yet; `meshctl serve` and `meshctl test` make one",
			s.dir,
		)
	}
	return all[0].dir, nil
}

func (s *Store) notFound(name string) error {
	if filepath.IsAbs(name) {
		return apierr.NotFound.Errorf("%s is not a recording, which is a directory with %s in it", name, infoFile)
	}
	entries, _ := os.ReadDir(s.dir)
	hint := apierr.Suggest(name, func(yield func(string) bool) {
		for _, e := range entries {
			if e.IsDir() && !yield(e.Name()) {
				return
			}
		}
	})
	return apierr.NotFound.Errorf(
		"there is no session or recording %q%s",
		name,
		cmp.Or(hint, "; `meshctl recordings` lists them"),
	)
}

// List describes the newest recordings.
func (s *Store) List(req *pb.RecorderListRequest) (*pb.RecorderListResponse, error) {
	most, err := limit("max", req.GetMax(), 200, 2000)
	if err != nil {
		return nil, err
	}
	all, err := listInfos(s.dir)
	if err != nil {
		return nil, err
	}
	res := &pb.RecorderListResponse{TotalMatched: uint64(len(all))}
	s.mu.Lock()
	before := s.listed // never changed, only replaced
	s.mu.Unlock()
	listed := map[string]*auditor{}
	for _, info := range all[:min(len(all), most)] {
		listed[info.dir] = cmp.Or(before[info.dir], &auditor{})
		if err := info.inspect(listed[info.dir]); errors.Is(err, fs.ErrNotExist) {
			continue // it has just been removed
		} else if err != nil {
			info.Damage = []string{text.Valid(err.Error())}
		}
		if info.Final != nil {
			info.Final.Builds = nil
		}
		res.Recordings = append(res.Recordings, info.Recording)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = listed
	return res, nil
}

// Remove deletes a recording whose session has ended.
func (s *Store) Remove(id string) error {
	if !isID(id) {
		return apierr.Invalid.Errorf("%q is not a recording's id; `meshctl recordings` lists them", id)
	}
	dir := filepath.Join(s.dir, id)
	if measure(dir).updated == 0 {
		return s.notFound(id)
	}
	if isLocked(dir) {
		return apierr.State.Errorf("recording %q is still being written; end its session first", id)
	}
	return os.RemoveAll(dir)
}

// listInfos returns the recordings in a store, newest first, and passes over what is not one.
func listInfos(dir string) ([]summary, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []summary
	for _, e := range entries {
		if info, err := readInfo(filepath.Join(dir, e.Name())); err == nil {
			info.Id = text.Valid(e.Name()) // a copy may have been given another name
			all = append(all, info)
		}
	}
	slices.SortFunc(all, func(a, b summary) int {
		return cmp.Or(b.Started.AsTime().Compare(a.Started.AsTime()), cmp.Compare(b.Id, a.Id))
	})
	return all, nil
}

// isLocked reports whether some process is writing the recording.
func isLocked(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// limit checks a request's count, for which 0 stands for the usual one.
func limit(name string, asked uint32, usual, most int) (int, error) {
	if int64(asked) > int64(most) {
		return 0, apierr.Limit.Errorf("%s is %d, and can be at most %d", name, asked, most)
	}
	return cmp.Or(int(asked), usual), nil
}
