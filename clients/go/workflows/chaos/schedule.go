package chaos

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// maxFaults is the most in one schedule. It is small enough for every subset to be tried.
	maxFaults = 4
	// longestOutage bounds how long a fault takes something away.
	longestOutage = 5 * time.Second
	// atOnceIn says that one in so many faults is there as the app attaches, since much goes wrong in a handshake.
	atOnceIn = 3
)

// Space is what schedules are drawn from.
type Space struct {
	// Kinds is as Kinds returns them. Each needs a site that has a place for it, which Narrow sees to.
	Kinds []string
	// Sites is where the app is attached.
	Sites []Site
	// Window is for how long it is attached when nothing is wrong.
	Window time.Duration
}

// Narrow takes out the kinds that no site has a place for, and says why of each.
func (s *Space) Narrow() (reasons []string) {
	s.Kinds = slices.DeleteFunc(slices.Clone(s.Kinds), func(name string) bool {
		if len(s.sitesFor(name)) > 0 {
			return false
		}
		reasons = append(reasons, fmt.Sprintf("the fault %s %s", name, needs[name].unmet))
		return true
	})
	return reasons
}

func (s Space) sitesFor(kind string) []Site {
	need, has := needs[kind]
	return slices.DeleteFunc(slices.Clone(s.Sites), func(site Site) bool { return has && !need.met(site) })
}

// Schedule returns a seed's faults, in the order of their times, which count from when the app attaches.
// Another Window gives the same faults at other times.
func (s Space) Schedule(seed uint64) []*pb.Fault {
	random := randomOf(seed)
	faults := make([]*pb.Fault, 1+random.IntN(maxFaults))
	for i := range faults {
		d := dice{Rand: random, window: s.Window}
		name := pick(d, s.Kinds)
		d.site = pick(d, s.sitesFor(name))
		f := kinds[name].draw(d)
		// A fault's own random choices follow from its id, so they stay the same as others are taken away.
		f.Id, f.Node = fmt.Sprintf("%s-%d%c", name, seed, 'a'+i), cmp.Or(f.Node, d.site.Name)
		if random.IntN(atOnceIn) > 0 {
			f.At = d.span(ms, s.Window)
		}
		faults[i] = f
	}
	slices.SortStableFunc(faults, func(a, b *pb.Fault) int { return cmp.Compare(a.GetAt().AsDuration(), b.GetAt().AsDuration()) })
	return faults
}

// randomOf hashes the seed, so that neighbouring seeds give unrelated schedules.
func randomOf(seed uint64) *rand.Rand {
	key := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, seed), "chaos\x00"...))
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(key[:]), binary.BigEndian.Uint64(key[8:])))
}

// dice draws the fields of one fault.
type dice struct {
	*rand.Rand
	site   Site
	window time.Duration
}

// upTo returns a number from 1 to most.
func (d dice) upTo(most uint32) uint32 { return 1 + d.Uint32N(most) }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

func (d dice) either() bool { return d.IntN(2) == 0 }

// bytes returns 1 to most of them.
func (d dice) bytes(most uint32) []byte {
	data := make([]byte, d.upTo(most))
	for i := range data {
		data[i] = byte(d.Uint32())
	}
	return data
}

// span takes one number from the stream, whatever its bounds are.
func (d dice) span(least, most time.Duration) *durationpb.Duration {
	return rounded(least + time.Duration(d.Float64()*float64(most-least)))
}

func rounded(d time.Duration) *durationpb.Duration { return durationpb.New(d.Round(ms)) }

func (d dice) direction() pb.Direction { return pb.Direction(d.IntN(len(pb.Direction_name))) }

// stream has a fault shape the stream for a good part of the run.
func (d dice) stream(f *pb.Fault) *pb.Fault {
	length := max(d.window, time.Second)
	f.Direction, f.Duration = d.direction(), d.span(length/4, length)
	return f
}

// brief has a fault end soon enough for an app that tries again.
func (d dice) brief(f *pb.Fault) *pb.Fault {
	f.Duration = d.span(100*ms, min(max(d.window/2, 500*ms), longestOutage))
	return f
}
