package record

import (
	"bufio"
	"bytes"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func exportTo(t *testing.T, out io.Writer, r *Recording, req *pb.ExportRequest) {
	equal(t, "export", r.Export(t.Context(), req, func(res *pb.ExportResponse) error { return errOf(out.Write(res.Data)) }), nil)
}

func TestJSONLHasAHeaderAndARecordOnEachLine(t *testing.T) {
	s := newScene(t, nil, "")
	playJourney(s)
	s.log(bob, "two\nlines")
	s.chatter(3000) // more than one part
	var out bytes.Buffer
	exportTo(t, &out, s.Recording, nil)
	lines := bytes.Split(bytes.TrimSuffix(out.Bytes(), []byte("\n")), []byte("\n"))
	equal(t, "lines", len(lines), 1+9+3000)
	header, packet, log := &pb.ExportHeader{}, &pb.Record{}, &pb.Record{}
	equal(t, "header", codec.Unmarshal(lines[0], header), nil)
	equal(t, "packet", codec.Unmarshal(lines[2], packet), nil)
	equal(t, "log", codec.Unmarshal(lines[9], log), nil)
	equal(t, "format", header.Recording.Format, Format)
	equal(t, "receptions", len(packet.Packet.Receptions), 2)
	equal(t, "text", log.Log.Text, "two\nlines")
}

func TestTsharkReadsALiveCapture(t *testing.T) {
	t.Parallel()
	tshark := exec.CommandContext(t.Context(), testenv.Tool(t, "tshark"), "-l", "-r", "-", "-T", "fields")
	for field := range strings.FieldsSeq(`frame.time_epoch loratap.channel.frequency loratap.channel.bandwidth loratap.channel.sf
		loratap.rssi.packet loratap.rssi.snr loratap.syncword data.data frame.comment _ws.malformed`) {
		tshark.Args = append(tshark.Args, "-e", field)
	}
	in, lines := must(tshark.StdinPipe()), bufio.NewScanner(must(tshark.StdoutPipe()))
	equal(t, "start", tshark.Start(), nil)
	s := newScene(t, nil, "")
	s.send(alice, "text||hi", engine.Reception{Station: bob, RSSI: -121, SNR: -1.5})
	s.log(bob, "not a packet")
	go func() {
		defer in.Close()
		exportTo(t, in, s.Recording, &pb.ExportRequest{Format: pb.ExportFormat_EXPORT_FORMAT_PCAPNG, Follow: true, Node: "Bob"})
	}()
	lines.Scan()
	equal(t, "what Bob heard", lines.Text(), "1788220801.000000000\t869618000\t2\t8\t18\t250\t0x12\t746578747c7c6869\t"+
		`Alice: text flood: "hi"; received 1, lost 0; 250 kHz; -121.0 dBm, SNR -1.5 dB`+"\t")
	s.send(bob, "ack")
	s.Close(nil)
	lines.Scan()
	equal(t, "what Bob sent later", lines.Text(), "1788220802.000000000\t869618000\t2\t8\t255\t0\t0x12\t61636b\tBob: ack flood; received 0, lost 0; 250 kHz\t")
	equal(t, "more", lines.Scan(), false)
	equal(t, "tshark", tshark.Wait(), nil)
}
