package central

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
	"github.com/meshbenchd/meshbench/transports/ble/btsnoop"
)

// leastMTU is the smallest that passes: what MeshCore's firmware asks for on an ESP32.
const leastMTU = 176

// skipped is why a step was not tried.
type skipped string

func (s skipped) Error() string { return string(s) }

// check is one run of the suite.
type check struct {
	*Central
	req      *pb.BleCheckRequest
	profiles map[string]transports.GATT

	view    *view
	known   []string // the addresses that the adapter knew at the start
	peer    *peer
	before  *pb.BleDevice
	profile transports.GATT
	capture *btsnoop.Capture
	greeted bool
}

// step is one row of the table. Once a vital step has failed, only those that always run are tried.
type step struct {
	phase, name   string
	run           func(context.Context) (detail string, err error)
	vital, always bool
}

// Check implements Host.BleCheck, for a device with one of the profiles, which are given by their protocols' names.
func (c *Central) Check(
	ctx context.Context,
	req *pb.BleCheckRequest,
	profiles map[string]transports.GATT,
) (*pb.BleCheckResponse, error) {
	v, err := c.look(ctx, req.Adapter)
	if err = cmp.Or(checkPasskey(req.GetPasskey()), err); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "meshbench-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	k := &check{Central: c, req: req, profiles: profiles, view: v}
	result := &pb.BleCheckResponse{Device: req.Device, Findings: run(ctx, []step{
		{phase: "adapter", name: "powered", run: k.powered, vital: true},
		{phase: "adapter", name: "settings", run: k.settings},
		{
			phase: "discovery",
			name:  "start capture",
			run:   func(ctx context.Context) (string, error) { return k.record(ctx, dir) },
		},
		{phase: "discovery", name: "scan", run: k.scan, vital: true},
		{phase: "link", name: "connect", run: k.connect, vital: true},
		{phase: "link", name: "pair", run: k.pair, vital: true},
		{phase: "gatt", name: "services", run: k.services, vital: true},
		{phase: "gatt", name: "mtu", run: k.mtu},
		{phase: "gatt", name: "battery", run: k.battery},
		{phase: "gatt", name: "write and notify", run: k.greet},
		{phase: "device", name: "trust", run: k.trust},
		{phase: "device", name: "disconnect", run: k.disconnect},
		{phase: "device", name: "block", run: k.block},
		{phase: "cleanup", name: "parse capture", run: k.parse, always: true},
		{phase: "cleanup", name: "restore", run: k.restore, always: true},
	})}
	result.Passed = !slices.ContainsFunc(
		result.Findings,
		func(f *pb.Finding) bool { return f.Verdict == pb.Verdict_VERDICT_FAIL },
	)
	return result, ctx.Err()
}

func run(ctx context.Context, steps []step) (findings []*pb.Finding) {
	var stopped error
	for _, s := range steps {
		f, start := &pb.Finding{Group: s.phase, Name: s.name, Verdict: pb.Verdict_VERDICT_PASS}, time.Now()
		err := stopped
		if s.always {
			f.Detail, err = s.run(context.WithoutCancel(ctx))
		} else if stopped == nil {
			f.Detail, err = s.run(ctx)
		}
		if _, skip := errors.AsType[skipped](err); skip {
			f.Verdict, f.Detail = pb.Verdict_VERDICT_SKIP, err.Error()
		} else if err != nil {
			f.Verdict, f.Detail = pb.Verdict_VERDICT_FAIL, err.Error()
			if s.vital {
				stopped = skipped(s.name + " failed")
			}
		}
		f.Took = durationpb.New(time.Since(start).Round(time.Millisecond))
		findings = append(findings, f)
	}
	return findings
}

func (k *check) powered(context.Context) (string, error) {
	for _, d := range k.view.describeDevices(k.view.devices("")).Devices {
		k.known = append(k.known, d.Address)
	}
	a := k.view.describeAdapter(k.view.adapter)
	return a.Name + " " + a.Address, k.view.all.Powered(k.view.adapter)
}

// try gives a property a value, reads it back, and then gives it the old one.
func (k *check) try(ctx context.Context, device bool, name string, value, old any) error {
	v, path, iface := k.view, k.view.adapter, bluez.Adapter
	if device {
		path, iface = k.peer.path, bluez.Device
	}
	err := cmp.Or(v.Set(ctx, path, iface, name, value), v.refresh(ctx))
	if got := v.all[path][iface][name].Value(); err == nil && got != value {
		err = fmt.Errorf("%s was set to %v, and reads %v", name, value, got)
	}
	return cmp.Or(err, v.Set(context.WithoutCancel(ctx), path, iface, name, old))
}

func (k *check) settings(ctx context.Context) (string, error) {
	a := k.view.describeAdapter(k.view.adapter)
	return "alias, pairable and discoverable were changed and put back", cmp.Or(
		k.try(ctx, false, "Alias", "meshbench check", bluez.OwnAlias(k.view.all[k.view.adapter][bluez.Adapter])),
		k.try(ctx, false, "Pairable", !a.Pairable, a.Pairable),
		k.try(ctx, false, "Discoverable", !a.Discoverable, a.Discoverable))
}

func (k *check) record(ctx context.Context, dir string) (_ string, err error) {
	if k.capture, err = btsnoop.Start(ctx, filepath.Join(dir, "check.btsnoop")); err != nil {
		return "", skipped(err.Error()) // the device is not to blame
	}
	return "btmon is running", nil
}

