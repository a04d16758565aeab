package engine

// Reason is why a node went no further with a packet. The engine only passes it on: package nodes names the values.
type Reason uint8

// Reporter is a Port that takes a node's reasons. Real firmware has none to give.
type Reporter interface {
	// Report says why the node does not take or does not relay the packet that it is being given by Receive.
	// A duplicate needs no report.
	Report(why Reason)
	// ReportLater is Report for a packet that the node was given before, by its protocol's number for it.
	ReportLater(packet uint64, why Reason)
}

// ReporterOf returns where a node's reasons go, which is nowhere if its Port takes none.
func ReporterOf(port Port) Reporter {
	if reporter, ok := port.(Reporter); ok {
		return reporter
	}
	return unheard{}
}

// ReportEvents is Events that takes the nodes' reasons too.
type ReportEvents interface {
	Events
	// Reported follows Transmitted once the receivers have had the packet, if it has Reports.
	Reported(t *Transmission)
	// ReportedLater passes on Reporter.ReportLater.
	ReportedLater(s *Station, packet uint64, why Reason)
}

// Report is one reason of one receiver.
type Report struct {
	Reception int32 // an index into Transmission.Receptions
	Reason    Reason
}

type unheard struct{}

func (unheard) Report(Reason)              {}
func (unheard) ReportLater(uint64, Reason) {}

// Report drops the reason for a packet that came past the air.
func (s stationHolder) Report(why Reason) {
	if w := s.world; w.landing != nil {
		w.landing.Reports = append(w.landing.Reports, Report{w.landingAt, why})
	}
}

func (s stationHolder) ReportLater(packet uint64, why Reason) {
	if reports := s.world.reports; reports != nil {
		reports.ReportedLater(s.Station, packet, why)
	}
}
