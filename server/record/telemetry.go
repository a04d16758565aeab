package record

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxPoints bounds the points of all the series in an answer.
const maxPoints = 100_000

// signals are the readings that the recording takes itself, at each receiver.
var signals = map[string]func(reception) float64{"rssi_dbm": reception.rssi, "snr_db": reception.snr}

// Telemetry answers recorder.telemetry.
func (r *Recording) Telemetry(ctx context.Context, req *pb.TelemetryRequest) (*pb.TelemetryResponse, error) {
	points, err := limit("max_points", req.GetMaxPoints(), 200, 2000)
	if err != nil {
		return nil, err
	}
	w, err := r.window(ctx, req.GetStart(), req.GetEnd())
	if err != nil {
		return nil, err
	}
	s := &sampler{window: w, req: req, grid: w.grid(points), series: map[seriesKey]*series{}, fields: map[string]bool{}}
	if s.only, err = w.numbers(req.GetNode()); err != nil {
		return nil, err
	}
	take := s.takeReadings()
	if signal := signals[req.GetField()]; signal != nil {
		take = s.takeSignal(signal)
	}
	err = w.each(func(r *row) bool {
		if r.kind() == kindPacket {
			take(r)
		}
		return s.points <= maxPoints
	})
	if err != nil {
		return nil, err
	}
	return s.answer()
}

type seriesKey struct{ node, field string }

// sampler sorts a window's readings into series.
type sampler struct {
	*window
	req    *pb.TelemetryRequest
	only   []int32
	grid   grid
	series map[seriesKey]*series
	fields map[string]bool // all that were seen
	points int
}

func (s *sampler) takeSignal(signal func(reception) float64) func(*row) {
	byNumber := make([]*series, len(s.nodes))
	return func(r *row) {
		for got := range r.receptions() {
			n := got.node()
			if got.outcome() != engine.Received || int(n) >= len(byNumber) || s.only != nil && !slices.Contains(s.only, n) {
				continue
			}
			if byNumber[n] == nil {
				byNumber[n] = s.seriesOf(s.name(n), s.req.GetField())
			}
			s.add(byNumber[n], r.at(), signal(got))
		}
	}
}

// takeReadings counts each packet once, as it leaves the node that started it.
func (s *sampler) takeReadings() func(*row) {
	last := map[int32]uint64{}
	return func(r *row) {
		if r.flag() || s.only != nil && !slices.Contains(s.only, r.node()) || last[r.node()] == r.packetID() {
			return
		}
		readings := s.decodePacket(r).Telemetry
		if len(readings) > 0 {
			last[r.node()] = r.packetID()
		}
		for field, value := range readings {
			s.fields[field] = true
			if (s.req.GetField() == "" || s.req.GetField() == field) && !math.IsNaN(value) && !math.IsInf(value, 0) {
				s.add(s.seriesOf(s.name(r.node()), field), r.at(), value)
			}
		}
	}
}

func (s *sampler) seriesOf(node, field string) *series {
	key := seriesKey{node, field}
	if s.series[key] == nil {
		s.series[key] = &series{least: math.Inf(1), most: math.Inf(-1)}
	}
	return s.series[key]
}

func (s *sampler) add(to *series, at time.Duration, value float64) {
	if bucket := s.grid.bucket(at); len(to.buckets) == 0 || to.buckets[len(to.buckets)-1].index != bucket {
		to.buckets = append(to.buckets, mean{index: bucket})
		s.points++
	}
	to.add(at.Minutes(), value)
}

func (s *sampler) answer() (*pb.TelemetryResponse, error) {
	if s.points > maxPoints {
		return nil, apierr.Limit.Errorf(
			"the answer has over %d points; name a node or a field, or lower max_points",
			maxPoints,
		)
	}
	if field := s.req.GetField(); field != "" && !s.fields[field] && signals[field] == nil {
		s.fields["rssi_dbm"], s.fields["snr_db"] = true, true
		if hint := apierr.Suggest(field, maps.Keys(s.fields)); hint != "" {
			return nil, apierr.NotFound.Errorf("the window has no reading %q%s", field, hint)
		}
	}
	res := &pb.TelemetryResponse{Window: s.describe()}
	for key, series := range s.series {
		res.Series = append(res.Series, series.describe(key))
	}
	slices.SortFunc(
		res.Series,
		func(a, b *pb.Series) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Field, b.Field)) },
	)
	return res, nil
}

// mean is the running mean of samples, and of their times in minutes.
type mean struct {
	index         int
	n             float64
	minute, value float64
}

func (m *mean) add(minute, value float64) {
	m.n++
	m.minute += (minute - m.minute) / m.n
	m.value += (value - m.value) / m.n
}

type series struct {
	buckets     []mean
	all         mean
	least, most float64
	// Welford's sums of products about the means, which stay exact far from time zero.
	timeByTime, timeByValue float64
}

func (s *series) add(minute, value float64) {
	s.buckets[len(s.buckets)-1].add(minute, value)
	fromMean := minute - s.all.minute
	s.all.add(minute, value)
	s.timeByTime += fromMean * (minute - s.all.minute)
	s.timeByValue += fromMean * (value - s.all.value)
	s.least, s.most = min(s.least, value), max(s.most, value)
}

func (s *series) describe(key seriesKey) *pb.Series {
	out := &pb.Series{Node: key.node, Field: key.field, Samples: uint64(s.all.n), Min: s.least, Max: s.most}
	if s.timeByTime > 0 {
		out.SlopePerMin = s.timeByValue / s.timeByTime
	}
	for _, b := range s.buckets {
		at := time.Duration(b.minute * float64(time.Minute)).Round(time.Millisecond)
		out.Points = append(out.Points, &pb.Series_Point{At: durationpb.New(at), Value: b.value, Samples: uint64(b.n)})
	}
	return out
}
