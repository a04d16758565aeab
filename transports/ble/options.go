package ble

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

// Options say what to serve, and how.
type Options struct {
	// Name is advertised, cut to MaxName bytes.
	Name string
	// Adapter is a name such as hci0. By default it is the first that is free.
	Adapter string
	// Pairing is "off" (the default), "just_works", "numeric" or "passkey".
	Pairing string
	// Battery is the level in percent, until Set changes it. Without one there is no Battery Service.
	Battery *uint8
	Profile transports.GATT
	Framing transports.Framing
	// Dir holds the locks on adapters, and their settings until those have been put back.
	Dir string
}

// MaxName is how many bytes of a name fit in a scan response.
const MaxName = 29

// Fit cuts a name between two characters so that it fits with a suffix, and adds the suffix.
func Fit(name, suffix string) string {
	end := min(len(name), MaxName-len(suffix))
	for end > 0 && end < len(name) && !utf8.RuneStart(name[end]) {
		end--
	}
	return strings.TrimSpace(name[:end]) + suffix // BlueZ trims the names that it hears
}

// pairing is one way of pairing: what the agent claims to have, and the prefix of the flags that demand it.
type pairing struct{ capability, demand string }

var pairings = map[string]pairing{
	"off":        {},
	"just_works": {"NoInputNoOutput", "encrypt-"},
	"numeric":    {"DisplayYesNo", "encrypt-authenticated-"},
	"passkey":    {"DisplayOnly", "encrypt-authenticated-"},
}

func (o *Options) check() (pairing, error) {
	if !utf8.ValidString(o.Name) || strings.ContainsFunc(o.Name, unicode.IsControl) || strings.TrimSpace(o.Name) == "" {
		return pairing{}, apierr.Invalid.Errorf("%q cannot be advertised; give a name of printable characters", o.Name)
	}
	o.Name = Fit(strings.TrimSpace(o.Name), "")
	p, ok := pairings[strings.ReplaceAll(strings.ToLower(cmp.Or(o.Pairing, "off")), "-", "_")]
	if !ok {
		return p, apierr.Invalid.Errorf(
			"%q is not a way of pairing; use one of %s",
			o.Pairing,
			strings.Join(slices.Sorted(maps.Keys(pairings)), ", "),
		)
	}
	return p, nil
}
