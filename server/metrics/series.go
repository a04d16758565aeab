package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/meshbenchd/meshbench/engine"
)

// MaxNodes is how many nodes of a session have series of their own: those with the most airtime.
const MaxNodes = 64

// series is one metric of a session.
type series struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func define(kind prometheus.ValueType, name, help string, labels ...string) series {
	return series{prometheus.NewDesc("meshbench_"+name, help, append([]string{"session"}, labels...), nil), kind}
}

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

var (
	sessionInfo     = define(gauge, "session_info", "What a session runs.", "fixture", "protocol", "firmware")
	simulated       = define(counter, "simulated_seconds_total", "The simulated time.")
	lag             = define(gauge, "lag_seconds", "How far a paced clock is behind the wall clock.")
	recordingFailed = define(gauge, "recording_failed", "1 once the recording has stopped early, as on a full disk.")
	nodeCount       = define(gauge, "nodes", "Nodes in the session.")
	attached        = define(gauge, "attached_clients", "Apps that are attached to a node.")
	restarts        = define(counter, "node_restarts_total", "Restarts of nodes.")
	failures        = define(counter, "node_failures_total", "Nodes that crashed or hung.")
	faults          = define(counter, "faults_total", "Faults that fired.")

	airtime       = define(counter, "airtime_seconds_total", "The time that nodes have spent sending.")
	transmissions = define(counter, "transmissions_total", "Packets put on the air.")
	relays        = define(counter, "relays_total", "Transmissions of a packet that another node started.")
	receptions    = define(
		counter,
		"receptions_total",
		"Packets at each node in range, by what became of them.",
		"outcome",
	)
	dutyCycle = define(
		gauge,
		"duty_cycle_ratio",
		"The highest share of the simulated time that any node has spent sending.",
	)
	channelUse = define(
		gauge,
		"channel_use_ratio",
		"The highest share of the simulated time that the channel was busy at any node.",
	)

	sent         = define(counter, "messages_sent_total", "Messages that nodes took to send, not counting retries.")
	delivered    = define(counter, "messages_delivered_total", "Arrivals of the session's messages; one can have many.")
	expected     = define(counter, "messages_expected_total", "The arrivals that there would be if nothing were lost.")
	outside      = define(counter, "messages_from_outside_total", "Arrivals of messages from outside the session.")
	discarded    = define(counter, "messages_discarded_total", "Deliveries that a node lost before its app took them.")
	acksExpected = define(counter, "acks_expected_total", "Messages that asked for an acknowledgement.")
	acked        = define(counter, "messages_acked_total", "Acknowledgements that reached a sender.")
	latency      = define(0, "message_latency_seconds", "The simulated time from sending a message to each arrival.")
	hops         = define(0, "message_hops", "The relays that a message passed, for each arrival.")

	nodeAirtime = define(counter, "node_airtime_seconds_total", "The time that a node has spent sending.", "node")
	nodeBusy    = define(
		counter,
		"node_channel_busy_seconds_total",
		"The time that a node sent or could decode a packet, without emitters. "+
			"It reads low where a long packet spans several short ones.",
		"node",
	)
	nodeTransmissions = define(counter, "node_transmissions_total", "Packets that a node put on the air.", "node")
	nodeReceptions    = define(counter, "node_receptions_total", "Packets that a node received whole.", "node")
	nodeHeadroom      = define(gauge, "node_stack_headroom_bytes",
		"The least that a board's task has left of its stack.", "node", "task")
)

// scrape sends one session's series.
type scrape struct {
	out     chan<- prometheus.Metric
	session string
}

func (s scrape) put(m series, value float64, labels ...string) {
	s.out <- prometheus.MustNewConstMetric(m.desc, m.kind, value, append([]string{s.session}, labels...)...)
}

func (s scrape) putHistogram(m series, h *histogram) {
	cumulative, below := make(map[float64]uint64, buckets), uint64(0)
	for i, bound := range h.bounds {
		below += h.counts[i]
		cumulative[bound] = below
	}
	s.out <- prometheus.MustNewConstHistogram(m.desc, h.count, h.sum, cumulative, s.session)
}

func (s *Session) collect(metrics chan<- prometheus.Metric) {
	s.mu.Lock()
	f := s.figures
	f.nodes = slices.Clone(f.nodes)
	s.mu.Unlock()
	// The state is read last, so that no more is delivered than expected.
	state, out := s.state(), scrape{metrics, s.id}

	out.put(sessionInfo, 1, s.info...)
	out.put(simulated, state.Now.Seconds())
	out.put(lag, state.Lag.Seconds())
	out.put(recordingFailed, number(state.RecordingFailed))
	out.put(failures, float64(f.failures))
	out.put(faults, float64(f.faults))
	out.put(relays, float64(f.relays))
	for outcome, n := range f.outcomes {
		out.put(receptions, float64(n), engine.Outcome(outcome).String())
	}
	out.put(sent, float64(f.sent))
	out.put(delivered, float64(f.latency.count))
	out.put(expected, float64(state.Expected))
	out.put(outside, float64(f.outside))
	out.put(discarded, float64(f.discarded))
	out.put(acked, float64(f.acked))
	out.put(acksExpected, float64(state.AcksExpected))
	out.putHistogram(latency, &f.latency)
	out.putHistogram(hops, &f.hops)
	out.putTotals(f.nodes, state.Now)
	out.putBusiest(f.nodes, state.Headroom)
}

func (s scrape) putTotals(nodes []node, now time.Duration) {
	var sum node
	var present, clients float64
	var mostAirtime, mostBusy time.Duration
	for _, n := range nodes {
		sum.airtime, sum.transmissions, sum.restarts = sum.airtime+n.airtime, sum.transmissions+n.transmissions, sum.restarts+n.restarts
		present, clients = present+number(!n.removed), clients+number(n.attached)
		mostAirtime, mostBusy, now = max(mostAirtime, n.airtime), max(mostBusy, n.busy.total), max(now, n.busy.end)
	}
	s.put(nodeCount, present)
	s.put(attached, clients)
	s.put(restarts, float64(sum.restarts))
	s.put(airtime, sum.airtime.Seconds())
	s.put(transmissions, float64(sum.transmissions))
	s.put(dutyCycle, float64(mostAirtime)/float64(max(now, 1)))
	s.put(channelUse, float64(mostBusy)/float64(max(now, 1)))
}

// putBusiest reorders nodes. It leaves out those that were removed, whose names others may have taken.
func (s scrape) putBusiest(nodes []node, headroom map[int32]map[string]int) {
	nodes = slices.DeleteFunc(nodes, func(n node) bool { return n.removed })
	slices.SortFunc(nodes, func(a, b node) int {
		if a.airtime != b.airtime {
			return cmp.Compare(b.airtime, a.airtime)
		}
		return cmp.Compare(a.name, b.name)
	})
	for _, n := range nodes[:min(len(nodes), MaxNodes)] {
		s.put(nodeAirtime, n.airtime.Seconds(), n.name)
		s.put(nodeBusy, n.busy.total.Seconds(), n.name)
		s.put(nodeTransmissions, float64(n.transmissions), n.name)
		s.put(nodeReceptions, float64(n.receptions), n.name)
		for task, bytes := range headroom[n.number] {
			s.put(nodeHeadroom, float64(bytes), n.name, task)
		}
	}
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
