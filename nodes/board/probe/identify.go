package probe

import (
	"regexp"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/board"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/library"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	release = regexp.MustCompile(`v\d{1,3}\.\d{1,3}\.\d{1,3}`)
	version = regexp.MustCompile(`(` + release.String() + `[\w.+-]{0,20})\x00`)
)

// identify tells an image by the texts in it, since files get renamed.
func identify(content []byte) (*library.Report, error) {
	img, err := image.Parse(content)
	if err != nil {
		return nil, err
	}
	role, err := roleOf(img)
	if err != nil {
		return nil, err
	}
	b := board.Of(img)
	if b == nil {
		return nil, image.Unsupported("is for a board that is not emulated; these are: " + strings.Join(boardNames(), ", "))
	}
	report := &library.Report{Role: role, Board: b.Name}
	if parts := version.FindSubmatch(img.Data); parts != nil {
		report.Firmware = string(parts[1])
	}
	return report, nil
}

func roleOf(img *image.Image) (pb.Role, error) {
	const bluetoothName, contactsFile = "MeshCore-", "/contacts3"
	switch {
	case img.Has("Repeater ID: "):
		return pb.Role_ROLE_REPEATER, nil
	case img.Has("Room ID: "):
		return pb.Role_ROLE_ROOM, nil
	case img.Has(contactsFile) && img.Has(bluetoothName):
		return 0, image.Unsupported("is a BLE companion, which needs Nordic's Bluetooth stack; " +
			"take companion_radio_usb, which the bench can serve over BLE")
	case img.Has(contactsFile):
		return pb.Role_ROLE_COMPANION, nil
	case img.Has("meshtastic.org"):
		return 0, image.Unsupported("is Meshtastic's, which does not run on an emulated board; use meshtasticd")
	}
	return 0, image.Unsupported("is not MeshCore's repeater, room server or USB companion")
}

