package record

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// linkTypeLoRaTap is LINKTYPE_LORATAP in tcpdump.org's list.
const linkTypeLoRaTap = 270

// startPcapng writes a capture's header. Packets are stamped with the simulated date at which they ended.
func startPcapng(out io.Writer, w *window) (rowWriter, error) {
	origin := w.Origin()
	epoch, err := time.Parse(time.RFC3339, origin.GetFixture().GetEpoch())
	if err != nil {
		epoch = w.started
	}
	date := w.dating(epoch)
	about := fmt.Sprintf(
		"Session %s of fixture %.200s, seed %d, on %.200s.",
		w.ID(),
		origin.GetFixture().GetName(),
		origin.GetFixture().GetSeed(),
		origin.GetFirmware(),
	)
	if w.trimmed() {
		about += fmt.Sprintf(" Records up to %s were trimmed.", text.Seconds(w.kept.at))
	}
	if damage := w.damage(); len(damage) > 0 {
		about += " The recording is damaged: " + strings.Join(damage, "; ") + "."
	}
	capture, err := pcapgo.NewNgWriterInterface(
		out,
		pcapgo.NgInterface{Name: "meshbench", Description: "Simulated LoRa", LinkType: linkTypeLoRaTap},
		pcapgo.NgWriterOptions{
			SectionInfo: pcapgo.NgSectionInfo{Application: "meshbench " + origin.GetVersion(), Comment: text.Printable(about)},
		},
	)
	if err != nil {
		return nil, err
	}
	return func(f *filter, r *row) error {
		p, radio := f.view.packet(r, true), r.radio()
		comment := fmt.Sprintf(
			"%s: %s; received %d, lost %d; %g kHz",
			text.Printable(p.Node),
			text.Summary(p),
			p.Received,
			p.Lost,
			p.BandwidthKhz,
		)
		got, heard := receptionAt(r, f.nodes, engine.Received)
		if heard {
			comment += fmt.Sprintf("; %.1f dBm, SNR %.1f dB", got.rssi(), got.snr())
		}
		data := append(loRaTap(radio, got, heard), r.data()...)
		info := gopacket.CaptureInfo{Timestamp: date.at(r.at()), CaptureLength: len(data), Length: len(data)}
		// An option's length has 16 bits.
		if err := capture.WritePacketWithOptions(
			info,
			data,
			pcapgo.NgPacketOptions{Comments: []string{fmt.Sprintf("%.4000s", comment)}},
		); err != nil {
			return err
		}
		return capture.Flush()
	}, capture.Flush()
}

// loRaTap returns a version 0 header. It gives the signal only if one receiver's was asked for.
func loRaTap(radio *pb.StoredRadio, got reception, heard bool) []byte {
	const (
		length    = 15
		step      = 125 * rf.Hz(1000) // of the bandwidth, so narrower ones read as 0
		noSignal  = 255
		lowestDBm = -139
	)
	rssi, snr := byte(noSignal), int8(0)
	if heard {
		clamp := func(v, least, most float64) float64 { return min(max(math.Round(v), least), most) }
		// LoRaTap's own text has a packet's RSSI in quarters of a dB where the SNR is negative. Wireshark reads whole dB always.
		rssi, snr = byte(clamp(got.rssi()-lowestDBm, 0, noSignal-1)), int8(clamp(4*got.snr(), math.MinInt8, math.MaxInt8))
	}
	header := binary.BigEndian.AppendUint32([]byte{0, 0, 0, length}, uint32(radio.FreqHz))
	return append(
		header,
		byte(rf.Hz(radio.BandwidthHz)/step),
		byte(radio.SpreadingFactor),
		rssi,
		rssi,
		rssi,
		byte(snr),
		byte(radio.SyncWord),
	)
}
