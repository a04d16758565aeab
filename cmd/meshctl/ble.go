package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// bleCall is one run of a `meshctl ble` command.
type bleCall struct {
	*cli.Command
	host pb.HostClient
	// The adapter's flag, and the first two arguments.
	adapter, device, characteristic string
}

func bleCommand() *cli.Command {
	passkey := func() cli.Flag { return &cli.StringFlag{Name: "passkey", Usage: "the radio's `PIN`"} }
	toggle := func(name, usage string) cli.Flag {
		return &cli.BoolFlag{Name: name, HideDefault: true, Usage: usage + "; --" + name + "=false undoes it"}
	}
	return &cli.Command{
		Name:  "ble",
		Usage: "play the phone's part in Bluetooth LE, against a served node or a real radio",
		Commands: []*cli.Command{
			bleSub(
				"check",
				"[DEVICE]",
				"test a device in phases; by default the node that is served over BLE",
				bleCall.check,
				passkey(),
				&cli.BoolFlag{
					Name:  "pair",
					Usage: "pair too",
				},
				&cli.StringFlag{Name: "junit", TakesFile: true, Usage: "write JUnit XML to `FILE`"},
			),
			bleSub("adapters", "", "list this machine's adapters", bleCall.adapters),
			bleSub(
				"adapter",
				"[HCI]",
				"change an adapter's settings",
				bleCall.setAdapter,
				&cli.StringFlag{Name: "alias", Usage: "the `NAME` that other devices see; empty for the system's own"},
				toggle(
					"powered",
					"switch it on",
				),
				toggle("pairable", "let it pair"),
				toggle("discoverable", "let other devices find it"),
			),
			bleSub("scan", "[DEVICE]", "list the devices that are advertising, or wait for one", bleCall.scan,
				&cli.StringFlag{Name: "for", Value: "5s", Usage: "scan for `DURATION`"}),
			bleSub("devices", "", "list the devices that an adapter knows", bleCall.known),
			bleSub("connect", "DEVICE", "connect to a device, by its name or address", bleCall.connect),
			bleSub("disconnect", "DEVICE", "end the connection", bleCall.disconnect),
			bleSub("pair", "DEVICE", "connect and pair", bleCall.pair, passkey()),
			bleSub("services", "DEVICE", "list a connected device's characteristics", bleCall.services),
			bleSub("read", "DEVICE UUID", "read a characteristic, in hex", bleCall.read),
			bleSub(
				"write",
				"DEVICE UUID HEX",
				"write a characteristic",
				bleCall.write,
				&cli.BoolFlag{Name: "without-response", Usage: "do not wait for the device"},
			),
			bleSub(
				"subscribe",
				"DEVICE UUID",
				"print a characteristic's notifications, in hex",
				bleCall.subscribe,
				&cli.UintFlag{
					Name:        "count",
					HideDefault: true,
					Usage:       "stop after `N`",
				},
				&cli.StringFlag{Name: "for", Usage: "stop after `DURATION`"},
			),
			bleSub("battery", "DEVICE", "read a connected device's battery", bleCall.battery),
			bleSub(
				"trust",
				"DEVICE",
				"let a device connect without asking",
				setDevice(&pb.BleSetDeviceRequest{Trusted: new(true)}),
			),
			bleSub("untrust", "DEVICE", "undo trust", setDevice(&pb.BleSetDeviceRequest{Trusted: new(false)})),
			bleSub("block", "DEVICE", "keep a device from connecting", setDevice(&pb.BleSetDeviceRequest{Blocked: new(true)})),
			bleSub("unblock", "DEVICE", "undo block", setDevice(&pb.BleSetDeviceRequest{Blocked: new(false)})),
			bleSub("forget", "DEVICE", "remove a device and its keys", bleCall.forget),
			captureCommand(),
		},
	}
}

// bleSub is a command that takes the arguments of its usage, of which those in brackets are optional.
func bleSub(name, argsUsage, usage string, do func(bleCall, context.Context) error, flags ...cli.Flag) *cli.Command {
	most := len(strings.Fields(argsUsage))
	if !strings.HasPrefix(name, "adapter") {
		flags = append(
			flags,
			&cli.StringFlag{
				Name:        "adapter",
				DefaultText: "the first that is on and not advertising",
				Usage:       "use the adapter `HCI`",
			},
		)
	}
	return onHost(
		name,
		argsUsage,
		usage,
		most-strings.Count(argsUsage, "["),
		most,
		func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
			return do(bleCall{cmd, wb.Host, cmd.String("adapter"), cmd.Args().Get(0), cmd.Args().Get(1)}, ctx)
		},
		flags...)
}

