package chaos

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// This file draws the kinds whose values depend on the Site.

// need is what a kind must find at a site.
type need struct {
	met func(Site) bool
	// unmet says what the mesh lacks, and how to give it that.
	unmet string
}

var (
	aCompanion = need{func(s Site) bool { return !s.Server }, "needs an endpoint at a companion"}
	aPlace     = need{func(s Site) bool { return s.Place != nil }, "needs a fixture with positions and no links"}
	aLink      = need{func(s Site) bool { return len(s.Links) > 0 }, "needs a node that hears the app's; add one to the fixture"}
	aNeighbour = need{func(s Site) bool { return len(s.Neighbours) > 0 }, "needs a node that the app's hears and is heard by; add one to the fixture"}
)

const (
	// A move goes nearestKm to furthestKm, with each doubling as likely as the next, since loss grows by the doubling.
	nearestKm, furthestKm = 0.5, 200
	// A weakened link ends up within brinkDB of the least that can be decoded, on either side.
	brinkDB = 6
	// mostLossDB is the most that a fault can add to a link.
	mostLossDB = 300
	// maxNoise and maxRaw bound the bytes that are made up for the stream and for the air.
	maxNoise, maxRaw = 32, 64
	// maxKept is the most that is left of a packet that is cut short. It takes in the headers of both protocols.
	maxKept = 20
)

const earthRadiusKm, degree = 6371, math.Pi / 180

// onSphere takes radians.
func onSphere(lat, lon float64) r3.Vec {
	return r3.Vec{X: math.Cos(lat) * math.Cos(lon), Y: math.Cos(lat) * math.Sin(lon), Z: math.Sin(lat)}
}

func move(d dice) *pb.Fault {
	from := onSphere(d.site.Place.GetLat()*degree, d.site.Place.GetLon()*degree)
	// Any other point on earth gives a direction, and the poles and the date line need no care.
	toward := onSphere(math.Asin(2*d.Float64()-1), (360*d.Float64()-180)*degree)
	km := nearestKm * math.Pow(furthestKm/nearestKm, d.Float64())
	to := r3.Rotate(from, km/earthRadiusKm, r3.Cross(from, toward))
	lat, lon := math.Atan2(to.Z, math.Hypot(to.X, to.Y))/degree, math.Atan2(to.Y, to.X)/degree
	short := func(degrees float64) *float64 { return new(math.Round(degrees*1e4) / 1e4) }
	return d.brief(&pb.Fault{Kind: &pb.Fault_Move{Move: &pb.MoveFault{Lat: short(lat), Lon: short(lon)}}})
}

func cutLink(d dice) *pb.Fault {
	l := pick(d, d.site.Links)
	return d.brief(&pb.Fault{Node: l.GetFrom(), Kind: &pb.Fault_CutLink{CutLink: &pb.CutLinkFault{To: l.GetTo(), OneWay: d.either()}}})
}

func weakenLink(d dice) *pb.Fault {
	l := pick(d, d.site.Links)
	db := min(max(math.Round(l.GetMarginDb())+float64(d.IntN(2*brinkDB+1)-brinkDB), 1), mostLossDB)
	return d.brief(&pb.Fault{Node: l.GetFrom(), Kind: &pb.Fault_WeakenLink{WeakenLink: &pb.WeakenLinkFault{To: l.GetTo(), Db: db, OneWay: d.either()}}})
}

// rawPacket has a neighbour send, since a node does not hear its own packets. They are random bytes, or else
// that node's last packet again, cut short.
func rawPacket(d dice) *pb.Fault {
	raw := &pb.RawPacketFault{Truncate: d.upTo(maxKept)}
	if d.either() {
		raw = &pb.RawPacketFault{Data: d.bytes(maxRaw)}
	}
	return &pb.Fault{Node: pick(d, d.site.Neighbours), Kind: &pb.Fault_RawPacket{RawPacket: raw}}
}

// inject writes random bytes, or else the start of a frame of them whose end never comes.
func inject(d dice) *pb.Fault {
	data := d.bytes(maxNoise)
	if d.either() {
		frame := d.site.FrameHeader.frame(data)
		data = frame[:d.upTo(uint32(max(len(frame)-1, 1)))]
	}
	return toApp(&pb.Fault{Kind: &pb.Fault_Inject{Inject: &pb.InjectFault{Data: data}}})
}