func (k *check) scan(ctx context.Context) (string, error) {
	p, err := k.find(ctx, &pb.BleConnectRequest{Adapter: bluez.Base(k.view.adapter), Device: k.req.Device})
	if err != nil {
		return "", err
	}
	k.peer, k.before = p, p.state()
	if k.before.Connected {
		return "", skipped(k.before.Address + " is connected already")
	}
	return k.before.Address, nil
}

func (k *check) connect(ctx context.Context) (string, error) {
	err := k.peer.connect(ctx)
	return k.peer.state().Name, err
}

func (k *check) pair(ctx context.Context) (string, error) {
	switch {
	case k.before.Paired:
		return "", skipped("it is paired already")
	case !k.req.Pair && k.req.Passkey == nil:
		return "", skipped("not asked for")
	}
	err := k.peer.pair(ctx, k.req.Passkey)
	if err == nil && !k.peer.state().Paired {
		err = errors.New("pairing ended without keys")
	}
	return "paired", err
}

func (k *check) services(context.Context) (string, error) {
	for name, profile := range k.profiles {
		if _, err := k.peer.characteristic(profile.ToNode, "write"); err == nil {
			k.profile = profile
			_, err := k.peer.characteristic(cmp.Or(profile.Doorbell, profile.FromNode), "notify")
			return name + " " + profile.Service, err
		}
	}
	return "", fmt.Errorf("it has no mesh radio's service, only %v", k.peer.state().Services)
}

func (k *check) mtu(context.Context) (string, error) {
	path, err := k.peer.characteristic(k.profile.ToNode, "write")
	mtu := k.peer.describeCharacteristic(path).Mtu
	switch {
	case err == nil && mtu == 0:
		err = skipped("this BlueZ does not tell")
	case err == nil && mtu < leastMTU && k.profile.Doorbell == "":
		err = fmt.Errorf("%d, which cuts long frames; see ExchangeMTU in /etc/bluetooth/main.conf", mtu)
	}
	return fmt.Sprint(mtu), err
}

func (k *check) battery(ctx context.Context) (string, error) {
	percent, err := k.peer.battery(ctx)
	if errors.Is(err, apierr.NotFound) {
		err = skipped(err.Error())
	}
	return fmt.Sprintf("%d%%", percent), err
}

func (k *check) greet(ctx context.Context) (string, error) {
	s, err := k.peer.subscribe(ctx, cmp.Or(k.profile.Doorbell, k.profile.FromNode))
	if err != nil {
		return "", err
	}
	defer s.bus.Close()
	if err := k.peer.write(ctx, k.profile.ToNode, k.profile.Greeting, false); err != nil {
		return "", err
	}
	for end := time.Now().Add(findTime); time.Now().Before(end) && s.life.Err() == nil && ctx.Err() == nil; {
		reply, _ := s.next(ctx, time.Second)
		if k.profile.Doorbell != "" { // firmware does not ring for every frame
			if reply, err = k.peer.read(ctx, k.profile.FromNode); err != nil {
				return "", err
			}
		}
		k.greeted = len(reply) > 0
		if k.greeted {
			return fmt.Sprintf("%x was answered with %.16x", k.profile.Greeting, reply), nil
		}
	}
	return "", fmt.Errorf("%x got no answer; if the radio wants pairing, ask for that", k.profile.Greeting)
}

func (k *check) trust(ctx context.Context) (string, error) {
	return "changed and put back", k.try(ctx, true, "Trusted", !k.before.Trusted, k.before.Trusted)
}

func (k *check) disconnect(ctx context.Context) (string, error) {
	if k.before.Connected {
		return "", skipped("the connection was there before")
	}
	err := k.peer.disconnect(ctx)
	if err == nil && k.peer.state().Connected {
		err = errors.New("it is still connected")
	}
	return "disconnected", err
}

func (k *check) block(ctx context.Context) (string, error) {
	if k.before.Connected {
		return "", skipped("it would end the connection that was there before")
	}
	return "changed and put back", k.try(ctx, true, "Blocked", true, false)
}

func (k *check) parse(ctx context.Context) (string, error) {
	if k.capture == nil {
		return "", skipped("nothing was captured")
	}
	if err := k.capture.Stop(); err != nil {
		return "", err
	}
	sum, err := btsnoop.Read(ctx, &pb.BleReadCaptureRequest{Path: k.capture.Path, Adapter: bluez.Base(k.view.adapter)})
	if err != nil {
		return "", err
	}
	if k.greeted && sum.Names["att_write_request"] == 0 {
		err = errors.New("the write is not in the capture")
	}
	return fmt.Sprintf("%d packets, %d of them data", sum.Total, sum.Kinds["acl"]), err
}

// restore leaves the device as it was found: unknown, unpaired or unconnected.
func (k *check) restore(ctx context.Context) (string, error) {
	if k.peer == nil {
		return "", skipped("nothing was changed")
	}
	if err := k.peer.refresh(ctx); err != nil {
		return "", err
	}
	switch now := k.peer.state(); {
	case k.before.Connected, now.Address == "":
	case !slices.Contains(k.known, now.Address), now.Paired && !k.before.Paired:
		return "the device is forgotten", k.peer.forget(ctx)
	case now.Connected:
		return "disconnected", k.peer.disconnect(ctx)
	}
	return "nothing was left to put back", nil
}
