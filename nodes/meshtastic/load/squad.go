package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/cot"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The limits of a squad.
const (
	maxMembers  = 500
	maxCallsign = 24
	leastPause  = 100 * time.Millisecond
)

const walkingMPS = 1.4

var reports = []string{"Radio check", "Moving to the rally point", "In position", "Holding here", "All clear"}

// squad is TAK users who walk around the node. Its infos and disband do nothing on nil.
type squad struct {
	feed    *Feed
	codec   *cot.Codec
	members []*member
	chats   int
	timers  [2]*engine.Timer
}

type member struct {
	info *mt.NodeInfo
	unit cot.Event
	// reported is its last position report, for a bridge that starts later.
	reported *mt.MeshPacket
}

// Squad implements nodes.Loader.
func (f *Feed) Squad(r *pb.SquadRequest) error {
	positionEvery, chatEvery := cmp.Or(
		r.PositionEvery.AsDuration(),
		45*time.Second,
	), cmp.Or(
		r.ChatEvery.AsDuration(),
		30*time.Minute,
	)
	team := slices.IndexFunc(cot.Teams, func(team string) bool { return strings.EqualFold(team, cmp.Or(r.Team, "Cyan")) })
	codec, err := cot.NewCodec(r.Format, r.Dictionary)
	switch {
	case err != nil:
		return apierr.Invalid.Errorf("%w", err)
	case r.Members > maxMembers:
		return apierr.Limit.Errorf("a squad has at most %d members", maxMembers)
	case len(r.Callsign) > maxCallsign:
		return apierr.Invalid.Errorf("the callsign has at most %d bytes", maxCallsign)
	case team < 0:
		return apierr.Invalid.Errorf("team %q is not one of %s", r.Team, strings.Join(cot.Teams, ", "))
	case min(positionEvery, chatEvery) < leastPause || max(positionEvery, chatEvery) > 24*time.Hour:
		return apierr.Invalid.Errorf("position_every and chat_every are from %s to a day", leastPause)
	}
	f.squad.disband()
	s := &squad{feed: f, codec: codec}
	for i := range cmp.Or(r.Members, 5) {
		s.enlist(fmt.Sprint(cmp.Or(r.Callsign, "ALPHA"), "-", i+1), cot.Teams[team], max(3*positionEvery, time.Minute))
	}
	f.squad = s
	if !r.NoPositions {
		s.every(0, positionEvery, func() { s.report(positionEvery) })
	}
	if !r.NoChat {
		s.every(1, chatEvery, s.chat)
	}
	return nil
}

// enlist adds a member. The first leads.
func (s *squad) enlist(callsign, team string, stale time.Duration) {
	f := s.feed
	num, user := Stranger(f.seed, callsign)
	user.Role = mt.Role_ROLE_TAK
	at := near(f.centre(), 500, f.random)
	m := &member{info: &mt.NodeInfo{Num: num, User: user, Snr: snr(f.random), LastHeard: f.date()}, unit: cot.Event{
		Type: cot.Unit, UID: "MESHBENCH-" + wire.ID(num)[1:], Callsign: callsign, Team: team, Role: cot.Roles[0],
		Lat: float64(at.GetLatitudeI()) / 1e7, Lon: float64(at.GetLongitudeI()) / 1e7,
		SpeedMPS: walkingMPS, CourseDeg: 360 * f.random.Float64(), Battery: 50 + f.random.Uint32N(51), Stale: stale,
	}}
	if len(s.members) == 0 {
		m.unit.Role = cot.Roles[1]
	}
	s.members, f.byNum[num] = append(s.members, m), m.info
	f.announce(m.info, nil)
}

func (s *squad) every(timer int, pause time.Duration, do func()) {
	do()
	s.timers[timer] = s.feed.node.After(pause, func() { s.every(timer, pause, do) })
}

// report has each member say where it is, and walk on.
func (s *squad) report(pause time.Duration) {
	for _, m := range s.members {
		m.reported = s.send(m, m.unit)
		unit := &m.unit
		unit.Lat, unit.Lon = move(unit.Lat, unit.Lon, unit.SpeedMPS*pause.Seconds(), unit.CourseDeg)
		unit.CourseDeg = math.Mod(unit.CourseDeg+330+60*s.feed.random.Float64(), 360)
	}
}

func (s *squad) chat() {
	m := s.members[s.chats%len(s.members)]
	e := m.unit
	e.Type, e.Text, e.MessageID = cot.Chat, reports[s.chats%len(reports)], fmt.Sprintf("%08x", s.feed.random.Uint32())
	s.chats++
	s.send(m, e)
}

// send leaves the offline queue alone, which a squad would soon fill.
func (s *squad) send(m *member, e cot.Event) *mt.MeshPacket {
	f := s.feed
	data, err := s.codec.Pack(&e)
	if err != nil {
		f.refuse("the squad's event", err)
		return nil
	}
	p := f.heard(m.info, data)
	if f.listening {
		f.node.Give(p)
	}
	f.publish(s.codec, p)
	return p
}

func (s *squad) infos() (infos []*mt.NodeInfo) {
	if s != nil {
		for _, m := range s.members {
			infos = append(infos, m.info)
		}
	}
	return infos
}

func (s *squad) disband() {
	if s == nil {
		return
	}
	for _, timer := range s.timers {
		timer.Stop()
	}
	for _, m := range s.members {
		delete(s.feed.byNum, m.info.Num)
	}
}