// given returns a flag's value, or nil if it was left out.
func given[T any](cmd *cli.Command, flag string) *T {
	if !cmd.IsSet(flag) {
		return nil
	}
	return new(cmd.Value(flag).(T))
}

// passkey reads decimal digits, so that a leading zero does not make them octal.
func (c bleCall) passkey() (*uint32, error) {
	if !c.IsSet("passkey") {
		return nil, nil
	}
	n, err := strconv.ParseUint(c.String("passkey"), 10, 32)
	if err != nil {
		return nil, apierr.Invalid.Errorf("--passkey takes up to six digits")
	}
	return new(uint32(n)), nil
}

// print shows a call's reply.
func (c bleCall) print(reply proto.Message, err error) error {
	if err != nil {
		return err
	}
	return show(c.Command, reply, func() {
		switch r := reply.(type) {
		case *pb.BleAdaptersResponse:
			printAdapters(r.GetAdapters()...)
		case *pb.BleAdapter:
			printAdapters(r)
		case *pb.BleDevices:
			printDevices(r.GetDevices()...)
		case *pb.BleDevice:
			printDevices(r)
		case *pb.BleServicesResponse:
			t := newTable("SERVICE", "CHARACTERISTIC", "ALLOWS")
			for _, c := range r.GetCharacteristics() {
				t.row(c.GetService(), c.GetUuid(), strings.Join(c.GetFlags(), " "))
			}
			t.Flush()
		case *pb.BleValue:
			say("%s", r.GetHex())
		case *pb.BleBatteryResponse:
			say("%d%%", r.GetPercent())
		}
	})
}

