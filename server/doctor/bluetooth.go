package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

const mainConf = "/etc/bluetooth/main.conf"

func (r *report) bluetooth(ctx context.Context) {
	bus, err := bluez.Dial(ctx, bluez.Events{})
	if err != nil {
		r.warnOf("bluez", err.Error())
		return
	}
	defer bus.Close()
	all, err := bus.Objects(ctx)
	adapters, none := all.Adapters("")
	if err = cmp.Or(err, none); err != nil {
		r.warnOf("bluez", err.Error())
		return
	}
	for _, adapter := range adapters {
		if err := all.CanAdvertise(adapter); err != nil {
			r.warnOf(bluez.Base(adapter), err.Error())
		} else {
			r.expect(true, bluez.Base(adapter), "it is on, and can serve a node", "")
		}
	}
	r.expect(
		len(adapters) > 1,
		"adapters",
		fmt.Sprintf("%d, and an adapter cannot hear itself", len(adapters)),
		"to check a served node without a phone, plug in a second",
	)
	r.settings(bluez.Get[string](all[adapters[0]][bluez.Adapter], "Modalias"))
}

// settings checks main.conf. Some defaults depend on BlueZ's version, which is in an adapter's modalias.
func (r *report) settings(modalias string) {
	conf, _ := os.ReadFile(filepath.Join(r.Root, mainConf)) // without one, BlueZ has its defaults
	setting := func(key, otherwise string) string {
		if found := regexp.MustCompile(`(?m)^[ \t]*`+key+`[ \t]*=(.*)$`).FindAllSubmatch(conf, -1); found != nil {
			return strings.TrimSpace(string(found[len(found)-1][1]))
		}
		return otherwise
	}
	fix := func(line, section string) string {
		return fmt.Sprintf("put `%s` under [%s] in %s, then run `sudo systemctl restart bluetooth`", line, section, mainConf)
	}

	channels := "1"
	var major, minor int
	if n, _ := fmt.Sscanf(modalias, "usb:v1D6Bp0246d%02X%02X", &major, &minor); n < 2 || major == 5 && minor < 67 {
		channels = "3"
	}
	channels = setting("Channels", channels)
	r.expect(
		channels == "1",
		"GATT channels",
		channels+", and with more than 1 frames overtake each other",
		fix("Channels = 1", "GATT"),
	)

	mtu, _ := strconv.Atoi(setting("ExchangeMTU", "517"))
	r.expect(
		mtu >= bluez.RoomyMTU,
		"MTU",
		fmt.Sprintf("%d, and the longest frames need %d", mtu, bluez.RoomyMTU),
		fix("ExchangeMTU = 517", "GATT"),
	)
}
