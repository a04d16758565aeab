package driver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The firmware's limits.
const (
	maxRegions        = 32
	maxChannels       = 40
	maxHops           = 64
	minPower          = -9
	usualPower        = 22 // and the most that a companion takes
	maxConsolePower   = 30
	usualFloodAdverts = 8
)

// bandwidths are those that the chip has, in kHz.
var bandwidths = []float64{7.8, 10.4, 15.6, 20.8, 31.25, 41.7, 62.5, 125, 250, 500}

func check(n *pb.Node) error {
	if wire.NodeTypeOf(n.GetRole()) == wire.NodeNone {
		return nil
	}
	for _, part := range []func(*pb.Node) error{checkRadio, checkPower, checkRegions, checkChannels, checkSecrets, checkCommands} {
		if err := part(n); err != nil {
			return apierr.Invalid.Errorf("%w", err)
		}
	}
	return nil
}

func checkRadio(n *pb.Node) error {
	switch r := radioOf(n); {
	case n.GetMeshtastic() != nil:
		return errors.New(
			"it has meshtastic settings, but the protocol is meshcore; remove them, or set `protocol: meshtastic`",
		)
	case r.Freq < rf.MHz(150) || r.Freq > rf.MHz(960):
		return fmt.Errorf("freq_mhz is %g, but the radio tunes from 150 to 960", r.Freq.MHz())
	case !slices.ContainsFunc(bandwidths, func(kHz float64) bool { return rf.KHz(kHz) == r.Bandwidth }):
		return fmt.Errorf("bandwidth_khz is %g, but must be one of %v", r.Bandwidth.KHz(), bandwidths)
	case !r.Valid():
		return fmt.Errorf("the radio is %v, but spreading_factor must be 5 to 12 and coding_rate 5 to 8", r)
	}
	return nil
}

// powerOf returns the transmit power in whole dBm, as the firmware keeps it.
func powerOf(n *pb.Node) int {
	if n.TxPowerDbm == nil {
		return usualPower
	}
	return int(math.Round(n.GetTxPowerDbm()))
}

func checkPower(n *pb.Node) error {
	most := maxConsolePower
	if n.GetRole() == pb.Role_ROLE_COMPANION {
		most = usualPower
	}
	if power := powerOf(n); power < minPower || power > most {
		return fmt.Errorf("tx_power_dbm is %g, but a MeshCore %v takes %d to %d; put an amplifier's gain in antenna_gain_dbi",
			n.GetTxPowerDbm(), wire.NodeTypeOf(n.GetRole()), minPower, most)
	}
	return nil
}

func checkRegions(n *pb.Node) error {
	if n.GetFloodMaxAdvert() > maxHops {
		return fmt.Errorf("flood_max_advert is %d, but the most is %d", n.GetFloodMaxAdvert(), maxHops)
	}
	if len(n.GetRegions()) > 4*maxRegions || len(wire.RegionsOf(n)) > maxRegions {
		return fmt.Errorf("it has more regions than the %d that a node holds, its scope included", maxRegions)
	}
	for _, name := range wire.RegionsOf(n) {
		if err := checkRegion(name); err != nil {
			return err
		}
	}
	return nil
}

func checkRegion(name string) error {
	refused := func(r rune) bool { return r != '-' && (r < '0' || r > '9') && r < 'A' || unicode.IsControl(r) }
	if len(name) > wire.MaxRegionName || strings.ContainsFunc(name, refused) {
		return fmt.Errorf("region %q must be at most %d bytes of letters, digits, `-` and `_`", name, wire.MaxRegionName)
	}
	return nil
}

// channelsOf returns a companion's table: Public, and then the fixture's channels.
func channelsOf(n *pb.Node) ([]wire.Channel, error) {
	table := []wire.Channel{publicChannel}
	for _, given := range n.GetChannels() {
		switch channel, err := parseChannel(given); {
		case err != nil:
			return nil, err
		case channel.Key == wire.PublicChannelKey && strings.EqualFold(channel.Name, wire.PublicChannel):
		case len(table) == maxChannels:
			return nil, fmt.Errorf("it has more channels than the %d that a companion holds, Public included", maxChannels)
		default:
			channel.Slot = byte(len(table))
			table = append(table, channel)
		}
	}
	return table, nil
}

// parseChannel returns a channel without its slot.
func parseChannel(given *pb.Channel) (wire.Channel, error) {
	name := given.GetName()
	key, err := wire.ChannelKeyOf(name, given.GetKey())
	switch {
	case err != nil:
	case name == "" || len(name) > wire.MaxName || strings.ContainsFunc(name, unicode.IsControl):
		err = fmt.Errorf("the name of channel %q must be 1 to %d bytes on one line", name, wire.MaxName)
	case key == wire.ChannelKey{}:
		err = fmt.Errorf("the key of channel %q is all zeros, which marks an empty slot; give it another", name)
	}
	return wire.Channel{Name: name, Key: key}, err
}

var publicChannel = wire.Channel{Name: wire.PublicChannel, Key: wire.PublicChannelKey}

func checkChannels(n *pb.Node) error {
	_, err := channelsOf(n)
	return err
}

func checkSecrets(n *pb.Node) error {
	err := wire.CheckKeyPrefix(n)
	if err == nil && n.GetPrivateKey() != "" {
		_, err = wire.NodeIdentity(0, "", n.GetPrivateKey())
	}
	return cmp.Or(
		err,
		checkPassword("admin_password", n.GetAdminPassword()),
		checkPassword("guest_password", n.GetGuestPassword()),
	)
}

func checkPassword(what, password string) error {
	if len(password) > wire.MaxPassword || strings.ContainsFunc(password, unicode.IsControl) {
		return fmt.Errorf(
			"%s must be at most %d bytes on one line, which is all that a login carries",
			what,
			wire.MaxPassword,
		)
	}
	return nil
}

func checkCommands(n *pb.Node) error {
	for _, line := range n.GetCommands() {
		line, err := oneLine(line, n.GetRole())
		if err == nil && n.GetRole() == pb.Role_ROLE_COMPANION {
			_, _, err = findCommand(line)
		} else if startsWith(bare(line), "region load") {
			err = errors.New(
				"`region load` makes the console read the next lines in another way; build the tree with `region def`",
			)
		}
		if err != nil {
			return fmt.Errorf("commands: %w", err)
		}
	}
	return nil
}

// longestLine returns the most bytes that the console of a role takes before the carriage return.
// One more would leave the firmware's console stuck until a restart.
func longestLine(role pb.Role) int {
	switch role {
	case pb.Role_ROLE_COMPANION:
		return 1024
	case pb.Role_ROLE_ROOM:
		return 150
	default:
		return 158
	}
}

// oneLine returns a console line without its line ending, or why it cannot be typed.
func oneLine(line string, role pb.Role) (string, error) {
	line = strings.TrimRight(line, "\r\n")
	if longest := longestLine(role); len(line) > longest {
		return "", apierr.Invalid.Errorf("the line is %d bytes, but the console takes %d at most", len(line), longest)
	}
	if strings.ContainsAny(line, "\r\n\x00") {
		return "", apierr.Invalid.Errorf("%q has a line break or a NUL in it; type one line at a time", line)
	}
	return line, nil
}
