package library

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Images is what a Family has whose builds are each for one board. They run only where they are named:
// by a path, a label, a hash, a board, or a board and a version such as RAK_4631-v1.15.0.
type Images struct {
	Boards []string
	// Releases is the address of their list, and Published gives a board's files there.
	Releases  string
	Published func(board string) []File
	// In returns the images in a directory that can run, the best for each role first.
	In func(dir string) ([]File, error)
	// Label returns the label of an image that is given none.
	Label func(fileName string, r *Report) string
}

// board returns the family that has a board, and the board's name as that spells it.
func (l *Library) board(name string) (*Family, string, error) {
	var known []string
	for _, family := range l.families {
		if family.Images == nil {
			continue
		}
		boards := family.Images.Boards
		if i := slices.IndexFunc(boards, func(board string) bool { return nodes.SameBoard(board, name) }); i >= 0 {
			return family, boards[i], nil
		}
		known = append(known, boards...)
	}
	return nil, "", apierr.NotFound.Errorf("the board %q is not emulated; these are: %s", name, strings.Join(known, ", "))
}

// splitImageName returns the parts of a name such as RAK_4631-v1.15.0. Without a version it gives Newest.
func splitImageName(name string) (board, version string) {
	board, version, found := strings.Cut(name, "-")
	if !found {
		version = Newest
	}
	return board, version
}

func (e entry) isImageNamed(name string) bool {
	board, version := splitImageName(name)
	return e.Board != "" && nodes.SameBoard(e.Board, board) &&
		(version == Newest || sameVersion(version, e.Firmware) || sameVersion(version, versionPattern.FindString(e.Firmware)))
}

// pullCommand returns the command that downloads the images that a name stands for, or "" for another name.
func (l *Library) pullCommand(name string) string {
	board, version := splitImageName(name)
	_, board, err := l.board(board)
	switch {
	case err != nil:
		return ""
	case version == Newest:
		return "`meshctl firmware pull --board " + board + "`"
	}
	return "`meshctl firmware pull --board " + board + " " + version + "`"
}
