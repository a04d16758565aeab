package record

import "time"

// dating gives the mesh's date at each time of a recording.
type dating struct {
	epoch time.Time
	// From leapAt on, the date is later by leap.
	leapAt, leap time.Duration
}

func (d dating) at(t time.Duration) time.Time {
	if t >= d.leapAt {
		t += d.leap
	}
	return d.epoch.Add(t)
}

// dating looks for the date's one leap, which comes just before a node is first served. A journal that cannot be
// read that far gives none.
func (r *Recording) dating(epoch time.Time) dating {
	journal, err := r.Journal()
	for err == nil {
		in, _ := journal.Next()
		if in == nil || in.GetServe() != nil {
			break
		}
		if at := in.GetAt().AsDuration(); in.GetDate() != nil {
			return dating{epoch, at, in.GetDate().AsTime().Sub(epoch) - at}
		}
	}
	return dating{epoch: epoch}
}
