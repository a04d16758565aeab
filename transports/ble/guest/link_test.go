//go:build bluez && linux

package guest

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
	"github.com/meshbenchd/meshbench/transports/ble/central"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

const radio, phone = "hci0", "hci1"

func TestMain(m *testing.M) {
	if os.Getenv("MESHBENCH_TEST_BLUETOOTHD_PID") == "" {
		fmt.Println("these tests forget devices and restart bluetoothd, so they run only through .ci/bluez-guest")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got returns a call's result, or ends the test.
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

// eventually is testenv.Eventually at a pace that leaves an emulated processor time to work.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	pace := time.NewTicker(100 * time.Millisecond)
	defer pace.Stop()
	testenv.Eventually(t, what, func() bool { <-pace.C; return holds() })
}

// setUp waits for both adapters, and has them forget each other after the test.
func setUp(t *testing.T) *central.Central {
	c := &central.Central{}
	eventually(t, "two adapters that are on", func() bool {
		list, err := c.BleAdapters(t.Context(), nil)
		return err == nil && len(list.Adapters) == 2 && list.Adapters[0].Powered && list.Adapters[1].Powered
	})
	t.Cleanup(func() {
		ctx := context.Background()
		for _, adapter := range []string{phone, radio} {
			for _, d := range got(c.BleKnown(ctx, &pb.BleKnownRequest{Adapter: adapter}))(t).Devices {
				if t.Failed() {
					t.Log("known:", d)
				}
				_, _ = c.BleForget(ctx, &pb.BleForgetRequest{Adapter: adapter, Device: d.Address}) // an unpaired one goes by itself
			}
		}
		c.Close()
	})
	return c
}

func connected(t *testing.T, c *central.Central) bool {
	known := got(c.BleKnown(t.Context(), &pb.BleKnownRequest{Adapter: phone}))(t).Devices
	return len(known) > 0 && known[0].Connected
}

// notifications waits for a number of them.
func notifications(t *testing.T, take func(context.Context, *pb.BleNotificationsRequest) (*pb.BleNotificationsResponse, error), id string, count int) (values [][]byte) {
	t.Helper()
	for len(values) < count {
		batch := got(take(t.Context(), &pb.BleNotificationsRequest{Subscription: id, Wait: durationpb.New(time.Minute)}))(t)
		if len(batch.Values) == 0 {
			t.Fatalf("only %d of %d notifications came", len(values), count)
		}
		for _, value := range batch.Values {
			values = append(values, got(hex.DecodeString(value))(t))
		}
	}
	return values
}

var echoProfile = transports.GATT{
	Service: "0b0b0001" + bluez.BaseUUID, ToNode: "0b0b0002" + bluez.BaseUUID, FromNode: "0b0b0003" + bluez.BaseUUID, Greeting: []byte("hello"),
}

// serveEcho serves a peripheral that sends every frame back.
func serveEcho(t *testing.T, name, pairing string) (*ble.Peripheral, *transporttest.Log) {
	var p *ble.Peripheral
	log := &transporttest.Log{OnReceived: func(data []byte) { p.Send(data) }}
	o := ble.Options{Name: name, Adapter: radio, Pairing: pairing, Profile: echoProfile, Framing: transporttest.Lines{}, Dir: t.TempDir()}
	p = got(ble.Serve(t.Context(), o, log))(t)
	t.Cleanup(func() { must(t, p.Close()) })
	return p, log
}

func echo(t *testing.T, c *central.Central, name string) {
	t.Helper()
	id := got(c.BleSubscribe(t.Context(), &pb.BleSubscribeRequest{Adapter: phone, Device: name, Characteristic: "0b0b0003"}))(t).Subscription
	got(c.BleWrite(t.Context(), &pb.BleWriteRequest{Adapter: phone, Device: name, Characteristic: "0b0b0002", Hex: "68 69"}))(t)
	if values := notifications(t, c.BleNotifications, id, 1); string(values[0]) != "hi" {
		t.Fatalf("the echo is %q", values)
	}
}

func TestABurstKeepsItsOrderBothWaysAndTheEndpointOutlastsBluetoothd(t *testing.T) {
	c, ctx := setUp(t), t.Context()
	p, log := serveEcho(t, "MSIM-Dùn Phàrlain 📡📡📡📡", "off")
	device := got(c.BleConnect(ctx, &pb.BleConnectRequest{Adapter: phone, Device: "MSIM-Dùn Phàrlain 📡📡"}))(t)
	id := got(c.BleSubscribe(ctx, &pb.BleSubscribeRequest{Adapter: phone, Device: p.Addr(), Characteristic: "0b0b0003"}))(t).Subscription
	log.AwaitComings(t, "+")

	// Written straight to the bus without waiting, as a hurried app does.
	bus := got(bluez.Dial(ctx, bluez.Events{}))(t)
	defer bus.Close()
	all := got(bus.Objects(ctx))(t)
	frame := func(i int) []byte { return fmt.Appendf(nil, "%0176d", i) }
	for _, path := range all.Under("/org/bluez/"+phone, bluez.Characteristic) {
		for i := 0; i < 200 && bluez.Get[string](all[path][bluez.Characteristic], "UUID") == echoProfile.ToNode; i++ {
			bus.Object(bluez.Name, path).Go(bluez.Characteristic+".WriteValue", dbus.FlagNoReplyExpected, nil, frame(i), bluez.Variants(map[string]any{"type": "command"}))
		}
	}
	for i, value := range notifications(t, c.BleNotifications, id, 200) {
		if !bytes.Equal(value, frame(i)) {
			t.Fatalf("notification %d is %q", i, value)
		}
	}

	pid := got(os.ReadFile(os.Getenv("MESHBENCH_TEST_BLUETOOTHD_PID")))(t)
	must(t, syscall.Kill(got(strconv.Atoi(strings.TrimSpace(string(pid))))(t), syscall.SIGTERM))
	log.AwaitWarning(t, "on the air again")
	setUp(t)
	got(c.BleConnect(ctx, &pb.BleConnectRequest{Adapter: phone, Device: device.Address}))(t)
	echo(t, c, p.Addr())
	must(t, p.Close())
	if a := got(c.BleAdapters(ctx, nil))(t).Adapters[0]; !strings.HasPrefix(a.Alias, "BlueZ") || a.Advertising {
		t.Errorf("the adapter is left as %v", a)
	}
}

func TestAWrongPasskeyIsRefusedAndTheShownOnePairs(t *testing.T) {
	c, ctx := setUp(t), t.Context()
	p, log := serveEcho(t, "MSIM-passkey", "passkey")
	request := &pb.BlePairRequest{Adapter: phone, Device: p.Addr(), Passkey: new(uint32(0))}
	if _, err := c.BlePair(ctx, request); !errors.Is(err, apierr.Denied) {
		t.Fatalf("with a wrong passkey: %v", err)
	}
	log.AwaitWarning(t, "type the passkey")
	eventually(t, "the failed link to end", func() bool { return !connected(t, c) })
	request.Passkey = nil
	if device := got(c.BlePair(ctx, request))(t); !device.Paired {
		t.Fatalf("after pairing: %v", device)
	}
	echo(t, c, p.Addr())
}

func TestAPairedPhoneComesBackAfterAResetAndFindsEverythingInItsPlaceAfterAReplug(t *testing.T) {
	c, ctx := setUp(t), t.Context()
	p, log := serveEcho(t, "MSIM-numeric", "numeric")
	got(c.BlePair(ctx, &pb.BlePairRequest{Adapter: phone, Device: p.Addr()}))(t)
	log.AwaitWarning(t, "as the number that")
	echo(t, c, p.Addr())
	p.Reset()
	eventually(t, "the phone to be thrown off", func() bool { return !connected(t, c) })
	got(c.BleConnect(ctx, &pb.BleConnectRequest{Adapter: phone, Device: p.Addr()}))(t)
	echo(t, c, p.Addr())
	log.AwaitComings(t, "+-+")

	bus := got(bluez.Dial(ctx, bluez.Events{}))(t)
	defer bus.Close()
	handles := func() (places string) {
		all := got(bus.Objects(ctx))(t)
		for _, path := range all.Under("/org/bluez/"+phone, bluez.Characteristic) {
			places += fmt.Sprintln(path, all[path][bluez.Characteristic]["UUID"])
		}
		return places
	}
	before := handles()
	must(t, p.Close())
	eventually(t, "the phone to lose the device", func() bool { return !connected(t, c) })
	p, _ = serveEcho(t, "MSIM-numeric", "numeric")
	got(c.BleConnect(ctx, &pb.BleConnectRequest{Adapter: phone, Device: p.Addr()}))(t)
	echo(t, c, p.Addr())
	if after := handles(); after != before {
		t.Errorf("the characteristics have moved from\n%sto\n%s", before, after)
	}
}
