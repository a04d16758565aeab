package probe

import (
	"fmt"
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

// largestFile is twice the UF2 file of a whole flash.
const largestFile = 4 << 20

// read returns the image in a file. An error completes a sentence about it.
func read(path string) (*image.Image, error) {
	content, err := library.ReadFile(path, largestFile)
	if err != nil {
		return nil, fmt.Errorf("cannot be used: %w", err)
	}
	return image.Parse(content)
}

// identify tells an image by the texts in it, since files get renamed.
func identify(img *image.Image) (*library.Report, error) {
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
