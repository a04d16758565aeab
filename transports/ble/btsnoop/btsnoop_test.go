package btsnoop

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var start = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)

// conversation is a scan, a connection, an MTU exchange and a notification, a second apart.
var conversation = []struct {
	uart    byte
	monitor uint32
	hex     string
	name    string
}{
	{1, 2, "0c20020100", "le_set_scan_enable"},
	{4, 3, "3e1301002a00000066554433221128000000c80000", "le_connection_complete"},
	{2, 4, "2a00070003000400020502", "att_exchange_mtu_request"},
	{2, 5, "2a20070003000400" + "03b900", "att_exchange_mtu_response"},
	{2, 5, "2a20090005000400" + "1b10006869", "att_notification"},
	{2, 5, "2a1002006869", "acl_continuation"},
	{1, 2, "01fc00", "command_0xfc01"},
}

func capture(link uint32) []byte {
	be := binary.BigEndian
	file := be.AppendUint32(be.AppendUint32([]byte(magic), 1), link)
	for i, p := range conversation {
		data, _ := hex.DecodeString(p.hex)
		flags := p.monitor & 1
		if p.uart != 2 {
			flags |= 2
		}
		switch link {
		case linkUART:
			data = append([]byte{p.uart}, data...)
		case linkMonitor:
			flags = 1<<16 | p.monitor
		}
		for _, field := range []uint32{uint32(len(data)), uint32(len(data)), flags, 0} {
			file = be.AppendUint32(file, field)
		}
		file = append(be.AppendUint64(file, uint64(start.Add(time.Duration(i)*time.Second).UnixMicro()+unixEpoch)), data...)
	}
	return file
}

func save(t *testing.T, data []byte, mode os.FileMode, name string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachDataLinkGivesTheSameSummary(t *testing.T) {
	for _, link := range []uint32{linkHCI, linkUART, linkMonitor} {
		sum, err := summarize(bytes.NewReader(capture(link)), &pb.BleReadCaptureRequest{Max: 100})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(sum.Total, sum.Kinds, sum.Peers, sum.Mtu, sum.Duration.AsDuration(), sum.Truncated); got != "7 map[acl:4 command:2 event:1] [11:22:33:44:55:66] 185 6s false" {
			t.Errorf("link %d: %s", link, got)
		}
		for i, want := range conversation {
			if p := sum.Packets[i]; p.Name != want.name || p.Hex != want.hex || p.Sent != (want.monitor%2 == 0) {
				t.Errorf("link %d: got %v, want %s", link, p, want.name)
			}
		}
	}
}

func TestWiresharkReadsTheSameTimesPeerAndNotification(t *testing.T) {
	path := save(t, capture(linkMonitor), 0o600, "capture")
	sum, err := Read(t.Context(), &pb.BleReadCaptureRequest{Path: path, Adapter: "hci1", Skip: 4, Max: 1})
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "tshark"), "-r", path, "-Y", "btatt.opcode == 0x1b", "-T", "fields",
		"-e", "frame.number", "-e", "frame.time_epoch", "-e", "bthci_acl.src.bd_addr").Output()
	p := sum.Packets[0]
	if want := fmt.Sprintf("%d\t%d.000000000\t%s\n", p.Number, p.Time.Seconds, sum.Peers[0]); err != nil || string(out) != want {
		t.Errorf("tshark says %q, %v; want %q", out, err, want)
	}
}

func TestACutFileKeepsItsWholePacketsAndOtherFaultsAreNamed(t *testing.T) {
	whole := capture(linkMonitor)
	if sum, err := summarize(bytes.NewReader(whole[:len(whole)-3]), &pb.BleReadCaptureRequest{}); err != nil || sum.Total != 6 || !sum.Truncated {
		t.Errorf("a cut file: %v, %v", sum, err)
	}
	for want, data := range map[string][]byte{
		"does not start as a btsnoop": []byte("\x0a\x0d\x0d\x0a is how pcapng starts"),
		"data link is 1003":           capture(1003),
		"damaged at byte 16":          append(whole[:fileHeader:fileHeader], bytes.Repeat([]byte{0xff}, 40)...),
	} {
		_, err := Read(t.Context(), &pb.BleReadCaptureRequest{Path: save(t, data, 0o600, "capture")})
		if !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestACaptureOverwritesNothingAndNamesBtmonsMissingRight(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("captures are refused here")
	}
	btmon := save(t, []byte("#!/bin/sh\necho 'Failed to bind channel: Operation not permitted' >&2; exit 1\n"), 0o700, "btmon")
	t.Setenv("PATH", filepath.Dir(btmon))
	if _, err := Start(t.Context(), btmon); !errors.Is(err, apierr.InUse) {
		t.Errorf("onto a file that exists: %v", err)
	}
	path := filepath.Join(t.TempDir(), "capture")
	_, err := Start(t.Context(), path)
	if _, left := os.Stat(path); !errors.Is(err, apierr.Denied) || !strings.Contains(err.Error(), "setcap cap_net_raw+ep "+btmon) || left == nil {
		t.Errorf("got %v, and of the file: %v", err, left)
	}
}

func FuzzSummarize(f *testing.F) {
	for _, link := range []uint32{linkHCI, linkUART, linkMonitor} {
		f.Add(capture(link))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		sum, err := summarize(bytes.NewReader(data), &pb.BleReadCaptureRequest{Max: 10})
		if err != nil {
			return
		}
		var named uint64
		for _, count := range sum.Names {
			named += count
		}
		if _, err := proto.Marshal(sum); err != nil || named != sum.Total || sum.Duration.CheckValid() != nil {
			t.Fatalf("%v: %v", sum, err)
		}
	})
}

// BenchmarkSummarize reads a capture of 700,000 packets.
func BenchmarkSummarize(b *testing.B) {
	one := capture(linkMonitor)
	file := slices.Concat(one[:fileHeader], bytes.Repeat(one[fileHeader:], 100_000))
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := summarize(bytes.NewReader(file), &pb.BleReadCaptureRequest{}); err != nil {
			b.Fatal(err)
		}
	}
}
