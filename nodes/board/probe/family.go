// Package probe tells what a board's image of MeshCore is, and gives the library and the sessions its kind of node.
package probe

import (
	"context"
	"regexp"

	"github.com/meshbenchd/meshbench/nodes/board"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/library"
	meshcore "github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Family is MeshCore's images for the nRF52840.
var Family = &library.Family{
	ID: "meshcore-board", Protocol: "meshcore", Backend: Backend,
	Recognises: image.Recognises, Probe: run, ProbeVersion: 2, ReadQuirks: meshcore.ReadQuirks,
	Images: &library.Images{
		Boards:    boardNames(),
		Releases:  "https://api.github.com/repos/meshcore-dev/MeshCore/releases",
		Published: published, In: imagesIn, Label: label,
	},
}

func boardNames() (names []string) {
	for _, b := range board.Boards {
		names = append(names, b.Name)
	}
	return names
}

func published(board string) []library.File {
	return []library.File{
		{Name: board + "_companion_radio_usb-v*.uf2", Role: pb.Role_ROLE_COMPANION},
		{Name: board + "_repeater-v*.uf2", Role: pb.Role_ROLE_REPEATER},
		{Name: board + "_room_server-v*.uf2", Role: pb.Role_ROLE_ROOM},
	}
}

// releasedName has the variant, which may be more than a board: Heltec_t114_without_display.
var releasedName = regexp.MustCompile(`^([A-Za-z0-9]\w{0,39})_(?:companion_radio_usb|repeater|room_server)-v`)

func label(fileName string, r *library.Report) string {
	variant := r.Board
	if parts := releasedName.FindStringSubmatch(fileName); parts != nil {
		variant = parts[1]
	}
	if version := release.FindString(r.Firmware); version != "" {
		return variant + "-" + version
	}
	return variant
}

func run(_ context.Context, path string, _ pb.Role) (*library.Report, error) {
	img, err := read(path)
	if err != nil {
		return nil, err
	}
	report, err := identify(img)
	if err != nil {
		return nil, err
	}
	check, quirks := checkStart(img, report.Role)
	report.Checks, report.Quirks = []library.Check{check, channelNote}, quirks
	return report, nil
}
