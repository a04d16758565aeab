package check

import "slices"

// DoubtWithoutUnsent makes inconclusive each verdict on a fixture's assertion that has not failed, but that traffic
// which is not due yet could break. Other assertions stand without it: a fixture may have traffic for longer
// sessions than its test.
func (t *Timeline) DoubtWithoutUnsent(checks []*Check, verdicts []Verdict, run Run) {
	lasted := run.Now - run.Start
	unsent := slices.DeleteFunc(slices.Clone(t.traffic), func(l *Traffic) bool {
		return l.GetAt().AsDuration() <= lasted
	})
	for i, c := range checks {
		if c.brokenBy == nil || verdicts[i].Answer == Failed {
			continue
		}
		if at := slices.IndexFunc(unsent, func(l *Traffic) bool { return c.brokenBy(l.Traffic) }); at >= 0 {
			verdicts[i] = inconclusive("traffic %d could break it, and is due at %v, but the run has lasted %v",
				unsent[at].number, unsent[at].GetAt().AsDuration(), brief(lasted))
		}
	}
}
