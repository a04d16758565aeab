package probe

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// imagesIn returns the images in a directory: the highest version first, and of equals the first of the boards.
// It passes over those for other chips, boards and roles unless there are no others, but never over a damaged one.
func imagesIn(dir string) ([]library.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, apierr.Denied.Errorf("cannot read firmware: %w", err)
	}
	var files []library.File
	var passedOver error
	reports := map[string]*library.Report{}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.EqualFold(filepath.Ext(name), ".uf2") || strings.HasPrefix(name, ".") {
			continue
		}
		report, err := identifyFile(filepath.Join(dir, name))
		if _, isOther := errors.AsType[image.Unsupported](err); isOther {
			passedOver = cmp.Or(passedOver, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		files, reports[name] = append(files, library.File{Name: name, Role: report.Role}), report
	}
	if len(files) == 0 {
		return nil, passedOver
	}
	boards := boardNames()
	slices.SortStableFunc(files, func(x, y library.File) int {
		a, b := reports[x.Name], reports[y.Name]
		return cmp.Or(library.CompareVersions(b.Firmware, a.Firmware),
			slices.Index(boards, a.Board)-slices.Index(boards, b.Board), len(x.Name)-len(y.Name))
	})
	return files, nil
}

func identifyFile(path string) (*library.Report, error) {
	var report *library.Report
	img, err := read(path)
	if err == nil {
		report, err = identify(img)
	}
	if err != nil {
		return nil, apierr.Invalid.Errorf("%s %w", path, err)
	}
	return report, nil
}
