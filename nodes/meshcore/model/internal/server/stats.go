package server

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func (s *server) coreStats(input) string {
	return fmt.Sprintf(`{"battery_mv":%d,"uptime_secs":%d,"errors":%d,"queue_len":%d}`,
		s.BatteryMV(), s.Now()/core.Second, s.Stats.Errors, s.Queued())
}

func (s *server) radioStats(input) string {
	return fmt.Sprintf(`{"noise_floor":%d,"last_rssi":%d,"last_snr":%.2f,"tx_air_secs":%d,"rx_air_secs":%d}`,
		s.NoiseFloor(), s.RSSI(), float64(s.SNR())/4, s.Stats.SendTime/core.Second, s.Stats.ReceiveTime/core.Second)
}

func (s *server) packetStats(input) string {
	n := &s.Stats
	return fmt.Sprintf(`{"recv":%d,"sent":%d,"flood_tx":%d,"direct_tx":%d,"flood_rx":%d,"direct_rx":%d,"recv_errors":%d}`,
		n.Received, n.Sent, n.SentFlood, n.SentDirect, n.ReceivedFlood, n.ReceivedDirect, n.Damaged)
}

// clearStats does nothing on a sensor, whose firmware only says that it does. The same goes for startLog.
func (s *server) clearStats() {
	if s.sensor == nil {
		s.Stats.Clear()
	}
}

const (
	logFile core.File[[]byte] = "packet_log"
	// maxLog is about what a small board's flash holds. Later lines are lost.
	maxLog = 28 << 10
)

// packetLog is a core.Tap that writes a line to flash for each packet.
type packetLog struct{ *server }

func (s *server) startLog() {
	if s.sensor == nil {
		s.Tap = packetLog{s}
	}
}

func (s *server) printLog() {
	lines, _ := logFile.Load(s.Node)
	s.console.print(string(lines))
}

// Heard implements core.Tap.
func (l packetLog) Heard(data []byte, p *mc.Parsed) {
	if p != nil {
		l.add(
			"RX",
			p,
			len(data),
			fmt.Sprintf(" SNR=%d RSSI=%d score=%d", l.SNR()/4, l.RSSI(), int(float32(l.Score(len(data))*1000))),
		)
	}
}

// Sent implements core.Tap. The size leaves out the transport codes.
func (l packetLog) Sent(p *mc.Parsed) { l.add("TX", p, 2+len(p.Path.Hashes)+len(p.Payload), "") }

func (l packetLog) add(direction string, p *mc.Parsed, size int, signal string) {
	lines, _ := logFile.Load(l.Node)
	if len(lines) >= maxLog {
		return
	}
	lines = fmt.Appendf(
		lines,
		"%s: %s, len=%d (type=%d, route=%c, payload_len=%d)%s",
		l.date().
			Format("15:04:05 - 2/1/2006 U"),
		direction,
		size,
		p.Type,
		"DF"[core.Flag(p.Route.Flood())],
		len(p.Payload),
		signal,
	)
	if slices.Contains([]mc.Type{mc.TypeRequest, mc.TypeResponse, mc.TypeText, mc.TypePath}, p.Type) {
		hashes := mc.NewReader(p.Payload).Bytes(2)
		lines = fmt.Appendf(lines, " [%02X -> %02X]", hashes[1], hashes[0])
	}
	logFile.Save(l.Node, append(lines, '\n'))
}
