package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ErrNothingToCompare says that the records which a replay would be compared with are gone.
var ErrNothingToCompare = errors.New("no record is left to compare")

// FirstDifference walks the transmissions and the frames toward apps of a recording and its replay, up to and at a
// simulated time, and names the first that differs. It returns "" if none does. It leaves out the spans in which
// either has lost records, to trimming or to damage.
func FirstDifference(ctx context.Context, original, replay *Recording, until time.Duration) (string, error) {
	var views [2]*view
	var gone []lostSpan
	// Silence on both sides counts as compared, unless damage may have caused it.
	compared := until >= 0
	for i, r := range []*Recording{original, replay} {
		v, err := r.view(ctx)
		if err != nil {
			return "", err
		}
		views[i], gone = v, append(gone, v.lost...)
		compared = compared && (len(v.lost) == 0 || until < v.lost[0].from.at)
		if v.kept.cursor > 0 {
			gone, compared = append(gone, lostSpan{to: v.kept}), compared && until > v.kept.at
		}
	}
	var errs [2]error
	nextWas, stopWas := iter.Pull(views[0].outputs(gone, until, &errs[0]))
	defer stopWas()
	nextIs, stopIs := iter.Pull(views[1].outputs(gone, until, &errs[1]))
	defer stopIs()
	for ; ; compared = true {
		was, _ := nextWas()
		is, _ := nextIs()
		switch err := cmp.Or(errs[0], errs[1]); {
		case err != nil:
			return "", err
		case was == nil && is == nil && !compared:
			return "", ErrNothingToCompare
		case was == nil && is == nil:
			return "", nil
		case was == nil || is == nil || !sameOutput(was, is):
			return describeDifference(views[0].output(was), views[1].output(is)), nil
		}
	}
}

// outputs yields the transmissions and the frames toward apps, less those in some spans.
func (v *view) outputs(less []lostSpan, until time.Duration, err *error) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		stopped := false
		*err = v.scan(0, v.end.cursor, func(r *row) bool {
			isOutput := r.kind() == kindPacket || r.kind() == kindFrame && !r.flag()
			leftOut := slices.ContainsFunc(less, func(s lostSpan) bool { return s.covers(r.at()) })
			stopped = r.at() > until || isOutput && !leftOut && !yield(r)
			return !stopped
		})
		if *err == nil && !stopped {
			*err = v.failure
		}
	}
}

func sameOutput(a, b *row) bool {
	if a.kind() != b.kind() || a.at() != b.at() || a.node() != b.node() || a.span() != b.span() {
		return false
	}
	for _, field := range []int{fieldShortReceptions, fieldReceptions, fieldRadio} {
		if string(a.bytes(field)) != string(b.bytes(field)) {
			return false
		}
	}
	return a.numbers[fieldNoise] == b.numbers[fieldNoise] && string(a.data()) == string(b.data())
}

func (v *view) output(r *row) *pb.Record {
	if r == nil {
		return nil
	}
	return v.record(r, false)
}

func describeDifference(was, is *pb.Record) string {
	a, b := describeOutput(was), describeOutput(is)
	if a == b { // so both are packets, and the difference is in what became of them
		x, y := was.GetPacket().GetReceptions(), is.GetPacket().GetReceptions()
		for len(x) > 0 && len(y) > 0 && sameReception(x[0], y[0]) {
			x, y = x[1:], y[1:]
		}
		a, b = a+describeAir(was.GetPacket(), x), b+describeAir(is.GetPacket(), y)
	}
	return "recorded: " + a + "\nreplayed: " + b
}

// sameReception leaves out the cause, which an older recording does not have.
func sameReception(a, b *pb.Reception) bool {
	return a.GetNode() == b.GetNode() && a.GetOutcome() == b.GetOutcome() &&
		a.GetRssiDbm() == b.GetRssiDbm() && a.GetSnrDb() == b.GetSnrDb()
}

func describeOutput(r *pb.Record) string {
	if p := r.GetPacket(); p != nil {
		return fmt.Sprintf("at %v, %s sent %s (%s)", p.At.AsDuration(), text.Printable(p.Node), text.Summary(p), p.Hex)
	} else if f := r.GetFrame(); f != nil {
		return fmt.Sprintf("at %v, %s gave its app %s (%s)", f.At.AsDuration(), text.Printable(f.Node), f.Type, f.Hex)
	}
	return "nothing more"
}

// describeAir gives a packet's settings, and the first of some of its receptions.
func describeAir(p *pb.Packet, receptions []*pb.Reception) string {
	words := fmt.Sprintf(" for %v on %g MHz at %g dBm", p.GetAirtime().AsDuration(), p.GetFreqMhz(), p.GetTxPowerDbm())
	if len(receptions) > 0 {
		got := receptions[0]
		words += fmt.Sprintf(
			"; at %s: %s, %g dBm, SNR %g dB",
			text.Printable(got.Node),
			codec.Word(got.Outcome),
			got.RssiDbm,
			got.SnrDb,
		)
	}
	return words
}
