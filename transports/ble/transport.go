package ble

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

// namePrefix starts the name that a node is advertised by, unless the request gives one.
const namePrefix = "MSIM-"

// Transport serves a node whose protocol has a GATT service.
var Transport = transports.Transport{Prepare: prepare, CheckMTU: checkMTU}

// AdvertisedName returns the name by which a request's node is found.
func AdvertisedName(r transports.Request) string {
	return cmp.Or(r.GetName(), Fit(namePrefix+r.Device.Name, r.Device.Announcement.Suffix))
}

func prepare(r transports.Request) (transports.Opening, error) {
	d := r.Device
	if d.GATT == nil {
		return transports.Opening{}, apierr.Unsupported.Errorf(
			"%s has a text console, which no app reaches over BLE; serve it over tcp or serial, or serve a companion",
			d.Name)
	}
	options := Options{
		Name:    AdvertisedName(r),
		Adapter: r.GetAdapter(),
		Pairing: r.GetPairing(),
		Battery: d.Battery,
		Profile: *d.GATT,
		Framing: d.Framing,
		Dir:     filepath.Join(r.Dir, ".bluetooth"),
	}
	if options.Pairing == "" && d.GATT.Bonds {
		options.Pairing = "passkey"
	}
	open := func(h transports.Handler) (transports.Endpoint, error) {
		peripheral, err := Serve(context.Background(), options, h)
		if err != nil {
			return nil, err // not a nil pointer in an interface
		}
		return peripheral, nil
	}
	return transports.Opening{Open: open, Reuses: true}, nil
}

func checkMTU(d transports.Device) error {
	if d.GATT != nil && d.GATT.Doorbell != "" {
		return apierr.Unsupported.Errorf("%s apps read each frame in as many packets as it takes, "+
			"so a small MTU would cut nothing; try the bandwidth fault", d.Protocol)
	}
	return nil
}