func joinWords(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func printAdapters(adapters ...*pb.BleAdapter) {
	t := newTable("ADAPTER", "ADDRESS", "ALIAS", "STATE")
	for _, a := range adapters {
		t.row(
			a.GetName(),
			a.GetAddress(),
			a.GetAlias(),
			joinWords(
				wordIf(a.GetPowered(), "on"),
				wordIf(!a.GetPowered(), "off"),
				wordIf(
					a.GetPairable(),
					"pairable",
				),
				wordIf(a.GetDiscoverable(), "discoverable"),
				wordIf(a.GetAdvertising(), "advertising"),
			),
		)
	}
	t.Flush()
}

func printDevices(devices ...*pb.BleDevice) {
	t := newTable("ADDRESS", "NAME", "RSSI", "STATE")
	for _, d := range devices {
		t.row(d.GetAddress(), d.GetName(), wordIf(d.GetRssiDbm() < 0, strconv.Itoa(int(d.GetRssiDbm()))), joinWords(
			wordIf(
				d.GetConnected(),
				"connected",
			),
			wordIf(d.GetPaired(), "paired"),
			wordIf(d.GetTrusted(), "trusted"),
			wordIf(d.GetBlocked(), "blocked"),
		))
	}
	t.Flush()
}

func (c bleCall) adapters(ctx context.Context) error {
	return c.print(c.host.BleAdapters(ctx, &pb.BleAdaptersRequest{}))
}

func (c bleCall) setAdapter(ctx context.Context) error {
	return c.print(c.host.BleSetAdapter(ctx, &pb.BleSetAdapterRequest{
		Adapter: c.Args().First(), Alias: given[string](c.Command, "alias"), Powered: given[bool](c.Command, "powered"),
		Pairable: given[bool](c.Command, "pairable"), Discoverable: given[bool](c.Command, "discoverable"),
	}))
}

func (c bleCall) scan(ctx context.Context) error {
	limit, err := durationOf(c.Command, "for")
	if err != nil {
		return err
	}
	reply, err := c.host.BleScan(
		ctx,
		&pb.BleScanRequest{Adapter: c.adapter, Device: c.device, Duration: durationpb.New(limit)},
	)
	if err := c.print(reply, err); err != nil || c.device == "" || len(reply.GetDevices()) > 0 {
		return err
	}
	remark("%q was not heard in %v", c.device, limit)
	return errCheckFailed
}

func (c bleCall) known(ctx context.Context) error {
	return c.print(c.host.BleKnown(ctx, &pb.BleKnownRequest{Adapter: c.adapter}))
}

func (c bleCall) connect(ctx context.Context) error {
	return c.print(c.host.BleConnect(ctx, &pb.BleConnectRequest{Adapter: c.adapter, Device: c.device}))
}

func (c bleCall) disconnect(ctx context.Context) error {
	return c.print(c.host.BleDisconnect(ctx, &pb.BleDisconnectRequest{Adapter: c.adapter, Device: c.device}))
}

func (c bleCall) pair(ctx context.Context) error {
	passkey, err := c.passkey()
	if err != nil {
		return err
	}
	return c.print(c.host.BlePair(ctx, &pb.BlePairRequest{Adapter: c.adapter, Device: c.device, Passkey: passkey}))
}

func (c bleCall) services(ctx context.Context) error {
	return c.print(c.host.BleServices(ctx, &pb.BleServicesRequest{Adapter: c.adapter, Device: c.device}))
}

func (c bleCall) read(ctx context.Context) error {
	return c.print(
		c.host.BleRead(ctx, &pb.BleReadRequest{Adapter: c.adapter, Device: c.device, Characteristic: c.characteristic}),
	)
}

func (c bleCall) write(ctx context.Context) error {
	return c.print(c.host.BleWrite(ctx, &pb.BleWriteRequest{
		Adapter:         c.adapter,
		Device:          c.device,
		Characteristic:  c.characteristic,
		Hex:             c.Args().Get(2),
		WithoutResponse: c.Bool("without-response"),
	}))
}

func (c bleCall) battery(ctx context.Context) error {
	return c.print(c.host.BleBattery(ctx, &pb.BleBatteryRequest{Adapter: c.adapter, Device: c.device}))
}

func setDevice(req *pb.BleSetDeviceRequest) func(bleCall, context.Context) error {
	return func(c bleCall, ctx context.Context) error {
		req.Adapter, req.Device = c.adapter, c.device
		return c.print(c.host.BleSetDevice(ctx, req))
	}
}

func (c bleCall) forget(ctx context.Context) error {
	return c.print(c.host.BleForget(ctx, &pb.BleForgetRequest{Adapter: c.adapter, Device: c.device}))
}

func (c bleCall) subscribe(ctx context.Context) error {
	limit, err := durationOf(c.Command, "for")
	if err != nil {
		return err
	}
	started, err := c.host.BleSubscribe(
		ctx,
		&pb.BleSubscribeRequest{Adapter: c.adapter, Device: c.device, Characteristic: c.characteristic},
	)
	if err != nil {
		return err
	}
	id := started.GetSubscription()
	defer func() { // it ends with the device too, so a failure does not matter
		_, _ = c.host.BleUnsubscribe(context.WithoutCancel(ctx), &pb.BleUnsubscribeRequest{Subscription: id})
	}()
	remark("subscribed")
	return c.follow(ctx, id, limit)
}

// follow prints a subscription's notifications, a line for each, until --count or the limit, if there is one.
func (c bleCall) follow(ctx context.Context, id string, limit time.Duration) error {
	line, left := "%s", c.Uint("count")
	if c.Bool("json") {
		line = `{"hex":%q}`
	}
	for end := time.Now().Add(limit); limit == 0 || time.Now().Before(end); {
		wait := time.Minute
		if limit > 0 {
			wait = time.Until(end)
		}
		batch, err := c.host.BleNotifications(ctx, &pb.BleNotificationsRequest{Subscription: id, Wait: durationpb.New(wait)})
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		for _, value := range batch.GetValues() {
			say(line, value)
			left--
			if left == 0 {
				return nil
			}
		}
		if batch.GetDropped() > 0 {
			remark("warning: %s came faster than they were printed, and are lost", count(batch.GetDropped(), "notification"))
		}
		if batch.GetEnded() {
			return apierr.Unavailable.Errorf("%q has disconnected", c.device)
		}
	}
	if c.IsSet("count") {
		remark("fewer than %s came in %v", count(uint64(c.Uint("count")), "notification"), limit)
		return errCheckFailed
	}
	return nil
}

func (c bleCall) check(ctx context.Context) error {
	passkey, err := c.passkey()
	if err != nil {
		return err
	}
	reply, err := c.host.BleCheck(
		ctx,
		&pb.BleCheckRequest{Adapter: c.adapter, Device: c.device, Pair: c.Bool("pair"), Passkey: passkey},
	)
	if err != nil {
		return err
	}
	suite := report.Suite{Name: "ble " + reply.GetDevice()}
	for _, f := range reply.GetFindings() {
		suite.Took += f.GetTook().AsDuration()
		suite.Cases = append(suite.Cases, report.Case{
			Name: f.GetGroup() + ": " + f.GetName(), Detail: f.GetDetail(), Took: f.GetTook().AsDuration(),
			Passed: f.GetVerdict() == pb.Verdict_VERDICT_PASS, Skipped: f.GetVerdict() == pb.Verdict_VERDICT_SKIP,
		})
	}
	return conclude(c.Command, reply, reply.GetPassed(), func() { printFindings(reply.GetFindings()) }, suite)
}
