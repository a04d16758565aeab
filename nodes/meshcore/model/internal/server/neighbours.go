package server

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const maxNeighbours = 50

// neighbours are the repeaters that a repeater has heard directly.
type neighbours struct {
	list []neighbour
	// The last `discover.neighbors`, which takes answers for a minute.
	tag   uint32
	until core.Millis
}

type neighbour struct {
	key     mc.PublicKey
	heardAt uint32
	snr     int8
}

func oldestFirst(a, b neighbour) int  { return cmp.Compare(a.heardAt, b.heardAt) }
func newestFirst(a, b neighbour) int  { return oldestFirst(b, a) }
func weakestFirst(a, b neighbour) int { return cmp.Compare(a.snr, b.snr) }

// orders are those that a request can ask for.
var orders = [...]func(a, b neighbour) int{
	newestFirst,
	oldestFirst,
	func(a, b neighbour) int { return weakestFirst(b, a) },
	weakestFirst,
}

func (t *neighbours) note(heard neighbour) {
	slot := slices.IndexFunc(t.list, func(n neighbour) bool { return n.key == heard.key })
	switch {
	case slot >= 0:
		t.list[slot] = heard
	case len(t.list) < maxNeighbours:
		t.list = append(t.list, heard)
	default:
		t.list[slices.Index(t.list, slices.MinFunc(t.list, oldestFirst))] = heard
	}
}

// onAdvert notes a repeater's advert that has come straight from it, and was not shared by a companion.
func (r *repeater) onAdvert(a core.Arrival) {
	if a.Path.Hops() > 0 || a.Route.Scoped() && a.Codes == [2]uint16{} {
		return
	}
	advert, _ := a.Advert()
	if data, valid := mc.ParseAdvertData(advert.Data); valid && data.Type == mc.NodeRepeater {
		r.neighbours.note(neighbour{advert.Key, r.Date(), a.SNR})
	}
}

// answerNeighbours gives the size of the table, and as much of a page of it as fits.
func answerNeighbours(s *server, _ *client, args *mc.Reader, b []byte) []byte {
	const space = 130
	version, count, offset, order, keySize := args.U8(), int(args.U8()), int(args.U16()), int(args.U8()), int(args.U8())
	if version != 0 {
		return nil
	}
	all := slices.Clone(s.repeater.neighbours.list)
	if order < len(orders) {
		slices.SortStableFunc(all, orders[order])
	}
	keySize = min(keySize, len(mc.PublicKey{}))
	page := all[min(offset, len(all)):]
	page = page[:min(len(page), count, space/(keySize+5))]
	b = core.Uint16s(b, uint16(len(all)), uint16(len(page)))
	for _, n := range page {
		b = append(core.Uint32s(append(b, n.key[:keySize]...), s.Date()-n.heardAt), byte(n.snr))
	}
	return b
}

func (s *server) listNeighbours(input) string {
	const space = 134
	if s.repeater == nil {
		return "not supported"
	}
	var out []byte
	for _, n := range slices.SortedStableFunc(slices.Values(s.repeater.neighbours.list), newestFirst) {
		if len(out) > space {
			break
		}
		out = fmt.Appendf(out, "%X:%d:%d\n", n.key[:4], int32(s.Date()-n.heardAt), n.snr)
	}
	return cmp.Or(strings.TrimSuffix(string(out), "\n"), "-none-")
}

func (s *server) removeNeighbours(in input) string {
	prefix, valid := parseHex(in.args, len(mc.PublicKey{}))
	if !valid {
		return "ERR: bad pubkey"
	}
	if r := s.repeater; r != nil {
		r.neighbours.list = slices.DeleteFunc(
			r.neighbours.list,
			func(n neighbour) bool { return bytes.HasPrefix(n.key[:], prefix) },
		)
	}
	return "OK"
}

// The first byte of a control packet has its kind in the high bits.
const (
	discoveryQuery  = 0x80 // bit 0 asks for the start of each key only
	discoveryAnswer = 0x90 // with the node's type
)

// discovery asks the nodes in range to name themselves.
type discovery struct {
	shortKeys bool
	types     byte // a bit for each
	tag       uint32
	since     uint32
}

func parseDiscovery(payload []byte) (discovery, bool) {
	r := mc.NewReader(payload)
	first := r.U8()
	query := discovery{shortKeys: first&1 != 0, types: r.U8(), tag: r.U32()}
	if r.Len() >= 4 {
		query.since = r.U32()
	}
	return query, r.OK() && first&0xF0 == discoveryQuery
}

// answerDiscovery waits for longer than a relay does, as many nodes answer at once.
func (s *server) answerDiscovery(query discovery, snr int8) {
	if query.types>>s.kind&1 == 0 || s.changedAt < query.since {
		return
	}
	key := s.Self.Public[:]
	if query.shortKeys {
		key = key[:8]
	}
	payload := append(core.Uint32s([]byte{discoveryAnswer | byte(s.kind), byte(snr)}, query.tag), key...)
	s.Send(mc.TypeControl, payload, core.ZeroHop, 4*s.RelayDelay(s.Prefs.TxDelay, len(payload)))
}

func (s *server) discoverNeighbours(in input) string {
	if strings.Trim(in.args, " ") != "" {
		return "Err - discover.neighbors has no options"
	}
	payload := s.AppendRandom([]byte{discoveryQuery, 1 << mc.NodeRepeater}, 4)
	t := &s.repeater.neighbours
	t.tag, t.until = mc.NewReader(payload[2:]).U32(), s.Now()+core.Minute
	s.Send(mc.TypeControl, core.Uint32s(payload, 0), core.ZeroHop, 0)
	return "OK - Discover sent"
}

func (r *repeater) onDiscovered(a core.Arrival) {
	args, t := mc.NewReader(a.Payload), &r.neighbours
	first, _, tag, key := args.U8(), args.U8(), args.U32(), args.Key()
	awaited := t.tag != 0 && tag == t.tag && r.Now() <= t.until
	if args.OK() && first == discoveryAnswer|byte(mc.NodeRepeater) && awaited && key != r.Self.Public {
		t.note(neighbour{key, r.Date(), a.SNR})
	}
}
